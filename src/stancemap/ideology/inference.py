"""Inference of sides from the scale, with guards for corpora that have one side or none."""

import numpy as np
from scipy.special import ndtri
from sklearn.cluster import KMeans

from stancemap.config.ideology import Ideology
from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.ideology.link_axis import LinkLeans, load_link_leans, measure_link_axis
from stancemap.ideology.measurement import Measurement
from stancemap.ideology.scale import Axis, fit_axes
from stancemap.ideology.seeds import classify_from_seeds
from stancemap.ideology.sides import (
    CLEAR_LEAN,
    MIN_SIDE_SIZE,
    Sides,
    build_empty_sides,
    repeat_signs,
)
from stancemap.ideology.stance_axes import load_stance_matrix, measure_stance_axes
from stancemap.io.database import Database
from stancemap.outlets.poles import Poles

MIN_LINKED_SHARE = 0.2
"""Links represent a corpus if this fraction of its authors has `ideology.min_links` rated ones."""
MIN_LINKED_AUTHORS = 1000
"""Below `MIN_LINKED_SHARE`, the number of such authors from which others are extrapolated."""
MIN_MINORITY_SHARE = 0.02
"""A corpus is reported as one-sided if the smaller side has less than this fraction."""
MAX_NEUTRAL_DISTANCE = 0.75
"""In standard deviations; about a quarter of the positions lie beyond this distance."""
MAX_BOUNDARY_AUTHORS = 100_000

_NO_DIVIDE_NOTE = (
    "The study has no sides: authors' rated links and stances show no consistent divide, or are "
    "too few to show one. Give targets that they disagree on (--targets), a table of outlets that "
    "fits the posts (outlets.table), or sides of your own (ideology.file)."
)


def has_enough_links(leans: LinkLeans, settings: Ideology) -> bool:
    """Return whether `MIN_LINKED_SHARE` of the authors have `settings.min_links` rated links."""
    return bool(np.mean(leans.counts >= settings.min_links) >= MIN_LINKED_SHARE)


def infer_sides(db: Database, settings: Ideology, poles: Poles, seed: int) -> Sides:
    """Estimate sides by `settings.method`. `poles` are those of the outlet table."""
    leans = load_link_leans(db)
    sides = None
    if settings.method == "seeds":
        sides = classify_from_seeds(db, settings, poles, seed)
    elif measurement := _select_measurement(db, leans, settings, poles, seed):
        [axis] = fit_axes(db, [measurement], seed)
        sides = _divide_axis(axis, settings.get_confidence(measurement.evidence), seed)
        if measurement.evidence == "links":
            sides.signs[~axis.has_prior & (leans.counts < settings.min_links)[:, None]] = 0
    if sides is None:
        sides = _label_by_own_links(leans, settings, poles)
    if sides is None:
        return build_empty_sides(db, _NO_DIVIDE_NOTE)

    counts = [int((sides.signs[:, ALL_POSTS] == sign).sum()) for sign in (-1, 1)]
    if min(counts) < max(MIN_SIDE_SIZE, MIN_MINORITY_SHARE * sum(counts)):
        # Only reference data that covers the corpus can show that it is all on one side.
        if not has_enough_links(leans, settings) or not sum(counts):
            return build_empty_sides(db, _NO_DIVIDE_NOTE)
        sizes = ", ".join(f"{n:,} {pole}" for n, pole in zip(counts, sides.poles, strict=True))
        sides.notes.append(
            f"The corpus is one-sided, or small ({sizes}). Comparisons between sides mean little."
        )
    if missing_count := len(sides.signs) - sum(counts):
        sides.notes.append(
            f"{missing_count:,} of {len(sides.signs):,} authors have no side, as the evidence "
            "is insufficient (ideology.confidence)."
        )
    return sides


def _select_measurement(
    db: Database, leans: LinkLeans, settings: Ideology, poles: Poles, seed: int
) -> Measurement | None:
    """Return the main stance axis, or else the link axis if enough authors have rated links."""
    if stance_axes := measure_stance_axes(load_stance_matrix(db), leans, poles, 1, seed):
        return stance_axes[0]
    linked_count = (leans.counts >= settings.min_links).sum()
    if has_enough_links(leans, settings) or linked_count >= MIN_LINKED_AUTHORS:
        return measure_link_axis(leans, poles)
    return None


