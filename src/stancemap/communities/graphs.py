"""Community sources that partition a graph of authors and the items that they share."""

import numpy as np
import pandas as pd

from stancemap.communities.clustering import Graph, cluster_graph
from stancemap.communities.source import Partition, Source
from stancemap.config import Config
from stancemap.io.database import Database

MAX_STRENGTH_QUANTILE = 0.99
"""With `log` weighting, an author's total edge weight is capped at this quantile."""


def build_graph_source(description: str, edge_query: str) -> Source:
    """Return a source for `edge_query`: SQL with the columns `author_id`, `other` and `weight`."""

    def partition_authors(db: Database, config: Config) -> Partition:
        settings = config.communities
        author_ids, graph = _build_graph(db, edge_query, settings.weighting)
        if author_ids.empty:
            return Partition(pd.DataFrame(columns=["author_id", "label"]))
        clustering, author_count = cluster_graph(graph, settings, config.seed), len(author_ids)
        return Partition(
            pd.DataFrame({"author_id": author_ids, "label": clustering.labels[:author_count]}),
            algorithm=settings.algorithm,
            modularity=round(clustering.modularity, 6),
            runs=[run[:author_count] for run in clustering.runs],
        )

    return Source(description, partition_authors, f"SELECT author_id FROM ({edge_query})")


def build_interaction_query(kind: str) -> str:
    """Return the edge query from authors to the accounts that their posts of `kind` refer to."""
    return f"""
        SELECT author_id, coalesce(source_author_id, '@' || lower(source_handle)) AS other,
            count(*) AS weight
        FROM posts WHERE kind = '{kind}' AND other <> author_id GROUP BY ALL
    """


def _build_graph(db: Database, edge_query: str, weighting: str) -> tuple[pd.Series[str], Graph]:
    """Return the sorted author ids, and a symmetric graph whose first nodes are those authors."""
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE edges AS {edge_query};
        CREATE OR REPLACE TEMP TABLE nodes AS
        SELECT id, author IS NOT NULL AS is_author,
            (row_number() OVER (ORDER BY is_author DESC, id) - 1)::INTEGER AS node
        FROM (SELECT author_id AS id FROM edges UNION SELECT other FROM edges)
        LEFT JOIN authors ON id = author_id
        """
    )
    author_ids = db.sql("SELECT id FROM nodes WHERE is_author ORDER BY node").df()["id"]
    node_count = len(db.table("nodes"))
    edges = db.sql(
        """
        SELECT a.node AS row, b.node AS col, weight::INTEGER AS weight
        FROM edges JOIN nodes a ON author_id = a.id JOIN nodes b ON other = b.id
        """
    ).fetchnumpy()
    db.execute("DROP TABLE edges; DROP TABLE nodes")
    indices = np.asarray(edges["row"]), np.asarray(edges["col"])
    directed = Graph((np.asarray(edges["weight"], np.float64), indices), (node_count, node_count))
    if weighting == "log" and directed.nnz:
        directed.data = np.log1p(directed.data)
        strengths = np.repeat(np.asarray(directed.sum(axis=1)), np.diff(directed.indptr))
        first_edges = np.unique(directed.indptr)[:-1]
        max_strength = np.quantile(strengths[first_edges], MAX_STRENGTH_QUANTILE, method="lower")
        directed.data *= np.minimum(max_strength / strengths, 1)
    return author_ids, Graph(directed + directed.T)
