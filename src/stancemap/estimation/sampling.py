"""Stratified sampling of the mentions to score.

A cell is a target and a community, and in a period sample also a period. Each cell with at least
`MIN_AUTHORS` authors is a stratum. The other mentions of a target, including those of authors
without a community, form one remainder stratum, which only the corpus-wide estimates use.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.estimate import compute_default_budget
from stancemap.io.database import Database, Table, connect_database

MAX_MENTIONS_PER_STRATUM = 2000
"""Sample size beyond which the sampling error is negligible beside the scorer's error."""
MIN_DEFAULT_STRATUM_SIZE = 20
"""Mentions that the default budget guarantees to each stratum; half as many in a period sample."""
NO_PERIOD = ""
"""The `period` of an all-time sample, and of the pooled remainder in a period sample's counts."""
_NO_HELD_OUT_POSTS = pd.DataFrame(
    columns=["author_id", "post_id", "fold", "community", "side"], dtype="str"
).astype({"fold": "int8", "community": "int32"})
_EXCLUDED_COLUMNS = ["target", "community", "language", "mentions", "mentioning_authors"]


@dataclass(frozen=True)
class Sample:
    """Sampled mentions and the counts of the population that they were drawn from."""

    mentions: pd.DataFrame
    """The mention table's columns, and community, side, period and author_mentions."""
    population_counts: pd.DataFrame
    """target, period, community, side, mentions, mentioning_authors."""
    excluded_counts: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=_EXCLUDED_COLUMNS)
    )
    """Counts of the mentions in unsupported languages, by target, community and language."""

    def drop_targets(self, targets: Collection[str]) -> Sample:
        """Return the sample without the rows of `targets`."""
        tables = (self.mentions, self.population_counts, self.excluded_counts)
        return Sample(*(table[~table["target"].isin(targets)] for table in tables))


def concatenate_samples(first: Sample, second: Sample) -> Sample:
    """Return the union of two samples of different targets."""
    return Sample(
        pd.concat([first.mentions, second.mentions], ignore_index=True),
        pd.concat([first.population_counts, second.population_counts], ignore_index=True),
        pd.concat([first.excluded_counts, second.excluded_counts], ignore_index=True),
    )


