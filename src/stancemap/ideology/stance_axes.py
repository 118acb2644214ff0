"""Axes along which authors' stances differ: a linear item response model.

An author's stance on a target is `intercept + loading * position` plus noise. Loadings are
estimated across folds, so that the wording of a single post cannot produce an axis.
"""

from dataclasses import dataclass, replace

import numpy as np

from stancemap.ideology.anchors import get_anchor_signs
from stancemap.ideology.folds import ALL_POSTS, FloatArray, append_fold_total
from stancemap.ideology.link_axis import LinkLeans
from stancemap.ideology.measurement import (
    MIN_REPEATED_AUTHORS,
    MIN_Z_SCORE,
    Measurement,
    compute_reliability,
    correlate_weighted,
    standardize_values,
)
from stancemap.ideology.term_counts import RowIndices
from stancemap.io.database import Database
from stancemap.languages.word_lists import get_all_word_lists
from stancemap.outlets.poles import Poles

MAX_TARGET_WEIGHT = 2.0
"""The limit, in passages, of the weight of one author's passages on one target."""
MIN_ANCHOR_SHARE = 0.2
"""Party figures anchor the first axis if they have this fraction of the total weight."""
MIN_CORRELATION = 0.1
"""The minimum correlation between folds of an axis."""
MIN_LEAN_CORRELATION = 0.3
"""An unanchored axis takes the outlets' poles if it correlates this much with link leans."""
PRIOR_ROW_COUNT = 20
"""The strength, in rows, of the shrinkage of loadings and intercepts."""
SIGN_FLIP_COUNT = 200


@dataclass(frozen=True)
class StanceMatrix:
    """Mean stances and their weights, of shape (scored authors, 3, targets)."""

    authors: RowIndices
    targets: list[str]
    stances: FloatArray
    weights: FloatArray

    @property
    def target_weights(self) -> FloatArray:
        """The total weight of each target."""
        return np.asarray(self.weights[:, ALL_POSTS].sum(axis=0) + 1e-9)

    @property
    def target_means(self) -> FloatArray:
        """The weighted mean stance on each target."""
        totals = (self.weights * self.stances)[:, ALL_POSTS].sum(axis=0)
        return np.asarray(totals / self.target_weights)


def load_stance_matrix(db: Database) -> StanceMatrix:
    """Aggregate the table `positions`. A passage is weighted by 1 - `p_none`."""
    passages = db.sql(
        """
        SELECT author, fold, target, stance, if(isnan(p_none), 1, 1 - coalesce(p_none, 0)) AS weight
        FROM positions JOIN folded_posts USING (author_id, post_id)
        WHERE isfinite(stance) ORDER BY author, post_id, target
        """
    ).df()
    authors, rows = np.unique(passages["author"].to_numpy(np.int64), return_inverse=True)
    targets, columns = np.unique(passages["target"].to_numpy(str), return_inverse=True)
    sums = np.zeros((len(authors), 2, len(targets), 2))
    indices = rows, passages["fold"].to_numpy(int), columns
    np.add.at(sums, indices, passages[["stance", "weight"]].to_numpy(float))
    totals, counts = np.moveaxis(append_fold_total(sums), -1, 0)
    weights = counts / (1 + counts / MAX_TARGET_WEIGHT)
    return StanceMatrix(authors, targets.tolist(), totals / np.maximum(counts, 1e-6), weights)


def measure_stance_axes(
    matrix: StanceMatrix, leans: LinkLeans, poles: Poles, max_axes: int, seed: int
) -> list[Measurement]:
    """Return up to `max_axes` significant axes, each orthogonal to the previous ones."""
    rng = np.random.default_rng(seed)
    measurements: list[Measurement] = []
    designs: list[FloatArray] = []
    if len(matrix.authors) < MIN_REPEATED_AUTHORS:
        return measurements
    signs = get_anchor_signs(poles)
    anchors = np.array([signs.get(target, 0.0) for target in matrix.targets])
    intercepts = matrix.target_means
    while len(measurements) < max_axes:
        loadings = None if designs else _estimate_anchored_loadings(matrix, anchors)
        is_anchored = loadings is not None
        if loadings is None:
            loadings = _estimate_principal_loadings(matrix, intercepts, designs, rng)
        if loadings is None:
            break
        loadings /= np.sqrt(np.average(loadings**2, weights=matrix.target_weights))
        if not designs:
            intercepts = _estimate_intercepts(matrix, loadings)
        design = _orthogonalize(np.sqrt(matrix.weights) * loadings, designs)
        measurement = _build_measurement(matrix, intercepts, design, len(leans.counts), poles)
        if measurement is None:
            break
        centers, slopes = (
            intercepts + loadings * measurement.raw_mean,
            loadings * measurement.raw_sd,
        )
        if is_anchored:
            measurement = _name_by_anchors(measurement, matrix, centers, slopes, anchors)
        else:
            measurement = _name_by_target(measurement, matrix, centers, slopes)
        if not is_anchored and not designs:
            measurement = _anchor_by_links(measurement, leans, poles)
        measurements.append(measurement)
        designs.append(design)
    return measurements


