"""Communities of authors who take the same positions: k-means on the axes of the scale."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from stancemap.communities.clustering import Labels
from stancemap.communities.source import Partition, Source
from stancemap.config import Config
from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.ideology.link_axis import load_link_leans
from stancemap.ideology.scale import fit_axes
from stancemap.ideology.stance_axes import load_stance_matrix, measure_stance_axes
from stancemap.ideology.term_counts import create_sample_table
from stancemap.io.database import Database
from stancemap.outlets.registry import OutletRegistry

MAX_AXES = 4
MAX_CLUSTERS = 8
MAX_FITTED_AUTHORS = 20_000
MAX_SILHOUETTE_AUTHORS = 2000
MIN_FOLD_AGREEMENT = 0.5
"""More than two clusters require this adjusted Rand index between the two folds' labels."""
DEFAULT_RUNS = 10
UNASSIGNED = -1


def partition_authors(db: Database, config: Config) -> Partition:
    """Cluster authors' posterior positions. The partition is empty if there is no stance axis."""
    create_sample_table(db, config.seed)
    poles = OutletRegistry(config.outlets).poles
    measurements = measure_stance_axes(
        load_stance_matrix(db), load_link_leans(db), poles, MAX_AXES, config.seed
    )
    if not (axes := fit_axes(db, measurements, config.seed)):
        return Partition(pd.DataFrame(columns=["author_id", "label"]))
    means = np.stack([axis.means for axis in axes], axis=-1)  # (authors, 3, axes)
    sds = np.stack([axis.sds for axis in axes], axis=-1)
    has_evidence = np.isfinite(means).any(axis=-1)
    means = np.nan_to_num(means)

    rng = np.random.default_rng(config.seed)
    is_measured = axes[0].measurement.precision > 0
    authors = rng.permutation(np.flatnonzero(is_measured[:, ALL_POSTS]))[:MAX_FITTED_AUTHORS]
    points, weights = means[authors], 1 - sds[authors, ALL_POSTS, 0] ** 2
    centers = _select_centers(points, weights, is_measured[authors].all(axis=1), config)
    labels = _assign_clusters(means, sds, centers, config.ideology.get_confidence("stances"))
    labels[~has_evidence] = UNASSIGNED

    members = np.flatnonzero(labels[:, ALL_POSTS] != UNASSIGNED)
    runs = []
    for _ in range(config.communities.runs or DEFAULT_RUNS):
        # Each run refits the centres on a Bayesian bootstrap sample of the authors.
        model = KMeans(len(centers), n_init=1, random_state=rng.integers(2**31))
        model.fit(points[:, ALL_POSTS], sample_weight=weights * rng.exponential(size=len(points)))
        runs.append(_rank_centers(means[members, ALL_POSTS], model.cluster_centers_)[:, 0])
    author_ids = db.sql("SELECT author_id FROM authors ORDER BY author").df()
    fold_groups = [author_ids.assign(fold=fold, label=labels[:, fold]) for fold in (0, 1)]
    return Partition(
        author_ids.assign(label=labels[:, ALL_POSTS]).iloc[members],
        algorithm="k-means",
        runs=runs,
        fold_groups=pd.concat(fold_groups, ignore_index=True),
        notes=[
            f"Authors were clustered on {len(axes)} stance {'axes' if axes[1:] else 'axis'}. A "
            "community's stances are estimated only from posts that did not place their author."
        ],
    )


def _select_centers(
    points: FloatArray, weights: FloatArray, is_paired: NDArray[np.bool_], config: Config
) -> FloatArray:
    """Return the k-means centres with the highest silhouette among those that replicate."""
    full_points = points[:, ALL_POSTS]
    candidates: list[tuple[float, FloatArray]] = []
    max_count = min(MAX_CLUSTERS, config.communities.top, len(np.unique(full_points, axis=0)) - 1)
    for cluster_count in range(2, max(max_count, 2) + 1):
        model = KMeans(cluster_count, n_init=4, random_state=config.seed)
        labels = model.fit_predict(full_points, sample_weight=weights)
        fold_labels = _rank_centers(points[is_paired, :2], model.cluster_centers_)[..., 0]
        if candidates and (
            np.bincount(labels).min() < config.communities.min_size
            or adjusted_rand_score(*fold_labels.T) < MIN_FOLD_AGREEMENT
        ):
            continue
        silhouette = silhouette_score(
            full_points[:MAX_SILHOUETTE_AUTHORS], labels[:MAX_SILHOUETTE_AUTHORS]
        )
        candidates.append((silhouette, model.cluster_centers_))
    return np.asarray(max(candidates, key=lambda candidate: candidate[0])[1])


def _rank_centers(points: FloatArray, centers: FloatArray) -> Labels:
    """Return, along a new last axis, the indices of `centers` by distance from each point."""
    return np.argsort((centers**2).sum(axis=1) - 2 * points @ centers.T, axis=-1, kind="stable")


def _assign_clusters(
    means: FloatArray, sds: FloatArray, centers: FloatArray, confidence: float
) -> Labels:
    """Return the nearest centre where it beats the second nearest with probability `confidence`."""
    ranks = _rank_centers(means, centers)
    nearest, second_nearest = centers[ranks[..., 0]], centers[ranks[..., 1]]
    direction = nearest - second_nearest
    margin = ((means - (nearest + second_nearest) / 2) * direction).sum(axis=-1)
    is_confident = margin >= ndtri(confidence) * np.linalg.norm(direction * sds, axis=-1)
    return np.where(is_confident, ranks[..., 0], UNASSIGNED)


SOURCE = Source("the positions that authors take on the targets", partition_authors)
