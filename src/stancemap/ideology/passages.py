"""Selection of the passages that are scored to place authors on the scale."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from stancemap.ideology.anchors import load_party_figures
from stancemap.ideology.measurement import MIN_REPEATED_AUTHORS
from stancemap.io.database import Database

MAX_SEARCHED_POSTS = 200_000
MAX_POSTS_PER_AUTHOR = 1000
MAX_TARGETS = 20
MAX_PASSAGES_PER_FOLD = 50
POSITION_COLUMNS = {
    "post_id": "str",
    "author_id": "str",
    "target": "str",
    "stance": "float64",
    "p_none": "float64",
}
"""The columns of positions.parquet, and their types."""


def write_searched_posts(db: Database, seed: int, output_path: Path) -> None:
    """Write about `MAX_SEARCHED_POSTS` rows of `posts`, from a random sample of `authors`."""
    db.sql(
        f"""
        WITH sampled_authors AS (
            SELECT author_id, posts AS author_posts FROM authors
            QUALIFY sum(least(posts, {MAX_POSTS_PER_AUTHOR})) OVER (
                ORDER BY hash(author_id || '{seed:d}'), author ROWS UNBOUNDED PRECEDING
            ) <= {MAX_SEARCHED_POSTS}
        )
        SELECT posts.* FROM posts JOIN sampled_authors USING (author_id)
        WHERE hash(post_id || '{seed:d}') % author_posts::UBIGINT < {MAX_POSTS_PER_AUTHOR}
        ORDER BY author_id, post_id
        """
    ).write_parquet(str(output_path))


def select_passages(
    db: Database, budget: int, languages: Collection[str] | None, seed: int
) -> pd.DataFrame:
    """Return up to `budget` rows of `mentions`, on the `MAX_TARGETS` targets with most authors.

    Each fold of each author contributes one passage before any contributes a second. Authors with
    passages in both folds come first, as they calibrate the model. A fold's targets take turns,
    party figures first. Reads `mentions` and `folded_posts`. Mentions in a known language outside
    `languages` (None: any) are excluded.
    """
    passages: pd.DataFrame = db.execute(
        f"""
        WITH supported AS (
            FROM mentions WHERE coalesce(list_contains($1::VARCHAR[], language), true)
        ), top_targets AS (
            SELECT target, count(DISTINCT author_id) AS author_count FROM supported GROUP BY target
            ORDER BY author_count DESC, target LIMIT {MAX_TARGETS}
        ), by_target AS (
            SELECT post_id, author_id, target, sentence, supported.language, fold, author_count,
                hash(post_id || '{seed:d}') AS post_hash, row_number() OVER (
                    PARTITION BY author_id, fold, target ORDER BY post_hash, post_id
                ) AS target_rank
            FROM supported JOIN top_targets USING (target)
            JOIN folded_posts USING (author_id, post_id)
        ), ranked AS (
            SELECT *, count(DISTINCT fold) OVER (PARTITION BY author_id) AS fold_count,
                row_number() OVER (
                    PARTITION BY author_id, fold ORDER BY
                    target_rank, list_contains($3, target) DESC, post_hash, author_count DESC,
                    target
                ) AS passage_rank
            FROM by_target
        )
        SELECT post_id, author_id, target, sentence, language, fold FROM ranked
        WHERE passage_rank <= {MAX_PASSAGES_PER_FOLD}
        ORDER BY passage_rank, fold_count DESC, hash(author_id || '{seed:d}'), author_id, fold
        LIMIT $2
        """,
        [None if languages is None else list(languages), budget, list(load_party_figures())],
    ).df()
    return passages


def has_repeated_authors(passages: pd.DataFrame) -> bool:
    """Return whether enough authors have `passages` in both folds to test for an axis."""
    fold_counts = passages.groupby("author_id")["fold"].nunique()
    return bool((fold_counts == 2).sum() >= MIN_REPEATED_AUTHORS)
