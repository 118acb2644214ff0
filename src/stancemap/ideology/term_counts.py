"""Word counts per author and fold, in a bounded sample of each author's posts."""

import string
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from stancemap.ideology.folds import create_folded_posts_view
from stancemap.io.database import Database

SAMPLED_POSTS = 400_000
POSTS_PER_AUTHOR_RANGE = (30, 300)
BATCH_POSTS = 150_000
MAX_VOCABULARY_SIZE = 30_000
MIN_DOCUMENT_FREQUENCY = 3
PUNCTUATION = "".join(set(string.punctuation) - set("@#")) + "“”‘’«»„…–—¿¡•·"

RowIndices = NDArray[np.int64]


@dataclass(frozen=True)
class TermCounts:
    """An (authors, words) count matrix for each fold, and the word of each column."""

    fold_counts: tuple[sparse.csr_matrix, sparse.csr_matrix]
    words: pa.Array

    @property
    def counts(self) -> sparse.csr_matrix:
        """The counts in both folds."""
        return self.fold_counts[0] + self.fold_counts[1]

    def select_frequent_words(self) -> TermCounts:
        """Keep the columns that `select_frequent_columns` returns."""
        columns = select_frequent_columns(self.counts)
        first, second = (counts[:, columns] for counts in self.fold_counts)
        return TermCounts((first, second), self.words.take(columns))


def select_frequent_columns(counts: sparse.csr_matrix) -> RowIndices:
    """Return up to `MAX_VOCABULARY_SIZE` columns with `MIN_DOCUMENT_FREQUENCY` non-zero rows."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.argsort(-frequencies, kind="stable")[:MAX_VOCABULARY_SIZE]
    return np.sort(columns[frequencies[columns] >= MIN_DOCUMENT_FREQUENCY])


def create_sample_table(db: Database, seed: int) -> None:
    """Create `folded_posts`, and the table `sample` with a bounded number of posts per author.

    The text of a repost is extended with the handle of its source.
    """
    create_folded_posts_view(db)
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE sample AS
        SELECT author, fold, language, kind <> 'repost' AS is_original,
            if(is_original, text, concat(text, ' @', coalesce(source_handle, source_author_id)))
            AS text
        FROM folded_posts WHERE hash(post_id || author_id || '{seed:d}') % author_posts::UBIGINT
            < {_get_posts_per_author(db)}
        """
    )


def count_sampled_posts(db: Database) -> RowIndices:
    """Return the expected number of rows of `sample` for each author."""
    post_counts = db.sql("SELECT posts FROM authors ORDER BY author").fetchnumpy()["posts"]
    return np.minimum(np.asarray(post_counts, np.int64), _get_posts_per_author(db))


def iterate_author_batches(db: Database) -> Iterator[RowIndices]:
    """Yield all author indices in batches of about `BATCH_POSTS` sampled posts."""
    batch_indices = count_sampled_posts(db).cumsum() // BATCH_POSTS
    for batch_index in np.unique(batch_indices):
        yield np.flatnonzero(batch_indices == batch_index)


def count_words(
    db: Database,
    authors: RowIndices,
    words: pa.Array | None = None,
    *,
    skip_reposts: bool = False,
    table: str = "sample",
) -> TermCounts:
    """Count `words` (by default all words, sorted) in `table`, with a row per `authors` item."""
    db.register("selected", pa.table({"author": authors, "row": np.arange(len(authors))}))
    posts = db.sql(
        f"""
        SELECT (2 * row + fold)::INTEGER AS fold_row, text FROM {table} JOIN selected USING (author)
        WHERE text IS NOT NULL {"AND is_original" if skip_reposts else ""} ORDER BY fold_row
        """
    ).to_arrow_table()
    # Normalizing the distinct tokens is much faster than normalizing every text.
    split = pc.ascii_split_whitespace(posts["text"].cast(pa.large_string()).combine_chunks())
    tokens = split.flatten().dictionary_encode()
    normalized = pc.utf8_trim(pc.utf8_lower(tokens.dictionary), PUNCTUATION)
    normalized = pc.replace_substring_regex(normalized, "['’]s$", "")
    if words is None:
        words = normalized.unique().sort()
        words = words.filter(pc.greater(pc.utf8_length(words), 1))
    # Unknown words are counted in an extra column, which is dropped.
    column_by_token = pc.index_in(normalized, words).fill_null(len(words)).to_numpy()
    columns = column_by_token[tokens.indices.to_numpy()]
    rows = np.repeat(posts["fold_row"].to_numpy(), split.value_lengths().to_numpy())
    # In CSC format the row indices are already sorted.
    counts = sparse.csc_matrix(
        (np.ones(len(rows), dtype=np.float32), (rows, columns)),
        shape=(2 * len(authors), len(words) + 1),
    )[:, :-1].tocsr()
    return TermCounts((counts[::2], counts[1::2]), words)


def _get_posts_per_author(db: Database) -> int:
    return int(np.clip(SAMPLED_POSTS // max(len(db.table("authors")), 1), *POSTS_PER_AUTHOR_RANGE))
