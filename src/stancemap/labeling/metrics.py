"""Agreement between a scorer and labels, between two scorers, and between coders."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from stancemap.labeling.labels import UNNAMED_CODER, classify_stances

type Array = NDArray[np.float64]

BOOTSTRAP_SAMPLES = 1000


def compute_agreement(
    first: pd.Series, second: pd.Series, second_classes: pd.Series | None = None
) -> dict[str, float]:
    """Compare two series of stances on the same texts. An undefined measure is NaN."""
    first_classes = classify_stances(first)
    if second_classes is None:
        second_classes = classify_stances(second)
    has_two_classes = len({*first_classes, *second_classes}) > 1
    has_variance = first.nunique() > 1 and second.nunique() > 1
    return {
        "texts": len(first),
        "agreement": (first_classes == second_classes).mean(),
        "kappa": cohen_kappa_score(first_classes, second_classes) if has_two_classes else np.nan,
        "correlation": first.corr(second) if has_variance else np.nan,
        "mean_difference": (first - second).mean(),
    }


def compute_auc(stance: pd.Series, is_favor: pd.Series) -> float:
    """Return the ROC AUC of `stance` for `is_favor`, or NaN unless both classes occur."""
    return float(roc_auc_score(is_favor, stance)) if is_favor.nunique() == 2 else np.nan


def compute_f1(confusion: Array) -> Array:
    """Return each class's F1 for confusion matrices (..., classes, classes); NaN if absent."""
    totals = confusion.sum(axis=-1) + confusion.sum(axis=-2)
    true_positives = np.diagonal(confusion, axis1=-2, axis2=-1)
    return np.asarray(2 * true_positives / np.where(totals > 0, totals, np.nan))


def estimate_macro_f1(confusion: Array) -> dict[str, float]:
    """Return macro-F1 over the classes that occur, with a 95% bootstrap interval."""
    resampled = _resample_counts(confusion.ravel()).reshape(-1, *confusion.shape)
    return _summarize_bootstrap(
        "macro_f1",
        float(np.nanmean(compute_f1(confusion))),
        np.nanmean(compute_f1(resampled), axis=-1),
    )


def compute_alpha(class_counts: Array, unit_weights: Array) -> Array:
    """Return Krippendorff's alpha for nominal data; NaN if only one class occurs.

    Args:
        class_counts: (units, classes), the number of coders who chose each class. Every unit
            has at least two coders.
        unit_weights: (..., units), how often each unit occurs.
    """
    coder_counts = class_counts.sum(axis=1)
    unit_disagreement = (coder_counts**2 - (class_counts**2).sum(axis=1)) / (coder_counts - 1)
    class_totals = unit_weights @ class_counts
    total = class_totals.sum(axis=-1)
    expected = (total**2 - (class_totals**2).sum(axis=-1)) / (total - 1)
    return np.asarray(1 - unit_weights @ unit_disagreement / np.where(expected, expected, np.nan))


def estimate_coder_agreement(labels: pd.DataFrame) -> dict[str, float]:
    """Return the coder count, and alpha with a 95% bootstrap interval over passages.

    Labels with no coder name are left out of alpha: they may repeat a named coder's labels.
    """
    named = labels[labels["coder"] != UNNAMED_CODER]
    counts = pd.crosstab(named["passage_id"], classify_stances(named["label"])).to_numpy(float)
    counts = counts[counts.sum(axis=1) > 1]
    alpha, resampled = np.nan, np.array([])
    if len(counts):
        patterns, frequencies = np.unique(counts, axis=0, return_counts=True)
        alpha = float(compute_alpha(patterns, frequencies.astype(float)))
        resampled = compute_alpha(patterns, _resample_counts(frequencies.astype(float)))
    return {
        "coders": max(named["coder"].nunique(), 1),
        "multiply_coded": len(counts),
        **_summarize_bootstrap("alpha", alpha, resampled),
    }


def _resample_counts(counts: Array) -> Array:
    generator, total = np.random.default_rng(0), int(counts.sum())
    return generator.multinomial(total, counts / total, BOOTSTRAP_SAMPLES).astype(float)


def _summarize_bootstrap(name: str, estimate: float, resampled: Array) -> dict[str, float]:
    """Return the estimate and its percentile interval, which is NaN if it would have width 0."""
    low, high = pd.Series(resampled, dtype=float).quantile([0.025, 0.975])
    if low == high:
        low = high = np.nan
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}