def _divide_axis(axis: Axis, confidence: float, seed: int) -> Sides:
    """Give a side to authors who lie on it with a probability of at least `confidence`."""
    measurement = axis.measurement
    means = axis.means - _find_boundary(axis, seed)
    is_confident = np.abs(means) >= ndtri(confidence) * axis.sds
    signs = np.where(is_confident, np.sign(means), 0).astype(np.int8)
    placed_sds = axis.sds[np.isfinite(means[:, ALL_POSTS]), ALL_POSTS]
    diagnostics = {
        "method": "scale",
        "evidence": axis.evidence,
        "anchored": measurement.is_anchored,
        "confidence": confidence,
        "reliability": round(float(1 - np.mean(placed_sds**2)), 4),
        "prior_correlation": round(axis.prior_correlation, 4),
    }
    notes = [f"The ideology scale rests on {', '.join(axis.evidence)}."]
    if not measurement.is_anchored:
        notes.append(
            "No rated outlet or party figure identifies the main divide, so the sides are named "
            f"{measurement.poles[0]} and {measurement.poles[1]}."
        )
    scores = np.column_stack([means[:, ALL_POSTS], axis.sds[:, ALL_POSTS]])
    scores[np.isnan(scores[:, 0])] = np.nan
    return Sides(signs, "estimated", measurement.poles, scores, diagnostics, notes)


def _find_boundary(axis: Axis, seed: int) -> float:
    """Return the position that separates the sides.

    It is the midpoint of two k-means centres if their raw values have opposite signs. Otherwise
    it is the mean position if that is within `MAX_NEUTRAL_DISTANCE` of raw value 0.
    """
    means, sds = axis.means[:, ALL_POSTS], axis.sds[:, ALL_POSTS]
    authors = np.random.default_rng(seed).permutation(np.flatnonzero(np.isfinite(means)))
    authors = authors[:MAX_BOUNDARY_AUTHORS]
    model = KMeans(2, n_init=3, random_state=seed)
    model.fit(means[authors, None], sample_weight=1 - sds[authors] ** 2)
    raw_mean, raw_sd = axis.measurement.raw_mean, axis.measurement.raw_sd
    # Posterior means are shrunk, so the centres are rescaled to the positions' unit variance.
    mean, sd = means[authors].mean(), min(means[authors].std(), 1)
    centers = mean + (np.sort(model.cluster_centers_.ravel()) - mean) / sd
    low, high = raw_mean + raw_sd * centers
    if min(-low, high) >= (high - low) / 5:
        return float(model.cluster_centers_.mean())
    if abs(raw_mean) <= MAX_NEUTRAL_DISTANCE * raw_sd:
        return 0.0
    return _find_minority_boundary(means[authors], raw_mean, raw_sd)


def _find_minority_boundary(means: FloatArray, raw_mean: float, raw_sd: float) -> float:
    """Return the boundary in a corpus whose `raw_mean` is clearly on one side.

    A minority must have members beyond a raw value of `CLEAR_LEAN` in its direction. The boundary
    is then halfway to their mean, but not on the majority's side of raw value 0.
    """
    direction = -np.sign(raw_mean)
    distances, neutral_distance = direction * means, abs(raw_mean) / raw_sd
    boundary = neutral_distance + CLEAR_LEAN / raw_sd
    core = distances[distances > boundary]
    if len(core) >= max(MIN_SIDE_SIZE, MIN_MINORITY_SHARE / 2 * len(means)):
        boundary = np.clip(core.mean() / 2, neutral_distance, boundary)
    return float(direction * boundary)


def _label_by_own_links(leans: LinkLeans, settings: Ideology, poles: Poles) -> Sides | None:
    """Label authors whose links lean clearly, in a corpus that is one-sided or too small to fit."""
    if not has_enough_links(leans, settings):
        return None
    is_linked = leans.counts >= settings.min_links
    signs = np.sign(leans.means) * (is_linked & (np.abs(leans.means) >= CLEAR_LEAN))
    if leans.is_testable:
        # Authors were not found to differ, so only the lean of the whole corpus is evidence.
        corpus_lean = leans.means[is_linked].mean()
        if abs(corpus_lean) < CLEAR_LEAN:
            return None
        signs *= signs == np.sign(corpus_lean)
    diagnostics: dict[str, object] = {"method": "links", "evidence": ["links"]}
    notes = ["There is no ideology scale; sides rest on each author's own rated links."]
    return Sides(repeat_signs(signs), "estimated", poles, diagnostics=diagnostics, notes=notes)
