"""Direct measurements of authors' positions on an axis."""

from dataclasses import dataclass

import numpy as np

from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.outlets.poles import Poles

IDIOSYNCRATIC_VARIANCE = 0.5
"""The assumed variance, relative to that of the position, of an author's habits that bias all of
their measurements alike. No number of links or passages reduces it."""
MIN_REPEATED_AUTHORS = 20
"""The minimum number of authors with repeated measurements from which a variance is estimated."""
MIN_Z_SCORE = 3.0
"""The threshold of the tests for differences between authors."""


@dataclass(frozen=True)
class Measurement:
    """Unbiased measurements of a position with mean 0 and variance 1."""

    evidence: str
    """`links` or `stances`."""
    values: FloatArray
    precision: FloatArray
    """The inverse error variance; 0 where an author has no measurement."""
    raw_mean: float
    raw_sd: float
    """`raw_mean + raw_sd * position` is the expected lean, or the expected signed stance."""
    poles: Poles
    is_anchored: bool
    """Whether reference data named the poles; otherwise they are named after a target."""


def standardize_values(
    raw_values: FloatArray, weights: FloatArray, author_variance: float, noise_variance: float
) -> tuple[FloatArray, FloatArray, float, float]:
    """Return the `values`, `precision`, `raw_mean` and `raw_sd` of a `Measurement`.

    The variance of `raw_values` must be `author_variance + noise_variance / weights`.
    """
    position_variance = author_variance / (1 + IDIOSYNCRATIC_VARIANCE)
    precision = weights / (weights * IDIOSYNCRATIC_VARIANCE + noise_variance / position_variance)
    reliability = compute_reliability(precision[:, ALL_POSTS])
    mean, sd = np.average(raw_values[:, ALL_POSTS], weights=reliability), position_variance**0.5
    return (raw_values - mean) / sd * (weights > 0), precision, float(mean), sd


def compute_reliability(precision: FloatArray) -> FloatArray:
    """Return the fraction of a measurement's variance that is due to the position."""
    return precision / (1 + precision)


def correlate_weighted(
    first: FloatArray, second: FloatArray, weights: FloatArray
) -> tuple[float, float]:
    """Return the weighted correlation and its z-score; both 0 with too few positive weights."""
    if np.count_nonzero(weights) < MIN_REPEATED_AUTHORS:
        return 0.0, 0.0
    covariance = np.cov(first, second, aweights=weights)
    correlation = covariance[0, 1] / np.sqrt(max(covariance[0, 0] * covariance[1, 1], 1e-18))
    effective_sample_size = weights.sum() ** 2 / (weights**2).sum()
    return float(correlation), float(correlation * np.sqrt(effective_sample_size))
