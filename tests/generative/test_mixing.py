from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.generative.mixing import (
    CorpusMixer,
    apportion_counts,
    compute_mixing_weights,
    create_random_network,
)

SIDES = ["left", "right", None]
property_settings = settings(derandomize=True, deadline=None, max_examples=60)


def create_pools(counts):
    rows = [(c, side, n) for (c, side), n in counts.items() if n]
    pools = pd.DataFrame(rows, columns=["community", "side", "posts"])
    return pools.assign(rows=pools["posts"], first=pools["posts"].cumsum() - pools["posts"])


def create_network(edges):
    rows = [(source, target, float(weight)) for (source, target), weight in edges.items()]
    return pd.DataFrame(rows, columns=["source", "target", "weight"])


def count_source_pools(counts, rows):
    """Count `rows` per source (community, side)."""
    row_pools = [pool for pool, n in counts.items() for _ in range(n)]
    return Counter(row_pools[row] for row in rows)


@st.composite
def draw_study(draw):
    communities = range(1, draw(st.integers(1, 5)) + 1)
    sizes = st.sampled_from([0, 0, 1, 3, 17, 60])
    counts = {(c, side): draw(sizes) for c in communities for side in SIDES}
    counts[1, "left"] += 1
    edges = {(i, j): draw(st.sampled_from([0, 0, 1, 5])) for i in communities for j in communities}
    return counts, edges


def compute_expected_counts(counts, edges, i):
    """w_ij * r_i(side) * |D_i|, with w_ij rescaled over the neighbours that have the side."""
    expected = Counter()
    for side in SIDES:
        source_weights = {
            j: w for (source, j), w in edges.items() if source == i and w and counts[j, side]
        }
        for j, w in (source_weights or {i: 1}).items():
            expected[j, side] = counts[i, side] * w / (sum(source_weights.values()) or 1)
    return expected


@property_settings
@given(draw_study(), st.integers(0, 3))
def test_mixing_preserves_corpus_size_and_side_counts(study, rounds):
    counts, edges = study
    pools = create_pools(counts)
    mixer = CorpusMixer(pools, create_network(edges), seed=0)
    for i in set(pools["community"]):
        actual = count_source_pools(counts, mixer.sample_corpus(i, rounds))
        for side in SIDES:
            assert sum(n for (_, s), n in actual.items() if s == side) == counts[i, side]


@property_settings
@given(draw_study())
def test_neighbor_quotas_match_the_equations(study):
    counts, edges = study
    pools, network = create_pools(counts), create_network(edges)
    mixer, shares = CorpusMixer(pools, network, seed=0), compute_mixing_weights(pools, network)
    for i in set(pools["community"]):
        rows, expected = mixer.sample_corpus(i, 1), compute_expected_counts(counts, edges, i)
        actual = count_source_pools(counts, rows)
        assert all(abs(actual[pool] - expected[pool]) < 1 for pool in counts)
        # A post repeats only when its pool is too small.
        distinct = count_source_pools(counts, set(rows))
        assert all(distinct[pool] == min(n, counts[pool]) for pool, n in actual.items())

        community_weights = shares[shares["community"] == i]
        sides = [side if isinstance(side, str) else None for side in community_weights["side"]]
        actual_weights = dict(
            zip(
                zip(community_weights["neighbour"], sides, strict=True),
                community_weights["weight"],
                strict=True,
            )
        )
        assert actual_weights == pytest.approx(
            {pool: n / len(rows) for pool, n in expected.items() if n}
        )


def test_a_second_round_reaches_two_hops():
    counts = {(c, "left"): 40 for c in (1, 2, 3)}
    pools, chain = create_pools(counts), create_network({(1, 2): 1, (2, 3): 1, (3, 3): 1})
    for rounds, source_community in enumerate([1, 2, 3, 3]):
        assert count_source_pools(
            counts, CorpusMixer(pools, chain, 0).sample_corpus(1, rounds)
        ) == {(source_community, "left"): 40}
        assert compute_mixing_weights(pools, chain, rounds).iloc[0].tolist() == [
            1,
            source_community,
            "left",
            1.0,
        ]


def test_limited_corpus_uses_population_side_shares():
    sample = {(1, "left"): 100, (1, "right"): 100, (2, "left"): 100, (2, "right"): 100}
    pools = create_pools(sample).assign(posts=[9000, 1000, 200, 50_000])
    rows = CorpusMixer(pools, create_network({(1, 1): 0.5, (1, 2): 0.5}), 0).sample_corpus(
        1, 1, limit=100
    )
    assert count_source_pools(sample, rows) == {
        (1, "left"): 45,
        (2, "left"): 45,
        (1, "right"): 5,
        (2, "right"): 5,
    }
    assert len(set(rows)) == 100


def test_the_random_network_is_seeded_and_its_rows_sum_to_one():
    network = create_random_network([3, 1, 2], seed=4)
    assert network.groupby("source")["weight"].sum().tolist() == pytest.approx([1, 1, 1])
    assert network["weight"].nunique() == 9
    assert network.equals(create_random_network([1, 2, 3], 4))
    assert not network.equals(create_random_network([1, 2, 3], 5))


@property_settings
@given(st.integers(0, 10**8), st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=30))
def test_apportioned_counts_sum_to_total(total, shares):
    counts = apportion_counts(total, shares)
    assert counts.sum() == total
    assert np.abs(counts - total * np.array(shares) / sum(shares)).max() < 1 + 1e-6
