"""Design-based prediction-powered inference (PPI++) for the mean stance on one target."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from stancemap.labeling.metrics import Array

FITTED_PARAMETERS = 2
"""The rectifier and the weight of the scores."""
PSEUDO_SQUARED_ERROR = 1.0
"""One error of one class, added to the sum of squares so that a small sample in which the scorer
made no error does not give an interval of width 0."""


@dataclass(frozen=True)
class MeanEstimate:
    """A mean with the two components of its variance."""

    mean: float
    coefficient: float
    """The weight of the scores, from 0 (labels alone) to 1."""
    score_variance: float
    """The variance from the scored sample, which more labels do not reduce."""
    residual_variance: float
    """The variance per label, including the design effect."""
    label_count: int

    @property
    def margin(self) -> float:
        """The half-width of the 95% interval."""
        quantile = stats.t.ppf(0.975, self.label_count - FITTED_PARAMETERS)
        variance = self.score_variance + self.residual_variance / self.label_count
        return float(quantile * math.sqrt(variance))

    def count_required_labels(self, margin: float) -> float:
        """Return how many more labels give a 95% margin of `margin`; NaN if no number does."""
        available_variance = (margin / stats.norm.ppf(0.975)) ** 2 - self.score_variance
        if available_variance <= 0:
            return math.nan
        total = math.ceil(self.residual_variance / available_variance) + FITTED_PARAMETERS
        return max(total - self.label_count, 0)


def estimate_mean(
    labels: Array,
    labelled_scores: Array,
    label_weights: Array,
    scores: Array,
    score_weights: Array,
) -> MeanEstimate:
    """Estimate the mean label as coefficient * mean score + mean (label - coefficient * score).

    The estimate is consistent whatever the scorer's error, provided that both sets of weights are
    inverse inclusion probabilities. It needs at least three labels.
    """
    label_shares, score_shares = (
        label_weights / label_weights.sum(),
        score_weights / score_weights.sum(),
    )
    label_count, effective_score_count = len(labels), 1 / (score_shares @ score_shares)
    score_mean = score_shares @ scores
    score_deviations = labelled_scores - label_shares @ labelled_scores
    covariance = label_shares @ (labels * score_deviations)
    scale = label_shares @ score_deviations**2 * (1 + label_count / effective_score_count)
    coefficient = float(np.clip(covariance / scale, 0, 1)) if scale > 1e-12 else 0.0

    residuals = labels - coefficient * labelled_scores
    rectifier = label_shares @ residuals
    squared_error = np.sum((label_count * label_shares * (residuals - rectifier)) ** 2)
    variance = effective_score_count * np.sum((score_shares * (scores - score_mean)) ** 2)
    # The second term applies if the labelled passages are part of the scored sample.
    score_variance = max(
        coefficient**2 * variance, coefficient * (2 * covariance - coefficient * variance)
    )
    return MeanEstimate(
        mean=float(coefficient * score_mean + rectifier),
        coefficient=coefficient,
        score_variance=float(score_variance / effective_score_count),
        residual_variance=(squared_error + PSEUDO_SQUARED_ERROR)
        / (label_count - FITTED_PARAMETERS),
        label_count=label_count,
    )
