"""The tables that report a scorer's validity on a study's labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation.disclosure import UNASSIGNED_UNIT
from stancemap.labeling import metrics, ppi
from stancemap.labeling.labels import CLASS_VALUES, MIN_LABELS, classify_stances

DEFAULT_MARGIN = 0.1
MIN_TARGET_LABELS = 10
"""Minimum number of labels for a target's own prediction-powered estimate."""
TARGET_COLUMNS = [
    *("target", "labels", "accuracy", "macro_f1", *(f"f1_{name}" for name in CLASS_VALUES)),
    *("scorer_stance", "stance", "low", "high", "margin", "more_labels"),
]


@dataclass(frozen=True)
class LabelledSample:
    """The labels that are a random sample of a study's passages, with the current scores."""

    labels: pd.DataFrame
    """A row per passage and coder."""
    passages: pd.DataFrame
    """A row per passage: the columns of `aggregate_coders`, the scores, and the design `weight`."""
    author_scores: pd.DataFrame
    """The result of `aggregate_author_scores`."""
    excluded_counts: dict[str, int]
    """The number of passages left out, by reason."""

    @property
    def supports_correction(self) -> bool:
        return len(self.passages) >= MIN_LABELS and not self.author_scores.empty


@dataclass(frozen=True)
class Validation:
    """Validation tables. None has a row that rests on fewer than `MIN_AUTHORS` authors."""

    summary: pd.DataFrame
    """measure, value."""
    targets: pd.DataFrame
    """`TARGET_COLUMNS`."""
    confusion: pd.DataFrame
    """target (null for all targets), label, predicted, count."""


def validate_scorer(sample: LabelledSample, margin: float = DEFAULT_MARGIN) -> Validation:
    """Compare the scores with the labels. `margin` is the goal for each target's mean stance."""
    passages = sample.passages
    measures: dict[str, float] = {"texts": len(passages)}
    target_rows, confusion_rows = [], []
    if passages["author_id"].nunique() >= MIN_AUTHORS:
        measures = _compute_measures(sample)
        confusion_rows += _format_confusion(None, _count_confusion(passages))
        pooled_variance = float((passages["label"] - passages["stance"]).var())
        for target in _select_publishable_targets(passages):
            labelled = passages[passages["target"] == target]
            authors = sample.author_scores[sample.author_scores["target"] == target]
            confusion = _count_confusion(labelled)
            confusion_rows += _format_confusion(target, confusion)
            f1 = metrics.compute_f1(confusion)
            target_rows.append(
                {
                    "target": target,
                    "labels": len(labelled),
                    "accuracy": np.trace(confusion) / len(labelled),
                    "macro_f1": np.nanmean(f1),
                    **{f"f1_{name}": value for name, value in zip(CLASS_VALUES, f1, strict=True)},
                    **_estimate_target_mean(labelled, authors, margin, pooled_variance),
                }
            )
    measures |= {"corrected": int(sample.supports_correction), **sample.excluded_counts}
    targets = pd.DataFrame(target_rows, columns=TARGET_COLUMNS)
    return Validation(
        pd.DataFrame({"measure": list(measures), "value": list(measures.values())}).round(4),
        targets.astype({"more_labels": "Int64"}).round(4),
        pd.DataFrame(confusion_rows, columns=["target", "label", "predicted", "count"]),
    )


def _compute_measures(sample: LabelledSample) -> dict[str, float]:
    passages = sample.passages
    non_neutral = passages[passages["label_class"] != 0]
    return {
        **metrics.compute_agreement(passages["stance"], passages["label"], passages["label_class"]),
        "auc": metrics.compute_auc(non_neutral["stance"], non_neutral["label_class"] > 0),
        **metrics.estimate_macro_f1(_count_confusion(passages)),
        **metrics.estimate_coder_agreement(sample.labels),
    }


def _select_publishable_targets(passages: pd.DataFrame) -> list[str]:
    """Select targets with `MIN_AUTHORS` authors, leaving a remainder with none or as many.

    The remainder's confusion matrix is the overall one minus those of the selected targets.
    """
    author_counts = passages.groupby("target")["author_id"].nunique().sort_values(kind="stable")
    targets = author_counts.index[author_counts >= MIN_AUTHORS]
    if 0 < passages.loc[~passages["target"].isin(targets), "author_id"].nunique() < MIN_AUTHORS:
        targets = targets[1:]
    return sorted(targets)


def _count_confusion(passages: pd.DataFrame) -> metrics.Array:
    predicted, classes = classify_stances(passages["stance"]), list(CLASS_VALUES.values())
    return np.asarray(confusion_matrix(passages["label_class"], predicted, labels=classes), float)


def _format_confusion(
    target: str | None, confusion: metrics.Array
) -> list[tuple[str | None, str, str, int]]:
    names = list(CLASS_VALUES)
    return [
        (target, names[row], names[column], int(count))
        for (row, column), count in np.ndenumerate(confusion)
    ]


def _estimate_target_mean(
    labelled: pd.DataFrame, authors: pd.DataFrame, margin: float, pooled_variance: float
) -> dict[str, float]:
    if UNASSIGNED_UNIT not in authors["community"].to_numpy():
        # The labels and the scores must describe the same population.
        labelled = labelled[labelled["community"] != UNASSIGNED_UNIT]
    if min(len(authors), labelled["author_id"].nunique()) < MIN_AUTHORS:
        return {"margin": margin}
    estimate = ppi.estimate_mean(
        *labelled[["label", "stance", "weight"]].to_numpy(float).T,
        *authors[["stance", "weight"]].to_numpy(float).T,
    )
    row = {"scorer_stance": np.average(authors["stance"], weights=authors["weight"])}
    if len(labelled) >= MIN_TARGET_LABELS:
        values = np.clip(estimate.mean + np.array([0, -1, 1]) * estimate.margin, -1, 1)
        row |= dict(zip(("stance", "low", "high"), values, strict=True))
    else:
        estimate = replace(estimate, residual_variance=pooled_variance)
    required_count = estimate.count_required_labels(margin)
    return row | {
        "margin": margin,
        "more_labels": np.maximum(required_count, MIN_TARGET_LABELS - len(labelled)),
    }
