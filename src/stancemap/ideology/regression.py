"""Cross-fitted regression of positions on words, hashtags, reposts, outlets and forums."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.ideology.measurement import Measurement, compute_reliability
from stancemap.ideology.minority_languages import SAMPLE_VIEW, create_major_language_sample
from stancemap.ideology.term_counts import (
    RowIndices,
    count_sampled_posts,
    count_words,
    iterate_author_batches,
    select_frequent_columns,
)
from stancemap.io.database import Database

AUTHOR_FOLDS = 5
MAX_TRAINING_POSTS = 200_000
MAX_TRAINING_AUTHORS = 30_000
RIDGE_ALPHA = 1.0
TARGET_MARGIN = 1.0
"""Measurements are clipped at this distance beyond the mean and the neutral position, so that
extreme authors do not dominate the fit."""
ITEM_BLOCK_NORM = 0.5
"""The norm of each block of `ITEM_QUERIES` in a feature row, in which the words have norm 1."""

ITEM_QUERIES = {
    "outlets": "SELECT author_id, outlet AS item, links AS weight FROM links WHERE rated = 0",
    "links": """
        SELECT author_id, item, links AS weight
        FROM links, unnest([outlet, sign(lean)::VARCHAR]) items(item) WHERE rated > 0
    """,
    # An account that is reposted shares a feature with those who repost it.
    "reposts": """
        WITH reposts AS (
            SELECT author_id, coalesce(source_author_id, '@' || lower(source_handle)) AS item,
                count(*) AS weight
            FROM posts WHERE kind = 'repost' AND item <> author_id GROUP BY ALL
        )
        FROM reposts UNION ALL SELECT DISTINCT item, item, 1 FROM reposts
    """,
    "forums": """
        SELECT author_id, lower(trim(forum)) AS item, count(*) AS weight FROM posts
        WHERE item <> '' GROUP BY ALL
    """,
}
"""SQL for the (`author_id`, `item`, `weight`) rows of each feature block other than words."""


@dataclass(frozen=True)
class Prediction:
    """Uncalibrated predictions of each author's position, by models not trained on the author."""

    values: FloatArray
    feature_counts: FloatArray
    """The number of non-zero features behind each value."""


def predict_positions(
    db: Database, measurements: list[Measurement], seed: int
) -> tuple[list[Prediction], list[str]]:
    """Regress each of `measurements` on authors' features; also return the blocks' names."""
    rng = np.random.default_rng(seed)
    precision = np.column_stack([item.precision[:, ALL_POSTS] for item in measurements])
    measured_authors = rng.permutation(np.flatnonzero(precision.any(axis=1)))[:MAX_TRAINING_AUTHORS]
    is_affordable = count_sampled_posts(db)[measured_authors].cumsum() <= MAX_TRAINING_POSTS
    training_authors = measured_authors[is_affordable]
    # The last model, for authors outside the training set, is the mean of the others.
    model_indices = np.full(len(precision), AUTHOR_FOLDS)
    model_indices[training_authors] = np.arange(len(training_authors)) % AUTHOR_FOLDS

    block_names, item_features = _load_item_features(db, measurements[0].evidence)
    create_major_language_sample(db)
    term_counts = count_words(db, training_authors, table=SAMPLE_VIEW).select_frequent_words()
    vocabulary = term_counts.words
    tfidf = TfidfTransformer().fit(term_counts.counts.sign()) if len(vocabulary) else None

    def build_features(authors: RowIndices, word_counts: sparse.csr_matrix) -> sparse.csr_matrix:
        words = tfidf.transform(word_counts.sign()) if tfidf else word_counts
        return sparse.csr_matrix(sparse.hstack([words, item_features[authors]], format="csr"))

    training_features = build_features(training_authors, term_counts.counts)
    coefficients = [
        _fit_models(training_features, item, training_authors, model_indices)
        for item in measurements
    ]
    values = np.zeros((len(measurements), len(precision), 3))
    feature_counts = np.zeros((len(precision), 3))
    for authors in iterate_author_batches(db):
        term_counts = count_words(db, authors, vocabulary, table=SAMPLE_VIEW)
        for column, word_counts in enumerate([*term_counts.fold_counts, term_counts.counts]):
            features = build_features(authors, word_counts)
            feature_counts[authors, column] = np.diff(features.indptr)
            for axis_values, weights in zip(values, coefficients, strict=True):
                by_model = features @ weights[:-1] + weights[-1]
                axis_values[authors, column] = by_model[
                    np.arange(len(authors)), model_indices[authors]
                ]
    predictions = [Prediction(axis_values, feature_counts) for axis_values in values]
    return predictions, ["words", *block_names] if tfidf else block_names


def _fit_models(
    features: sparse.csr_matrix,
    measurement: Measurement,
    authors: RowIndices,
    model_indices: NDArray[np.int64],
) -> FloatArray:
    """Return (features + intercept, `AUTHOR_FOLDS` + 1) coefficients; the last is the mean."""
    neutral = -measurement.raw_mean / measurement.raw_sd
    targets = measurement.values[authors, ALL_POSTS].clip(
        min(neutral, 0) - TARGET_MARGIN, max(neutral, 0) + TARGET_MARGIN
    )
    weights = compute_reliability(measurement.precision[authors, ALL_POSTS])
    columns = []
    for model_index in range(AUTHOR_FOLDS):
        is_training = (model_indices[authors] != model_index) & (weights > 0)
        model = Ridge(RIDGE_ALPHA, solver="sparse_cg", tol=1e-4).fit(
            features[is_training],
            targets[is_training],
            weights[is_training],
        )
        columns.append(np.append(model.coef_, model.intercept_))
    return np.column_stack([*columns, np.mean(columns, axis=0)])


def _load_item_features(db: Database, excluded_block: str) -> tuple[list[str], sparse.csr_matrix]:
    """Return the names of the non-empty blocks of `ITEM_QUERIES`, and their TF-IDF matrix."""
    author_count = len(db.table("authors"))
    names, blocks = [], [sparse.csr_matrix((author_count, 1))]
    for name, query in ITEM_QUERIES.items():
        if name == excluded_block:
            continue
        entries = db.sql(
            f"""
            WITH entries AS MATERIALIZED (
                SELECT author, item, weight FROM ({query}) JOIN authors USING (author_id)
            ), items AS (
                SELECT item, (row_number() OVER (ORDER BY item) - 1)::INTEGER AS col
                FROM (SELECT DISTINCT item FROM entries)
            )
            SELECT author, col, weight::FLOAT AS weight FROM entries JOIN items USING (item)
            """
        ).fetchnumpy()
        rows, columns, weights = map(np.asarray, entries.values())
        shape = author_count, columns.max(initial=0) + 1
        counts = sparse.csr_matrix((weights, (rows, columns)), shape)
        if len(frequent_columns := select_frequent_columns(counts)) > 1:
            names.append(name)
            tfidf = TfidfTransformer(sublinear_tf=True)
            blocks.append(ITEM_BLOCK_NORM * tfidf.fit_transform(counts[:, frequent_columns]))
    return names, sparse.csr_matrix(sparse.hstack(blocks, format="csr"))
