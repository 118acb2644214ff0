"""Author-weighted means of a measure, with their sampling variances, for any grouping."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]

CELL_KEYS = ["target", "community"]
Z_95 = 1.959964
PRIOR_DISPERSION = 0.4
"""Prior ratio of the between-author variance to its maximum, `1 - mean**2`."""
PRIOR_DEGREES = 4
"""Degrees of freedom that a variance estimate takes from the next coarser level."""
POOLED_DEGREES = 10
"""Degrees of freedom that the pooled dispersion adds to those of a group's own authors."""
_MIN_VARIANCE_BOUND = 0.01


def divide_or_zero(numerator: Array, denominator: Array) -> Array:
    """Return the quotient, or 0 where `denominator` is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))


def shrink_variance(sum_of_squares: Array, degrees: Array, targets: Indices) -> Array:
    """Return `sum_of_squares / degrees`, shrunk toward the target's ratio and the study's."""

    def shrink(squares: Array, weight: Array, prior: Array | float) -> Array:
        return np.asarray((squares + PRIOR_DEGREES * prior) / (weight + PRIOR_DEGREES))

    study_ratio = shrink(
        sum_of_squares.sum(keepdims=True), degrees.sum(keepdims=True), PRIOR_DISPERSION
    )
    target_ratio = shrink(_sum(targets, sum_of_squares), _sum(targets, degrees), study_ratio)
    return shrink(sum_of_squares, degrees, target_ratio[targets])


def summarize_groups(
    mentions: pd.DataFrame, keys: list[str], measure: str, passage_sd: float = 0.0
) -> pd.DataFrame:
    """Return one row per group of `keys` with the mean over authors of their mean `measure`.

    `measure` must be on the scale -1 to 1; missing values are ignored. Authors are weighted by
    the column `design_weight`. Besides `keys`, the columns are:

    - `scored_authors`, and `effective_size`, in which reposts of one post count once;
    - `mean`, and `shrinkage`, the factor by which the Agresti-Coull interval adjusts it;
    - `variance` and `degrees`: the variance of `mean` and its degrees of freedom. It is at least
      the variance that a scorer error of `passage_sd` per distinct passage causes;
    - `author_variance`, the sample variance of the author means, and `square_variance`, the
      variance of their squared deviations.
    """
    mentions = mentions[mentions[measure].notna()]
    grouped = mentions.groupby(keys)
    table = grouped.size().index.to_frame(index=False)
    group = grouped.ngroup().to_numpy(np.int64)

    author, author_group = _index_within_groups(group, mentions["author_id"])
    mention_count = np.bincount(author)
    author_mean = _sum(author, mentions[measure].to_numpy(float)) / mention_count
    weight = _sum(author, mentions["design_weight"].to_numpy(float)) / mention_count
    weight /= _sum(author_group, weight)[author_group]
    mean = _sum(author_group, weight * author_mean)
    squares = (author_mean - mean[author_group]) ** 2
    mean_square = _sum(author_group, weight * squares)
    kish_size = 1 / _sum(author_group, weight**2)
    author_variance = divide_or_zero(mean_square * kish_size, kish_size - 1)

    def sum_squared_weights(clusters: pd.Series[str]) -> Array:
        cluster, cluster_group = _index_within_groups(group, clusters)
        return _sum(cluster_group, _sum(cluster, (weight / mention_count)[author]) ** 2)

    origins = mentions["sentence"].where(mentions["kind"] == "repost", mentions["post_id"])
    effective_size = np.minimum(kish_size, 1 / sum_squared_weights(origins))
    degrees = np.maximum(effective_size - 1, 0)

    # Quasi-binomial variance: a group whose few authors all agree still gets a wide interval.
    dispersion = shrink_variance(
        degrees * author_variance,
        degrees * _compute_variance_bound(mean),
        pd.factorize(table["target"])[0],
    )
    shrinkage = effective_size / (effective_size + Z_95**2 * dispersion)
    variance = dispersion * _compute_variance_bound(shrinkage * mean) / effective_size
    return table.assign(
        scored_authors=np.bincount(author_group),
        effective_size=effective_size,
        mean=mean,
        shrinkage=shrinkage,
        variance=np.maximum(variance, passage_sd**2 * sum_squared_weights(mentions["sentence"])),
        degrees=degrees + POOLED_DEGREES,
        author_variance=author_variance,
        square_variance=_sum(author_group, weight * (squares - mean_square[author_group]) ** 2),
    )


def compute_margin(table: pd.DataFrame, systematic_variance: Array | float = 0.0) -> Array:
    """Return the 95% half-width for the `variance` and `degrees` of `table` plus a normal error."""
    quantile = stats.t.ppf(0.975, table["degrees"].to_numpy(float))
    variance = table["variance"].to_numpy(float)
    return np.asarray(np.sqrt(quantile**2 * variance + Z_95**2 * systematic_variance))


def _compute_variance_bound(mean: Array) -> Array:
    return np.asarray(np.maximum(1 - mean**2, _MIN_VARIANCE_BOUND))


def _index_within_groups(group: Indices, labels: pd.Series[str]) -> tuple[Indices, Indices]:
    """Return an index per distinct (group, label) pair, and the group of each such pair."""
    codes, unique_labels = pd.factorize(labels)
    label_count = max(len(unique_labels), 1)
    pairs, index = np.unique(group * label_count + codes, return_inverse=True)
    return index, pairs // label_count


def _sum(index: Indices, values: Array) -> Array:
    return np.bincount(index, weights=values).astype(float)
