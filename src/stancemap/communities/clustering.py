"""Consensus partitioning of a weighted graph, and agreement between seeded runs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from graspologic_native import leiden_csr
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from stancemap.config.communities import Communities
from stancemap.progress import show_progress

Labels = NDArray[np.int64]
Graph = sparse.csr_matrix

DEFAULT_RUN_RANGE = (3, 10)
EDGE_BUDGET = 2_000_000
MAX_COMPARED_RUNS = 10


@dataclass(frozen=True)
class Clustering:
    """The consensus label of each node, and the labels of each seeded run."""

    labels: Labels
    modularity: float
    runs: list[Labels]


def cluster_graph(graph: Graph, settings: Communities, seed: int) -> Clustering:
    """Partition the symmetric `graph` `settings.runs` times, and return the consensus.

    Nodes that share a label in every run are contracted, and the contracted graph is partitioned
    again (Ovelgönne and Geyer-Schulz's core groups). The highest modularity is selected.
    """
    rng = np.random.default_rng(seed)
    run_count = settings.runs or int(np.clip(EDGE_BUDGET // graph.nnz, *DEFAULT_RUN_RANGE))
    runs = []
    with show_progress("Finding communities", run_count) as advance:
        for _ in range(run_count):
            runs.append(_partition_graph(graph, settings, rng))
            advance(1)
    _, representatives, core_labels = np.unique(
        np.stack(runs, 1), axis=0, return_index=True, return_inverse=True
    )
    core_graph = _contract_graph(graph, core_labels)
    candidates = [run[representatives] for run in runs]
    candidates += [_partition_graph(core_graph, settings, rng) for _ in runs]
    scores = [compute_modularity(core_graph, labels, settings.resolution) for labels in candidates]
    return Clustering(candidates[int(np.argmax(scores))][core_labels], max(scores), runs)


def _partition_graph(graph: Graph, settings: Communities, rng: np.random.Generator) -> Labels:
    seed, node_count = int(rng.integers(2**31)), graph.shape[0]
    labels = np.zeros(node_count, np.int64)
    if settings.algorithm == "louvain":
        import networkx as nx

        # NetworkX counts a self-loop twice in a node's degree.
        network = nx.from_scipy_sparse_array(graph - sparse.diags(graph.diagonal() / 2))
        groups = nx.community.louvain_communities(
            network, resolution=settings.resolution, seed=seed
        )
        for label, nodes in enumerate(groups):
            labels[list(nodes)] = label
        return labels
    _, label_by_node = leiden_csr(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32, copy=False),
        graph.data.astype(np.float64, copy=False),
        node_count,
        resolution=settings.resolution,
        seed=seed,
    )
    labels[list(label_by_node)] = list(label_by_node.values())
    return labels


def _contract_graph(graph: Graph, labels: Labels) -> Graph:
    indicator = build_indicator_matrix(labels)
    return Graph(indicator.T @ graph @ indicator).sorted_indices()


def build_indicator_matrix(labels: Labels) -> Graph:
    """Return the one-hot (items, labels) matrix of `labels`."""
    return Graph((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def compute_modularity(graph: Graph, labels: Labels, resolution: float = 1.0) -> float:
    """Return Newman's modularity of `labels` on the symmetric `graph`."""
    contracted = _contract_graph(graph, labels)
    total_weight = contracted.sum()
    degrees = np.asarray(contracted.sum(axis=1)) / total_weight
    return float(contracted.diagonal().sum() / total_weight - resolution * (degrees**2).sum())


def compute_agreement(runs: list[Labels]) -> float | None:
    """Return the mean pairwise adjusted Rand index of `runs`, or None for fewer than two."""
    scores = [adjusted_rand_score(*pair) for pair in combinations(runs[:MAX_COMPARED_RUNS], 2)]
    return float(np.mean(scores)) if scores else None


def compute_stability(labels: Labels, runs: list[Labels]) -> NDArray[np.float64]:
    """Return each label's maximum Jaccard index with a group of a run, averaged over `runs`."""
    sizes = np.bincount(labels)
    max_jaccard = np.zeros((len(runs), len(sizes)))
    for row, run in zip(max_jaccard, runs, strict=True):
        overlap = (build_indicator_matrix(labels).T @ build_indicator_matrix(run)).tocoo()
        union = sizes[overlap.row] + np.bincount(run)[overlap.col] - overlap.data
        np.maximum.at(row, overlap.row, overlap.data / union)
    return np.asarray(max_jaccard.mean(axis=0))
