"""A linear mixed model with a global coefficient vector and a deviation from it per target.

    response = features @ (global + local[target]) + noise

All coefficients have zero-mean normal priors. Targets are conditionally independent given the
global coefficients, so the posterior is computed block by block, in time linear in the targets.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stancemap.labeling.metrics import Array

type Indices = NDArray[np.intp]

ITERATIONS = 25
COMPONENT_PRIOR_DEGREES = 2
"""Degrees of freedom of the prior on each variance component, which keeps it away from 0."""
TAIL_DEGREES = 3
"""Degrees of freedom of the Student prior that lets one coefficient exceed its component."""
NOISE_PRIOR_VARIANCE, NOISE_PRIOR_DEGREES = 0.5**2, 4


@dataclass(frozen=True)
class Component:
    """Adjacent feature columns that share prior standard deviations."""

    column_count: int
    global_sd: float
    local_sd: float


@dataclass(frozen=True)
class Posterior:
    """The posterior of the coefficients. Shapes use T for targets and K for feature columns."""

    global_mean: Array  # (K,)
    global_covariance: Array  # (K, K)
    local_mean: Array  # (T, K)
    local_covariance: Array  # (T, K, K), conditional on the global coefficients
    absorption: Array
    """(T, K, K): minus the derivative of a target's local mean by the global coefficients."""

    def predict(self, target_index: int, features: Array) -> Array:
        """Return the posterior mean of the response for rows of one target."""
        return np.asarray(features @ (self.global_mean + self.local_mean[target_index]))

    def decompose_error(self, target_index: int, features: Array) -> tuple[Array, Array]:
        """Return the loadings of the prediction error on independent standard normal variables.

        The first array's variables are common to all targets; the second's belong to this one.
        """
        unabsorbed = features - features @ self.absorption[target_index]
        return (
            unabsorbed @ np.linalg.cholesky(self.global_covariance),
            features @ np.linalg.cholesky(self.local_covariance[target_index]),
        )


def fit_mixed_model(
    features: Array,
    response: Array,
    target_indices: Indices,
    target_count: int,
    components: list[Component],
) -> Posterior:
    """Fit the coefficients, and the prior variances by MacKay's fixed-point iteration."""
    column_counts = [component.column_count for component in components]
    column_components = np.repeat(np.arange(len(components)), column_counts)
    global_prior = np.array([component.global_sd for component in components]) ** 2
    local_prior = np.array([component.local_sd for component in components]) ** 2
    gram = np.zeros((target_count, features.shape[1], features.shape[1]))
    moments = np.zeros(gram.shape[:2])
    for index in np.unique(target_indices):
        is_target = target_indices == index
        gram[index] = features[is_target].T @ features[is_target]
        moments[index] = features[is_target].T @ response[is_target]

    noise_variance = NOISE_PRIOR_VARIANCE
    global_variance = global_prior[None, column_components]
    local_variance = np.tile(local_prior[column_components], (target_count, 1))
    for _ in range(ITERATIONS):
        posterior = _compute_posterior(
            gram / noise_variance, moments / noise_variance, global_variance[0], local_variance
        )
        propagated = posterior.absorption @ posterior.global_covariance * posterior.absorption
        local_marginal = np.einsum("tkk->tk", posterior.local_covariance) + propagated.sum(axis=2)
        global_degrees = 1 - np.diag(posterior.global_covariance) / global_variance
        local_degrees = 1 - local_marginal / local_variance
        global_variance = _update_variances(
            posterior.global_mean[None], global_degrees, column_components, global_prior
        )
        local_variance = _update_variances(
            posterior.local_mean, local_degrees, column_components, local_prior
        )
        coefficients = posterior.global_mean + posterior.local_mean[target_indices]
        residuals = response - (features * coefficients).sum(axis=1)
        residual_degrees = len(response) - global_degrees.sum() - local_degrees.sum()
        noise_variance = (residuals @ residuals + NOISE_PRIOR_DEGREES * NOISE_PRIOR_VARIANCE) / (
            residual_degrees + NOISE_PRIOR_DEGREES
        )
    return posterior


def _compute_posterior(
    gram: Array, moments: Array, global_variance: Array, local_variance: Array
) -> Posterior:
    """Eliminate the local coefficients, solve for the global ones, and substitute back."""
    identity = np.eye(gram.shape[1])
    local_covariance = np.linalg.inv(gram + identity / local_variance[:, None])
    absorption = local_covariance @ gram
    local_fit = np.matvec(local_covariance, moments)
    precision = identity / global_variance + (gram - gram @ absorption).sum(axis=0)
    global_covariance = np.linalg.inv(precision)
    global_mean = global_covariance @ (moments - np.matvec(gram, local_fit)).sum(axis=0)
    local_mean = local_fit - absorption @ global_mean
    return Posterior(global_mean, global_covariance, local_mean, local_covariance, absorption)


def _update_variances(
    means: Array, degrees: Array, column_components: Indices, prior_variance: Array
) -> Array:
    """Return each coefficient's prior variance, from its mean and effective degrees of freedom."""
    squares = np.bincount(column_components, (means**2).sum(axis=0))
    component_degrees = np.bincount(column_components, degrees.sum(axis=0))
    variance = (squares + COMPONENT_PRIOR_DEGREES * prior_variance) / (
        component_degrees + COMPONENT_PRIOR_DEGREES
    )
    variance = variance[column_components]
    tail_variance = (means**2 + TAIL_DEGREES * variance) / (degrees + TAIL_DEGREES)
    return np.asarray(np.maximum(variance, tail_variance))