def draw_sample(
    mentions: Table,
    authors: Table,
    *,
    budget: int | None,
    seed: int,
    by: Literal["week", "month"] | None = None,
    languages: Collection[str] | None = None,
    held_out: Table = (),
    max_stratum_size: int = MAX_MENTIONS_PER_STRATUM,
    scratch_directory: Path | None = None,
) -> Sample:
    """Draw mentions with at most `budget` distinct (target, sentence) pairs.

    Within a stratum, each author contributes one random mention before any contributes a second.
    Strata first receive `MIN_AUTHORS` mentions each, then one more in round-robin order.

    `budget=None` scales with the number of passages and of strata. Mentions whose `language` is
    known and not in `languages` are excluded and counted; `languages=None` excludes nothing.

    For the authors in `held_out` (see `communities.held_out`), one fold per target is sampled,
    with the community and side that the author's other fold implies.
    """
    with connect_database(
        scratch_directory,
        mentions=mentions,
        authors=authors,
        held_out=held_out if len(held_out) else _NO_HELD_OUT_POSTS,
    ) as database:
        _create_population(database, by, languages)
        _rank_mentions(database, seed, max_stratum_size, include_remainder=by is None)
        if budget is None:
            budget = _compute_budget(database, MIN_DEFAULT_STRATUM_SIZE // (2 if by else 1))
        return Sample(
            _select_mentions(database, budget),
            _count_population(database, pool_remainder=by is not None),
            database.execute("""
                SELECT target, community, language_code AS language, count(*) AS mentions,
                       count(DISTINCT author_id) AS mentioning_authors
                FROM assigned_mentions WHERE NOT is_supported GROUP BY ALL ORDER BY ALL
            """).df(),
        )


def _create_population(
    database: Database, by: str | None, languages: Collection[str] | None
) -> None:
    """Create the view `population`: the supported mentions, each with its `stratum`."""
    period = f"strftime(date_trunc('{by}', time), '%Y-%m-%d')" if by else "NULL"
    language = "language" if "language" in database.table("mentions").columns else "NULL"
    database.execute(
        "SET VARIABLE languages = $1::VARCHAR[]", [None if languages is None else list(languages)]
    )
    database.execute(f"""
        CREATE VIEW dated_mentions AS
        SELECT mentions.*, coalesce({period}, '{NO_PERIOD}') AS period,
               {language}::VARCHAR AS language_code,
               coalesce(list_contains(getvariable('languages'), language_code), true)
                   AS is_supported
        FROM mentions;

        CREATE TEMP TABLE sampled_folds AS
        SELECT author_id, target, period, fold AS sampled_fold, community, side
        FROM dated_mentions JOIN held_out USING (author_id, post_id) WHERE is_supported
        QUALIFY row_number() OVER (
            PARTITION BY author_id, target, period ORDER BY hash(target, post_id), post_id
        ) = 1;

        CREATE VIEW assigned_mentions AS
        SELECT dated_mentions.*, fold IS NOT DISTINCT FROM sampled_fold AS is_eligible,
               if(sampled_fold IS NULL, authors.community, sampled_folds.community) AS community,
               if(sampled_fold IS NULL, authors.side::VARCHAR, sampled_folds.side) AS side
        FROM dated_mentions LEFT JOIN authors USING (author_id)
        LEFT JOIN sampled_folds USING (author_id, target, period)
        LEFT JOIN held_out USING (author_id, post_id);

        CREATE TEMP TABLE strata AS
        SELECT target, period, community, community AS stratum FROM assigned_mentions
        WHERE is_supported AND community IS NOT NULL AND (period = '{NO_PERIOD}') = {by is None}
        GROUP BY ALL HAVING count(DISTINCT author_id) >= {MIN_AUTHORS};

        CREATE VIEW population AS
        SELECT * EXCLUDE (language_code, is_supported)
        FROM assigned_mentions LEFT JOIN strata USING (target, period, community)
        WHERE is_supported
    """)


def _rank_mentions(
    database: Database, seed: int, max_stratum_size: int, include_remainder: bool
) -> None:
    """Create the table `ranked`, whose `position` is the order in which mentions are drawn."""
    database.execute(f"""
        CREATE MACRO seeded_hash(target, key) AS
            md5_number_lower(concat_ws(chr(31), {seed:d}, target, key));

        CREATE TEMP TABLE ranked AS
        WITH by_author AS (
            SELECT target, period, stratum, author_id, post_id, hash(sentence) AS sentence_hash,
                   row_number() OVER (author ORDER BY seeded_hash(target, post_id)) AS author_rank,
                   count(*) OVER author AS author_mentions
            FROM population WHERE is_eligible AND (stratum IS NOT NULL OR {include_remainder})
            WINDOW author AS (PARTITION BY target, period, stratum, author_id)
        ), by_stratum AS (
            SELECT *, count(*) FILTER (author_rank = 1) OVER cell AS stratum_size,
                   row_number() OVER (cell ORDER BY author_rank, seeded_hash(target, author_id))
                       AS stratum_rank
            FROM by_author WINDOW cell AS (PARTITION BY target, period, stratum)
            QUALIFY stratum_rank <= {max_stratum_size:d}
        ), by_target AS (
            SELECT *, dense_rank() OVER (
                PARTITION BY target ORDER BY stratum IS NULL, stratum_size DESC, period, stratum
            ) AS size_rank
            FROM by_stratum
        )
        SELECT target, post_id, sentence_hash, author_mentions, stratum_rank, row_number() OVER (
            ORDER BY greatest(stratum_rank, {MIN_AUTHORS}), size_rank, target, stratum_rank
        ) AS position
        FROM by_target
    """)


def _compute_budget(database: Database, min_stratum_size: int) -> int:
    [(passage_count, guaranteed_count)] = database.execute(
        """
        SELECT count(DISTINCT (target, sentence_hash)),
               count(DISTINCT (target, sentence_hash)) FILTER (stratum_rank <= $1)
        FROM ranked
        """,
        [min_stratum_size],
    ).fetchall()
    return math.ceil(max(compute_default_budget(passage_count), guaranteed_count))


def _select_mentions(database: Database, budget: int) -> pd.DataFrame:
    return database.execute(
        """
        WITH passages AS (
            SELECT min(position) AS position FROM ranked GROUP BY target, sentence_hash
        ), first_over_budget AS (
            SELECT position FROM passages ORDER BY position LIMIT 1 OFFSET $1
        ), selected AS (
            SELECT * FROM ranked WHERE position < ALL (FROM first_over_budget)
        )
        SELECT population.* EXCLUDE (stratum, is_eligible), author_mentions
        FROM population JOIN selected USING (target, post_id)
        ORDER BY target, period, community, author_id, post_id
        """,
        [budget],
    ).df()


def _count_population(database: Database, pool_remainder: bool) -> pd.DataFrame:
    return database.execute(f"""
        SELECT target, if({pool_remainder} AND stratum IS NULL, '{NO_PERIOD}', period) AS period,
               community, side, count(*) AS mentions,
               count(DISTINCT author_id) AS mentioning_authors
        FROM population GROUP BY ALL ORDER BY ALL
    """).df()
