"""The split of each author's posts into two folds.

Evidence from one fold is independent of the noise in the other. The split is used to measure
reliability, and to keep a post from being evidence about a group that it selected.
"""

import numpy as np
from numpy.typing import NDArray

from stancemap.io.database import Database

FloatArray = NDArray[np.float64]
"""Per-author arrays have shape (authors, 3): from fold 0, from fold 1 and from all posts."""

ALL_POSTS = 2
"""The column of a per-author array that is computed from both folds."""


def create_folded_posts_view(db: Database) -> None:
    """Create the view `folded_posts`: `posts` with `author`, `author_posts` and `fold` (0 or 1).

    The fold depends on the end of the text, so that copies of a text share a fold.
    """
    db.execute(
        """
        CREATE OR REPLACE TEMP VIEW hashed_posts AS
        SELECT *, hash(coalesce(nullif(right(text, 60), ''), post_id)) AS text_hash FROM posts;
        CREATE OR REPLACE TEMP TABLE fold_thresholds AS
        SELECT author_id, author, posts AS author_posts, threshold FROM authors JOIN (
            SELECT author_id, quantile_disc(text_hash, 0.5) AS threshold
            FROM hashed_posts GROUP BY ALL
        ) USING (author_id);
        CREATE OR REPLACE TEMP VIEW folded_posts AS
        SELECT *, (text_hash > threshold)::TINYINT AS fold
        FROM hashed_posts JOIN fold_thresholds USING (author_id)
        """
    )


def append_fold_total(values: FloatArray) -> FloatArray:
    """Extend `values` of shape (authors, 2, ...) with their sum as the `ALL_POSTS` column."""
    return np.concatenate([values, values.sum(axis=1, keepdims=True)], axis=1)
