"""Message passing: the share of each neighbor's posts in a community's corpus.

A pool is the posts of one side of one community. Authors without a side form a separate pool.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

RowIndices = NDArray[np.int64]


def apportion_counts(total: int, shares: ArrayLike) -> RowIndices:
    """Return integers proportional to `shares` that sum to `total` (largest remainder)."""
    shares = np.asarray(shares, dtype=float)
    exact = total * shares / shares.sum()
    counts: RowIndices = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def create_random_network(communities: Iterable[int], seed: int) -> pd.DataFrame:
    """Return the ablation's network: uniform random weights, normalized per source."""
    community_ids = sorted(set(communities))
    random_weights = np.random.default_rng(seed).random((len(community_ids), len(community_ids)))
    edges = pd.MultiIndex.from_product([community_ids, community_ids], names=["source", "target"])
    scaled = random_weights / random_weights.sum(axis=1, keepdims=True)
    return pd.DataFrame({"weight": scaled.ravel()}, edges).reset_index()


def compute_transition_matrix(pools: pd.DataFrame, network: pd.DataFrame) -> NDArray[np.float64]:
    """Return the row-stochastic matrix of one message-passing round between `pools`.

    A pool samples only from pools of the same side. Weights are renormalized over the neighbors
    that have that side; if none has it, the pool has a self-loop.
    """
    network = network.astype({"source": int, "target": int})
    edges = network.pivot_table("weight", "source", "target", aggfunc="sum", fill_value=0.0)
    community_ids = pools["community"].to_numpy()
    shares = edges.reindex(index=community_ids, columns=community_ids, fill_value=0.0).to_numpy(
        dtype=float
    )
    sides = pd.factorize(pools["side"])[0]
    shares = shares * (sides[:, None] == sides)
    shares += np.diag(shares.sum(axis=1) == 0)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def compute_mixing_weights(
    sizes: pd.DataFrame, network: pd.DataFrame, rounds: int = 1
) -> pd.DataFrame:
    """Return the weight of each (`neighbour`, `side`) per `community` after `rounds` rounds.

    `sizes` has the columns `community`, `side` and `posts`. A community's weights sum to 1.
    """
    pools = sizes[sizes["community"].notna() & (sizes["posts"] > 0)]
    pools = pools.astype({"community": int, "posts": float}).sort_values(["community", "side"])
    side_shares = pools["posts"] / pools.groupby("community")["posts"].transform("sum")
    pool_weights = (
        np.linalg.matrix_power(compute_transition_matrix(pools, network), rounds)
        * side_shares.to_numpy()[:, None]
    )
    destination_index, source_index = np.nonzero(pool_weights)
    return pd.DataFrame(
        {
            "community": pools["community"].array[destination_index],
            "neighbour": pools["community"].array[source_index],
            "side": pools["side"].array[source_index],
            "weight": pool_weights[destination_index, source_index],
        }
    )


class CorpusMixer:
    """Samples corpora as row indices into a table of posts that is sorted by pool.

    `pools` has `community`, `side`, `posts` (the pool's size in the study), `rows` (its size in
    the table) and `first` (the index of its first row).
    """

    def __init__(self, pools: pd.DataFrame, network: pd.DataFrame | None, seed: int) -> None:
        self._pools = pools.reset_index(drop=True)
        self._transition_matrix = (
            np.eye(len(pools)) if network is None else compute_transition_matrix(pools, network)
        )
        self._seed = seed
        self._mixed_rows: dict[tuple[int, int], RowIndices] = {}

    def sample_corpus(self, community: int, rounds: int, limit: int = 0) -> RowIndices:
        """Return the corpus after `rounds` rounds, preserving size (or `limit`) and sides."""
        community_pools = self._pools[self._pools["community"] == community]
        size = int(community_pools["posts"].sum())
        counts = apportion_counts(min(size, limit or size), community_pools["posts"])
        parts = zip(community_pools.index, counts, strict=True)
        return np.concatenate(
            [self._sample_rows(pool, rounds, int(count)) for pool, count in parts]
        )

    def _sample_rows(self, pool: int, rounds: int, count: int) -> RowIndices:
        rng = np.random.default_rng([self._seed, pool, rounds])
        if rounds == 0:
            return int(self._pools["first"].to_numpy()[pool]) + np.arange(count)
        quotas = apportion_counts(count, self._transition_matrix[pool])
        # A pool smaller than its quota is tiled, so repeat counts differ by at most 1.
        parts = [
            np.resize(
                rng.permutation(self._get_pool_rows(int(source_index), rounds - 1)),
                quotas[source_index],
            )
            for source_index in np.flatnonzero(quotas)
        ]
        return np.concatenate([np.empty(0, np.int64), *parts])

    def _get_pool_rows(self, pool: int, rounds: int) -> RowIndices:
        if (pool, rounds) not in self._mixed_rows:
            size = int(self._pools["rows"].to_numpy()[pool])
            self._mixed_rows[pool, rounds] = self._sample_rows(pool, rounds, size)
        return self._mixed_rows[pool, rounds]
