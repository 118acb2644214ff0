"""The empirical Bayes model behind `combined`.

A community's stance is the side means of the other communities, weighted by its side shares,
plus a multiple of its repost neighbors' departures, plus a departure of its own. Departures follow
a scale mixture of normal distributions with fitted weights, so large ones are shrunk least.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation.side_statistics import SideStatistics
from stancemap.estimation.statistics import PRIOR_DISPERSION, Array, divide_or_zero

DEPARTURE_VARIANCES = np.array([0.01, 0.05, 0.1, 0.2, 0.4, 0.8]) ** 2
DIRICHLET_PSEUDOCOUNTS = np.array([2, 1, 1, 1, 1, 0.25])
"""Prior counts of the mixture components, so that a small study excludes none of them."""
TARGET_PRIOR_CONCENTRATION = 10
"""Dirichlet concentration that shrinks each target's mixture weights toward the global weights."""
SIDE_PRIOR_VARIANCE = 0.5**2
"""Prior variance of a side's mean on a target, around 0."""
PRIOR_TARGET_COUNT = 5
"""Weight of `SIDE_PRIOR_VARIANCE` in the fitted covariance of side means, in targets."""
SIDE_SHARE_CONCENTRATIONS = 2.0 ** np.arange(11)
"""Candidate Dirichlet concentrations of a cell's side shares."""
_SLOPE_PRIOR_PRECISION = 4
_ITERATION_COUNT = 6


@dataclass(frozen=True)
class HierarchicalFit:
    """The fitted model. Arrays are indexed by target and unit."""

    prediction: Array
    """The cell's stance as the other units predict it."""
    prediction_variance: Array
    """Variance of the side means and side shares in `prediction`."""
    departure_variance: Array
    """Variance of the cell's own departure from `prediction`."""
    own_weight: Array
    """Weight of the cell's own mean in the posterior mean."""
    blend: Array
    """The side means of all units, weighted by the cell's side shares."""
    expected: Array
    """The other units' side means, weighted by the side shares of the cell's scored authors."""
    expected_variance: Array
    neighbor_weight: float
    """Regression slope of departures on the departures of repost neighbors, from 0 to 1."""


def fit_hierarchical_model(
    statistics: SideStatistics, repost_weights: Array, model_stances: Array | None = None
) -> HierarchicalFit:
    """Fit the model to `statistics`.

    `repost_weights` is indexed by source and destination unit. `model_stances` holds a language
    model's stances by target and side, as a covariate of the side means.
    """
    scored, scored_shares = statistics.scored, statistics.side_shares
    is_observed = np.sign(statistics.count)
    # The variance of a t distribution accounts for the uncertainty of the variance estimate.
    noise = statistics.sampling_variance * statistics.degrees / (statistics.degrees - 2)
    author_variance = (noise * statistics.count)[..., None]
    side_means = divide_or_zero(statistics.totals, scored)
    prior_mean, prior_variance = _fit_side_prior(statistics, model_stances)
    shares, share_concentration = _estimate_side_shares(statistics)
    neighbors = repost_weights * (1 - np.eye(len(repost_weights)))
    neighbors = divide_or_zero(neighbors, neighbors.sum(axis=1, keepdims=True))
    has_enough_authors = _sum_other_units(scored) >= MIN_AUTHORS

    def sum_disclosable(values: Array) -> Array:
        return np.asarray(_sum_other_units(values) * has_enough_authors)

    # Side means and departures depend on each other, so they are updated alternately.
    departure_variance = np.full(is_observed.shape, 0.1**2)
    neighbor_effect, neighbor_weight = np.zeros(is_observed.shape), 0.0
    for _ in range(_ITERATION_COUNT):
        precision = divide_or_zero(scored, author_variance + scored * departure_variance[..., None])
        other_variance = 1 / (sum_disclosable(precision) + 1 / prior_variance)
        other_means = other_variance * (
            sum_disclosable(precision * side_means) + prior_mean / prior_variance
        )
        expected = (scored_shares * other_means).sum(axis=2)
        expected_variance = (scored_shares**2 * other_variance).sum(axis=2)
        residual = statistics.mean - expected
        total_variance = (noise + expected_variance)[..., None] + DEPARTURE_VARIANCES
        weights = fit_mixture_weights(
            residual - neighbor_weight * neighbor_effect, total_variance, is_observed
        )
        departure_variance = weights @ DEPARTURE_VARIANCES

        # The part of the neighbors' departures that the side means already contain is subtracted.
        departure = residual * (weights * DEPARTURE_VARIANCES / total_variance).sum(axis=2)
        absorbed = shares * sum_disclosable(precision * departure[..., None]) * other_variance
        neighbor_effect = departure @ neighbors.T - neighbors.sum(axis=1) * absorbed.sum(axis=2)
        weighted_effect = is_observed * (weights / total_variance).sum(axis=2) * neighbor_effect
        slope = (weighted_effect * residual).sum() / (
            (weighted_effect * neighbor_effect).sum() + _SLOPE_PRIOR_PRECISION
        )
        neighbor_weight = float(np.clip(slope, 0, 1))

    side_prediction = (shares * other_means).sum(axis=2)
    between_side_variance = (shares * (other_means - side_prediction[..., None]) ** 2).sum(axis=2)
    pooled_means = (other_means / other_variance + precision * side_means) / (
        1 / other_variance + precision
    )
    return HierarchicalFit(
        prediction=side_prediction + neighbor_weight * neighbor_effect,
        prediction_variance=(shares**2 * other_variance).sum(axis=2)
        + between_side_variance / share_concentration,
        departure_variance=departure_variance,
        own_weight=is_observed * (weights * (1 - noise[..., None] / total_variance)).sum(axis=2),
        blend=(shares * pooled_means).sum(axis=2),
        expected=expected,
        expected_variance=expected_variance,
        neighbor_weight=neighbor_weight,
    )