def _project_stances(
    matrix: StanceMatrix, intercepts: FloatArray, design: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the least-squares position of each author and fold, and its information."""
    residuals = np.sqrt(matrix.weights) * (matrix.stances - intercepts)
    information = (design**2).sum(axis=-1)
    return (design * residuals).sum(axis=-1) / np.maximum(information, 1e-6), information


def _compute_pair_weights(information: FloatArray) -> FloatArray:
    reliability = compute_reliability(information * (information > 1e-6))
    return reliability[:, 0] * reliability[:, 1]


def _is_reliable(positions: FloatArray, information: FloatArray) -> bool:
    weights = _compute_pair_weights(information)
    correlation, z_score = correlate_weighted(positions[:, 0], positions[:, 1], weights)
    return correlation >= MIN_CORRELATION and z_score >= MIN_Z_SCORE


def _estimate_anchored_loadings(matrix: StanceMatrix, anchors: FloatArray) -> FloatArray | None:
    """Regress each target on the other fold's contrast of `anchors`, if that is reliable."""
    if np.average(np.abs(anchors), weights=matrix.target_weights) < MIN_ANCHOR_SHARE:
        return None
    design = np.sqrt(matrix.weights) * anchors
    positions, information = _project_stances(matrix, matrix.target_means, design)
    if not _is_reliable(positions, information):
        return None
    instrument = (positions * compute_reliability(information))[:, [1, 0], None]
    weights = matrix.weights[:, :2]
    products = (weights * instrument * (matrix.stances[:, :2] - matrix.target_means)).sum((0, 1))
    squares = (weights * instrument**2).sum((0, 1))
    anchor_slope = anchors @ products / (np.abs(anchors) @ squares)
    prior_squares = PRIOR_ROW_COUNT * np.mean(instrument[instrument != 0] ** 2) / anchor_slope
    return np.asarray(
        (products / anchor_slope + prior_squares * anchors) / (squares + prior_squares)
    )


def _estimate_principal_loadings(
    matrix: StanceMatrix,
    intercepts: FloatArray,
    designs: list[FloatArray],
    rng: np.random.Generator,
) -> FloatArray | None:
    """Return the top eigenvector of the cross-fold covariance, if a sign-flip test accepts it."""
    residuals = _orthogonalize(np.sqrt(matrix.weights) * (matrix.stances - intercepts), designs)
    row_scales = 1 / np.sqrt(1 + matrix.weights.sum(axis=-1, keepdims=True))
    is_paired = matrix.weights[:, :2].any(axis=-1).all(axis=-1)
    scores = (residuals * np.sqrt(matrix.weights) * row_scales)[is_paired]

    def decompose_covariance(signs: FloatArray) -> tuple[float, FloatArray]:
        covariance = scores[:, 0].T @ (signs[:, None] * scores[:, 1])
        eigenvalues, eigenvectors = np.linalg.eigh(covariance + covariance.T)
        return float(eigenvalues[-1]), eigenvectors[:, -1]

    eigenvalue, eigenvector = decompose_covariance(np.ones(len(scores)))
    for _ in range(SIGN_FLIP_COUNT):
        if (
            decompose_covariance(2.0 * rng.integers(2, size=len(scores)) - 1)[0]
            >= eigenvalue - 1e-9
        ):
            return None
    exposure = (matrix.weights * row_scales)[is_paired, :2].sum((0, 1))
    return np.asarray(eigenvector / (exposure + np.mean(exposure) / 2))


def _estimate_intercepts(matrix: StanceMatrix, loadings: FloatArray) -> FloatArray:
    """Return each target's stance at position 0, allowing for who mentions the target."""
    intercepts, design = matrix.target_means, np.sqrt(matrix.weights) * loadings
    for _ in range(10):
        positions, information = _project_stances(matrix, intercepts, design)
        weights = matrix.weights[:, :2] * compute_reliability(information)[:, [1, 0], None]
        other_positions = positions[:, [1, 0], None]
        center = (weights * other_positions).sum() / max(weights.sum(), 1e-9)
        offsets = (weights * (other_positions - center)).sum((0, 1))
        offsets /= weights.sum((0, 1)) + PRIOR_ROW_COUNT
        intercepts = matrix.target_means - loadings * offsets
    return intercepts


def _orthogonalize(vectors: FloatArray, designs: list[FloatArray]) -> FloatArray:
    """Remove from each row of `vectors` its projection on the same row of each of `designs`."""
    for design in designs:
        norms = np.maximum((design**2).sum(axis=-1, keepdims=True), 1e-12)
        vectors = vectors - design * (design * vectors).sum(axis=-1, keepdims=True) / norms
    return vectors


def _build_measurement(
    matrix: StanceMatrix,
    intercepts: FloatArray,
    design: FloatArray,
    author_count: int,
    poles: Poles,
) -> Measurement | None:
    positions, information = _project_stances(matrix, intercepts, design)
    if not _is_reliable(positions, information):
        return None
    pair_weights = _compute_pair_weights(information)
    author_variance = np.cov(positions[:, :2].T, aweights=pair_weights)[0, 1]
    inverse_information = (1 / np.maximum(information[:, :2], 1e-6)).sum(axis=1)
    squared_differences = (positions[:, 0] - positions[:, 1]) ** 2 / inverse_information
    noise_variance = max(np.average(squared_differences, weights=pair_weights), 1e-3)
    values, weights = np.zeros((2, author_count, 3))
    values[matrix.authors], weights[matrix.authors] = positions, information * (information > 1e-6)
    standardized = standardize_values(values, weights, author_variance, noise_variance)
    return Measurement("stances", *standardized, poles=poles, is_anchored=False)


def _name_by_anchors(
    measurement: Measurement,
    matrix: StanceMatrix,
    centers: FloatArray,
    slopes: FloatArray,
    anchors: FloatArray,
) -> Measurement:
    """Make the raw scale the contrast of `anchors`; a stance is `centers + slopes * position`."""
    # Both parties get equal weight, so that hostility to all politicians cancels.
    contrast = np.zeros(len(anchors))
    for sign in (-1, 1):
        weights = matrix.target_weights * (anchors == sign)
        contrast += sign * weights / (weights.sum() + PRIOR_ROW_COUNT)
    contrast /= np.abs(contrast).sum()
    raw_mean, raw_sd = float(contrast @ centers), float(contrast @ slopes)
    return replace(measurement, raw_mean=raw_mean, raw_sd=raw_sd, is_anchored=True)


def _name_by_target(
    measurement: Measurement, matrix: StanceMatrix, centers: FloatArray, slopes: FloatArray
) -> Measurement:
    """Name the poles after the most discussed target that has both supporters and opponents."""
    split = np.abs(slopes) - np.abs(centers)
    index = np.argmax(split * np.sqrt(matrix.target_weights) if split.max() > 0 else split)
    sign, name = np.sign(slopes[index]), _strip_article(matrix.targets[index])
    return replace(
        measurement,
        values=sign * measurement.values,
        raw_mean=float(centers[index]),
        raw_sd=float(abs(slopes[index])),
        poles=(f"anti-{name}", f"pro-{name}"),
    )


def _strip_article(name: str) -> str:
    """Remove a leading lowercase article. A capitalized one is part of the name: "El Salvador"."""
    first_word, _, rest = name.partition(" ")
    if rest and first_word in get_all_word_lists().articles:
        return rest
    return name.removeprefix("l'").removeprefix("l’")


def _anchor_by_links(measurement: Measurement, leans: LinkLeans, poles: Poles) -> Measurement:
    """Orient and name `measurement` by the outlets' `poles`, if it correlates with link leans."""
    weights = compute_reliability(measurement.precision[:, ALL_POSTS])
    weights *= compute_reliability(leans.counts)
    correlation, z_score = correlate_weighted(
        measurement.values[:, ALL_POSTS], leans.means, weights
    )
    if abs(correlation) < MIN_LEAN_CORRELATION or abs(z_score) < MIN_Z_SCORE:
        return measurement
    sign = np.sign(correlation)
    return replace(
        measurement,
        values=sign * measurement.values,
        raw_mean=sign * measurement.raw_mean,
        poles=poles,
        is_anchored=True,
    )
