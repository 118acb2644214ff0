"""The latent regression model that places every author on each axis.

A position has a normal prior whose mean is predicted from the author's words, hashtags, reposts,
outlets and forums, and is measured with error by the author's stances or rated links.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.ideology.measurement import (
    MIN_Z_SCORE,
    Measurement,
    compute_reliability,
    correlate_weighted,
)
from stancemap.ideology.regression import Prediction, predict_positions
from stancemap.ideology.term_counts import count_sampled_posts
from stancemap.io.database import Database

MIN_PRIOR_VARIANCE = 0.15
"""The lower bound on the fraction of the variance that the regression leaves unexplained."""
MIN_FEATURES = 3
"""An author with no measurement and fewer non-zero features has no position."""


@dataclass(frozen=True)
class Axis:
    """The normal posterior of each author's position; `means` is NaN without evidence."""

    means: FloatArray
    sds: FloatArray
    has_prior: NDArray[np.bool_]
    """Whether the regression informs the position."""
    measurement: Measurement
    evidence: list[str]
    """The kinds of evidence that entered the posterior."""
    prior_correlation: float
    """The correlation of the regression's predictions with held-out measurements."""


def fit_axes(db: Database, measurements: list[Measurement], seed: int) -> list[Axis]:
    """Combine each of `measurements` with its regression prior.

    Reads `authors`, `posts`, `links`, and what `create_sample_table` creates.
    """
    if not measurements:
        return []
    predictions, block_names = predict_positions(db, measurements, seed)
    has_two_posts = count_sampled_posts(db) >= 2
    axes = []
    for measurement, prediction in zip(measurements, predictions, strict=True):
        prior_means, correlation = _calibrate_prediction(prediction, measurement, has_two_posts)
        prior_precision = 1 / _estimate_prior_variances(prior_means, prediction.feature_counts)
        precision = prior_precision + measurement.precision
        means = prior_means * prior_precision + measurement.values * measurement.precision
        has_prior = (prediction.feature_counts >= MIN_FEATURES) & (prior_means != 0)
        means = np.where(has_prior | (measurement.precision > 0), means / precision, np.nan)
        evidence = [measurement.evidence, *(block_names if prior_means.any() else [])]
        axes.append(Axis(means, precision**-0.5, has_prior, measurement, evidence, correlation))
    return axes


def _calibrate_prediction(
    prediction: Prediction, measurement: Measurement, has_two_posts: NDArray[np.bool_]
) -> tuple[FloatArray, float]:
    """Regress each fold's measurement on the other fold's prediction, and apply that line.

    Returns the prior means, all 0 unless the slope is significant, and the correlation.
    """
    predicted, measured = prediction.values[:, :2].ravel(), measurement.values[:, [1, 0]].ravel()
    weights = compute_reliability(measurement.precision[:, [1, 0]]) * has_two_posts[:, None]
    correlation, z_score = correlate_weighted(predicted, measured, weights.ravel())
    # The two rows of an author are not independent.
    if z_score / np.sqrt(2) < MIN_Z_SCORE:
        return np.zeros_like(prediction.values), correlation
    line = np.polyfit(predicted, measured, 1, w=np.sqrt(weights.ravel()))
    return np.polyval(line, prediction.values) * (prediction.feature_counts > 0), correlation


def _estimate_prior_variances(prior_means: FloatArray, feature_counts: FloatArray) -> FloatArray:
    """Return 1 minus the variance of the prior means of authors with a similar feature count."""
    bins = np.log2(1 + feature_counts).astype(int)
    full_bins, deviations = bins[:, ALL_POSTS], prior_means[:, ALL_POSTS] ** 2
    bin_count = bins.max() + 1
    explained = np.bincount(full_bins, deviations, bin_count)
    explained /= np.bincount(full_bins, minlength=bin_count) + 1
    return np.asarray(np.maximum(1 - explained[bins], MIN_PRIOR_VARIANCE))