def _fit_side_prior(statistics: SideStatistics, model_stances: Array | None) -> tuple[Array, Array]:
    """Return the mean and variance of each side's stance, conditional on the other sides'.

    The side means and `model_stances` are jointly normal over targets, with moments fitted by
    expectation maximization.
    """
    scored = statistics.scored.sum(axis=1)
    scored *= scored >= MIN_AUTHORS
    values = divide_or_zero(statistics.totals.sum(axis=1), scored)
    noise = PRIOR_DISPERSION / np.maximum(scored, 1e-4) + 0.1**2
    if model_stances is not None:
        values = np.hstack([values, model_stances])
        noise = np.hstack([noise, np.full_like(model_stances, 0.1**2)])
    is_scored, identity = scored.any(axis=1), np.eye(values.shape[1])
    target_count = is_scored.sum() + PRIOR_TARGET_COUNT
    mean, covariance = np.zeros(len(identity)), SIDE_PRIOR_VARIANCE * identity
    prior_squares = PRIOR_TARGET_COUNT * covariance
    for _ in range(50):
        precision = np.linalg.inv(covariance + noise[..., None] * identity)
        weighted_residual = np.einsum("tij,tj->ti", precision, values - mean)
        stances = (mean + weighted_residual @ covariance)[is_scored]
        posterior_covariance = covariance - covariance @ precision[is_scored] @ covariance
        mean = stances.sum(axis=0) / target_count
        squares = (stances - mean).T @ (stances - mean) + posterior_covariance.sum(axis=0)
        covariance = (squares + prior_squares) / target_count
    # Leave-one-out predictive moments, from the diagonal of the precision matrix.
    variance = 1 / np.einsum("tii->ti", precision)
    sides = np.s_[:, None, : scored.shape[1]]
    return (values - weighted_residual * variance)[sides], (variance - noise)[sides]


def _sum_other_units(values: Array) -> Array:
    """Return for each unit the sum of `values` over all other units (axis 1)."""
    return np.asarray(values.sum(axis=1, keepdims=True) - values)


def fit_mixture_weights(residual: Array, variances: Array, is_observed: Array) -> Array:
    """Return each cell's posterior probabilities of the components of `DEPARTURE_VARIANCES`."""
    log_likelihood = -(np.log(variances) + residual[..., None] ** 2 / variances) / 2
    likelihood = softmax(log_likelihood * is_observed[..., None], axis=-1)

    def compute_posterior(prior: Array, likelihood: Array) -> Array:
        joint = prior * likelihood
        return np.asarray(joint / joint.sum(axis=-1, keepdims=True))

    counts, observed_likelihood = np.ones(len(DEPARTURE_VARIANCES)), likelihood[is_observed > 0]
    for _ in range(300):
        previous_counts = counts
        counts = compute_posterior(counts, observed_likelihood).sum(axis=0) + DIRICHLET_PSEUDOCOUNTS
        if np.abs(counts - previous_counts).max() < 1e-5 * counts.sum():
            break
    responsibilities = compute_posterior(counts, likelihood) * is_observed[..., None]
    global_prior = TARGET_PRIOR_CONCENTRATION * counts / counts.sum()
    return compute_posterior(global_prior + _sum_other_units(responsibilities), likelihood)


def _estimate_side_shares(statistics: SideStatistics) -> tuple[Array, Array]:
    """Return each side's posterior share of a cell's mentioning authors, and the concentration.

    The prior mean is the unit's membership times each side's mention rate. The prior
    concentration maximizes the Dirichlet-multinomial likelihood of the study.
    """
    counts, members = statistics.mentioning, statistics.members + 1e-9
    author_count = counts.sum(axis=2)
    side_counts = counts.sum(axis=1)
    side_members = np.sign(author_count) @ members
    pooled_rate = (side_counts.sum(axis=1) + 1) / (side_members.sum(axis=1) + 1)
    mention_rate = (side_counts + 1) / (side_members + 1 / pooled_rate[:, None])
    prior = members * mention_rate[:, None]
    prior /= prior.sum(axis=2, keepdims=True)

    def compute_log_likelihood(concentration: float) -> float:
        alpha = concentration * prior + 1e-12
        normalizer = gammaln(concentration) - gammaln(concentration + author_count)
        return float(normalizer.sum() + (gammaln(alpha + counts) - gammaln(alpha)).sum())

    # The prior represents the unit's other members, so its weight cannot exceed their number.
    weight = np.minimum(
        max(SIDE_SHARE_CONCENTRATIONS, key=compute_log_likelihood),
        members.sum(axis=1) - author_count,
    )
    shares = (counts + weight[..., None] * prior) / (author_count + weight)[..., None]
    return shares, author_count + weight + 1
