"""Selection of training texts, reading no more posts than the token budget requires."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from stancemap.config.train import Train
from stancemap.generative.mixing import RowIndices
from stancemap.generative.prompts import format_condition_prefix
from stancemap.io import database as sql

SHORT_POST_TOKENS = 8
CHARACTERS_PER_TOKEN = 4.3
MAX_SENTENCE_CHARACTERS = 300
SENTENCE_END = r"(\p{Ll}{4}\.|[!?])\s+"
"""A full stop after fewer letters may end an abbreviation."""
GENERAL_SHARE = 0.15
"""Share of the shared corpus that mentions no target, for generalization to new targets."""
OVERSAMPLING_FACTOR = 4
"""Ratio of sampled to required posts, which compensates for duplicates and small pools."""
UNLIMITED = 2**50


def compute_pool_sizes(authors: sql.Table) -> pd.DataFrame:
    """Return the post count (`posts`) of each `community` and `side`."""
    with sql.connect_database(authors=authors) as db:
        sizes: pd.DataFrame = db.sql("""
            SELECT community::BIGINT AS community, side::VARCHAR AS side,
                   sum(posts)::BIGINT AS posts
            FROM authors WHERE community IS NOT NULL
            GROUP BY ALL HAVING sum(posts) > 0 ORDER BY 1, 2
        """).df()
    return sizes


def compute_post_limit(token_budget: int) -> int:
    """Return a post count that covers `token_budget`. In both, 0 means unlimited."""
    return -(-token_budget // SHORT_POST_TOKENS)


def write_pools(
    posts: sql.Table,
    authors: sql.Table,
    output_path: Path,
    limit: int,
    held_out_share: float,
    seed: int,
) -> pd.DataFrame:
    """Write up to `limit` random posts per pool, and return the pool index for `CorpusMixer`.

    The held-out split hashes the text and precedes mixing, because reposts duplicate texts.
    """
    with sql.connect_database(output_path.parent, posts=posts, authors=authors) as db:
        _define_macros(db, held_out_share, seed)
        db.execute("""
            CREATE VIEW usable AS
            SELECT post_id, community::BIGINT AS community, side::VARCHAR AS side, text,
                   is_held_out(text) AS held_out
            FROM posts JOIN authors USING (author_id)
            WHERE community IS NOT NULL AND trim(text) != ''
        """)
        _create_sample_view(db, limit or UNLIMITED)
        db.sql("""
            SELECT row_number() OVER (ORDER BY held_out, community, side, sample_rank) - 1 AS row,
                   community, side, held_out, posts, text
            FROM sampled ORDER BY row
        """).to_parquet(str(output_path), compression="zstd")
    with sql.connect_database(texts=[output_path]) as db:
        pools: pd.DataFrame = db.sql("""
            SELECT community, side, min(posts) AS posts, min(row) AS first, count(*) AS rows
            FROM texts WHERE NOT held_out GROUP BY ALL ORDER BY first
        """).df()
    return pools


def write_shared_corpus(
    posts: sql.Table,
    authors: sql.Table,
    mentions: sql.Table,
    output_path: Path,
    train: Train,
    seed: int,
) -> pd.DataFrame:
    """Write the corpus of `shared`; return each `side`'s `first` row, `rows` and `characters`.

    A passage is cut to the sentence with the target's name, if it has one, so that more mentions
    fit the budget. Every prompt starts with that name and few sentences do, so it is prepended.

    Sentences are selected round-robin over targets, over pools within a target and over authors
    within a pool, so that none dominates. They are deduplicated per author only, because the
    number of authors who repeat a sentence is evidence of the pool's stance.
    """
    character_budget = train.tokens * CHARACTERS_PER_TOKEN or UNLIMITED
    candidate_limit = OVERSAMPLING_FACTOR * compute_post_limit(train.tokens) or UNLIMITED
    with sql.connect_database(
        output_path.parent, posts=posts, authors=authors, mentions=mentions
    ) as db:
        _define_macros(db, train.held_out, seed)
        db.execute(f"""
            CREATE VIEW pool_mentions AS
            SELECT post_id, author_id, target, community, side,
                   prepend_target(select_sentence(sentence, target), target) AS sentence,
                   hash(target, community, side) AS cell
            FROM mentions JOIN authors USING (author_id) WHERE community IS NOT NULL;

            CREATE TABLE cells AS
            SELECT cell, {candidate_limit} / count(*) OVER () + 200 AS quota,
                   count(*) AS mention_count
            FROM pool_mentions GROUP BY cell;

            CREATE TABLE selected AS
            WITH distinct_sentences AS (
                SELECT post_id, author_id, target, community, side, sentence,
                       seeded_hash(post_id) AS post_hash
                FROM pool_mentions JOIN cells USING (cell)
                WHERE post_hash / pow(2, 64) * mention_count <= quota
                QUALIFY row_number() OVER (
                    PARTITION BY target, author_id, sentence ORDER BY post_hash) = 1
            ), by_author AS (
                SELECT *, row_number() OVER (
                    PARTITION BY target, author_id ORDER BY post_hash) AS round_robin_rank
                FROM distinct_sentences
            ), by_pool AS (
                SELECT * REPLACE (row_number() OVER (
                    PARTITION BY target, community, side
                    ORDER BY round_robin_rank, post_hash) AS round_robin_rank)
                FROM by_author
            ), by_target AS (
                SELECT * REPLACE (row_number() OVER (
                    PARTITION BY target
                    ORDER BY round_robin_rank, post_hash) AS round_robin_rank)
                FROM by_pool
            )
            SELECT post_id, community, side, sentence, length(sentence) AS size FROM by_target
            QUALIFY sum(size) OVER (ORDER BY round_robin_rank, target) - size
                < {character_budget * (1 - GENERAL_SHARE)};

            CREATE VIEW usable AS
            SELECT post_id, community, side, left(text, {MAX_SENTENCE_CHARACTERS}) AS text,
                   false AS held_out
            FROM posts JOIN authors USING (author_id) ANTI JOIN mentions USING (post_id)
            WHERE community IS NOT NULL AND trim(text) != ''
        """)
        [(mention_characters,)] = db.sql("SELECT coalesce(sum(size), 0) FROM selected").fetchall()
        general_characters = (
            mention_characters * GENERAL_SHARE / (1 - GENERAL_SHARE)
            if mention_characters
            else character_budget
        )
        pools = compute_pool_sizes(authors)
        pool_tokens = OVERSAMPLING_FACTOR * general_characters / CHARACTERS_PER_TOKEN / len(pools)
        _create_sample_view(db, compute_post_limit(int(pool_tokens) + 1))
        pairs = zip(pools["community"], pools["side"], strict=True)
        db.register(
            "pools", pools.assign(prefix=[format_condition_prefix(*pair) for pair in pairs])
        )
        db.sql(f"""
            WITH texts AS (
                SELECT post_id, community, side, sentence AS text FROM selected
                UNION
                SELECT post_id, community, side, text FROM sampled
                QUALIFY sum(length(text)) OVER (ORDER BY sample_rank, seeded_hash(post_id))
                    <= {general_characters}
            ), prefixed AS (
                SELECT is_held_out(text) AS held_out, texts.community,
                       texts.side::VARCHAR AS side, prefix || ' ' || text AS text
                FROM texts JOIN pools
                ON texts.community = pools.community AND texts.side IS NOT DISTINCT FROM pools.side
            )
            SELECT row_number() OVER (ORDER BY held_out, side, seeded_hash(text), text) - 1 AS row,
                   *
            FROM prefixed ORDER BY row
        """).to_parquet(str(output_path), compression="zstd")
    with sql.connect_database(texts=[output_path]) as db:
        sides: pd.DataFrame = db.sql("""
            SELECT side, min(row) AS first, count(*) AS rows, sum(length(text)) AS characters
            FROM texts WHERE NOT held_out GROUP BY ALL ORDER BY first
        """).df()
    return sides


def read_rows(corpus_path: Path, rows: RowIndices) -> Iterator[list[str]]:
    """Yield batches of the texts at `rows`, in file order and including duplicate indices."""
    with sql.connect_database(
        texts=[corpus_path], requested_rows=pd.DataFrame({"row": np.sort(rows)})
    ) as db:
        cursor = db.execute("SELECT text FROM requested_rows JOIN texts USING (row) ORDER BY row")
        while batch := cursor.fetchmany(10_000):
            yield [text for (text,) in batch]


def read_communities(corpus_path: Path, rows: RowIndices) -> RowIndices:
    """Return the community of each text that `read_rows` yields."""
    communities = pd.read_parquet(corpus_path, columns=["community"])["community"]
    return communities.to_numpy(np.int64)[np.sort(rows)]


def sample_held_out_rows(
    corpus_path: Path, column: Literal["community", "side"], value: object, limit: int
) -> RowIndices:
    """Return up to `limit` random held-out row indices whose `column` equals `value`."""
    with sql.connect_database(texts=[corpus_path]) as db:
        cursor = db.execute(
            f"SELECT row FROM texts WHERE held_out AND {column} IS NOT DISTINCT FROM ? "
            "ORDER BY hash(row), row LIMIT ?",
            [value, limit or UNLIMITED],
        )
        return np.asarray(cursor.fetchnumpy()["row"], dtype=np.int64)


def _define_macros(db: sql.Database, held_out_share: float, seed: int) -> None:
    db.execute(f"""
        CREATE MACRO seeded_hash(key) AS hash(key || ' {seed:d}');
        CREATE MACRO is_held_out(text) AS
            hash(lower(replace(replace(text, chr(10), ''), ' ', '')) || '/{seed:d}') % 10000
            < {held_out_share * 10000};
        CREATE MACRO find_sentence(passage, words) AS list_filter(
            string_split(regexp_replace(passage, '{SENTENCE_END}', '\\1\n', 'g'), '\n'),
            lambda part: contains(lower(part), lower(words))
        )[1];
        CREATE MACRO select_sentence(passage, target) AS coalesce(
            find_sentence(passage, regexp_replace(target, '^the ', '')),
            find_sentence(passage, regexp_extract(target, '\\S+$')),
            passage
        );
        CREATE MACRO prepend_target(sentence, target) AS if(
            starts_with(lower(sentence), lower(target)),
            sentence,
            upper(target[1]) || target[2:] || '? ' || sentence
        );
    """)


def _create_sample_view(db: sql.Database, limit: int) -> None:
    """Create the view `sampled`: up to `limit` rows per pool of `usable`, in seeded order."""
    # The WHERE clause is a streaming prefilter that bounds the input of the window sort.
    db.execute(f"""
        CREATE TABLE sizes AS
        SELECT community, side, held_out, count(*) AS posts FROM usable GROUP BY ALL;

        CREATE VIEW sampled AS
        SELECT u.*, posts, row_number() OVER (
            PARTITION BY u.community, u.side, u.held_out
            ORDER BY seeded_hash(post_id), post_id
        ) AS sample_rank
        FROM usable u JOIN sizes s ON u.community = s.community AND u.held_out = s.held_out
            AND u.side IS NOT DISTINCT FROM s.side
        WHERE seeded_hash(post_id) / pow(2, 64) * posts <= {1.2 * limit + 200}
        QUALIFY sample_rank <= {limit}
    """)
