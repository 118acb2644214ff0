"""The bounded sample of posts on which discovery runs."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from stancemap.io.database import connect_database

MAX_POSTS = 40_000
MAX_CHARACTERS = 600
# Uniform pre-sampling bounds the window function's input on a large corpus.
_MAX_PRESAMPLED_POSTS = 400_000


def sample_posts(post_files: Sequence[Path], scratch_directory: Path | None = None) -> pd.DataFrame:
    """Return up to `MAX_POSTS` posts with distinct texts, truncated to `MAX_CHARACTERS`.

    Posts are taken round-robin over authors, so that prolific accounts do not set the topics.
    A reposted or copied text counts once.
    """
    with connect_database(scratch_directory, posts=post_files) as database:
        return database.execute(
            """
            WITH presampled AS (
                SELECT post_id, author_id, time, kind, left(text, $characters) AS text, language,
                    hash(post_id) AS sort_key, kind = 'repost' AS is_repost
                FROM posts
                WHERE text <> ''
                    AND hash(post_id) % (SELECT count(*) FROM posts) < $presampled_posts),
            deduplicated AS (
                SELECT * FROM presampled
                QUALIFY row_number() OVER (
                    PARTITION BY text ORDER BY is_repost, sort_key, author_id) = 1)
            SELECT * EXCLUDE (sort_key, is_repost) FROM deduplicated
            ORDER BY is_repost,
                row_number() OVER (PARTITION BY author_id ORDER BY is_repost, sort_key, text),
                sort_key, text
            LIMIT $posts
            """,
            {
                "characters": MAX_CHARACTERS,
                "presampled_posts": _MAX_PRESAMPLED_POSTS,
                "posts": MAX_POSTS,
            },
        ).df()


def find_member_names(
    post_files: Sequence[Path],
    keys: Collection[str],
    titles: Collection[str],
    scratch_directory: Path | None = None,
) -> dict[str, bool]:
    """Map those of `keys` that occur in an author's account name to whether they are all of it.

    Account names are compared folded, without punctuation, server and a leading entry of
    `titles`: `@Real_Jane_Doe@example.org` is the key `janedoe`. Its parts are its words, and its
    letters without digits: `JaneDoe84` has the parts `jane`, `doe` and `janedoe`.
    """
    prefixes = sorted({"real", "the", *filter(str.isalpha, titles)}, key=len, reverse=True)
    key_table = pd.DataFrame({"key": sorted(keys)}, dtype="str")
    with connect_database(scratch_directory, posts=post_files, keys=key_table) as database:
        rows = database.execute(
            r"""
            WITH accounts AS (
                SELECT DISTINCT unnest([author_id, handle]) AS name FROM posts),
            folded AS (
                SELECT strip_accents(spelling) AS name,
                    regexp_replace(lower(strip_accents(spelling)), '[^\pL\pN]', '', 'g') AS joined
                FROM accounts, unnest([
                    split_part(ltrim(name, '@'), '@', 1), split_part(name, '.', 1)]) t(spelling)),
            variants AS (
                SELECT true AS is_whole, unnest([
                    joined, regexp_replace(joined, $prefix, ''), regexp_replace(joined, $suffix, '')
                ]) AS variant FROM folded
                UNION ALL
                SELECT false, lower(unnest(list_append(
                    regexp_extract_all(name, '\pL\p{Ll}+'), regexp_replace(joined, '\pN', '', 'g')
                ))) FROM folded)
            SELECT key, bool_or(is_whole) FROM keys JOIN variants ON strip_accents(key) = variant
            GROUP BY key
            """,
            {"prefix": f"^(?:{'|'.join(prefixes)})", "suffix": "(?:official|mdb|mp)$"},
        ).fetchall()
    return dict(rows)
