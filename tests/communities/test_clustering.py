import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from stancemap.communities.clustering import cluster_graph, compute_agreement, compute_stability
from stancemap.config.communities import Communities


def build_planted_graph(seed, groups=6, size=25, within_probability=0.25, between_probability=0.05):
    labels = np.repeat(np.arange(groups), size)
    edge_probability = np.where(labels[:, None] == labels, within_probability, between_probability)
    edges = np.triu(
        np.random.default_rng(seed).random(edge_probability.shape) < edge_probability, 1
    )
    return sparse.csr_matrix((edges + edges.T).astype(float)), labels


def get_modularity(graph, labels):
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return nx.community.modularity(nx.from_scipy_sparse_array(graph), groups)


@pytest.mark.parametrize("algorithm", ["louvain", "leiden"])
def test_planted_groups_are_found(algorithm):
    graph, labels = build_planted_graph(0, within_probability=0.5, between_probability=0.02)
    clustering = cluster_graph(graph, Communities(algorithm=algorithm), 0)
    assert adjusted_rand_score(labels, clustering.labels) == 1


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from(["louvain", "leiden"]))
def test_the_partition_is_seeded_and_no_worse_than_any_run(seed, algorithm):
    graph, _ = build_planted_graph(seed)
    clustering, repeated = (
        cluster_graph(graph, Communities(algorithm=algorithm, runs=3), seed) for _ in "12"
    )
    assert np.array_equal(clustering.labels, repeated.labels)
    assert clustering.modularity == pytest.approx(get_modularity(graph, clustering.labels))
    assert (
        clustering.modularity >= max(get_modularity(graph, run) for run in clustering.runs) - 1e-9
    )
    pairs = [
        adjusted_rand_score(clustering.runs[a], clustering.runs[b])
        for a, b in [(0, 1), (0, 2), (1, 2)]
    ]
    assert compute_agreement(clustering.runs) == pytest.approx(np.mean(pairs))


def test_consensus_varies_less_across_seeds_than_a_single_run():
    graph, _ = build_planted_graph(1)
    single, combined = (
        compute_agreement(
            [cluster_graph(graph, Communities(runs=runs), seed).labels for seed in range(6)]
        )
        for runs in (1, 10)
    )
    assert combined > single


def test_stability_is_the_overlap_with_the_closest_group():
    labels = np.array([0, 0, 0, 0, 1, 1])
    runs = [np.array([1, 1, 1, 1, 0, 0]), np.array([0, 0, 0, 1, 1, 1])]
    assert compute_stability(labels, runs) == pytest.approx([(1 + 3 / 4) / 2, (1 + 2 / 3) / 2])
    assert compute_agreement(runs[:1]) is None


@pytest.mark.parametrize("seed", range(5))
def test_leiden_terminates_on_tied_weights_with_connected_communities(seed):
    authors = np.repeat(np.arange(3000), 3)
    outlets = 3000 + np.random.default_rng(seed).integers(0, 700, len(authors))
    graph = sparse.csr_matrix((np.ones(len(authors)), (authors, outlets)), shape=(3700, 3700))
    graph += graph.T
    leiden, louvain = (
        cluster_graph(graph, Communities(algorithm=name, runs=2), seed)
        for name in ("leiden", "louvain")
    )
    assert leiden.modularity > louvain.modularity - 0.01
    for label in np.unique(leiden.labels):
        members = leiden.labels == label
        assert sparse.csgraph.connected_components(graph[members][:, members])[0] == 1
