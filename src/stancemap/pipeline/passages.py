"""A study's mentions with their posts, authors and scores. These tables are private."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from stancemap.config import Config
from stancemap.errors import SettingsError
from stancemap.io.database import Database, connect_database
from stancemap.io.store import File, Store
from stancemap.labeling.labels import PASSAGE_ID_SQL
from stancemap.pipeline import samples
from stancemap.scoring.protocol import EMOTIONS
from stancemap.scoring.registry import get_languages

SCORE_COLUMNS = ["stance", "p_favor", "p_against", "p_none"]


@contextmanager
def connect_passages(store: Store, config: Config) -> Iterator[Database]:
    """Open a database of the study's mentions, without writing to the study.

    The view `passages` has a row per mention, with null scores where it was not sampled. The view
    `population` has the mentions in the languages that the scorer reads, without scores. As in the
    estimates, a post in `File.HELD_OUT` has the groups that its author's other posts imply.
    """
    tables = {
        "mentions": store.list_parquet_files(File.MENTIONS),
        "authors": store.list_parquet_files(File.AUTHORS),
        "posts": store.list_parquet_files(File.POSTS),
        "scored": store.list_parquet_files(f"{File.SCORED}/{samples.OVERALL_SAMPLE}.parquet"),
    }
    groups = "SELECT author_id, NULL::VARCHAR AS post_id, community, side FROM authors LIMIT 0"
    if held_out_files := store.list_parquet_files(File.HELD_OUT):
        tables["held_out"], groups = held_out_files, "FROM held_out"
    with connect_database(**tables) as db:
        source = "mentions"
        if "text" not in db.table("mentions").columns:  # format 1
            source = """(
                SELECT mentions.*, text, NULL::VARCHAR AS language
                FROM mentions JOIN posts USING (post_id)
            )"""
        stored_columns = db.table("scored").columns
        scores = [
            name if name in stored_columns else f"NULL::DOUBLE AS {name}"
            for name in SCORE_COLUMNS + [name for name in EMOTIONS if name in stored_columns]
        ]
        languages = get_languages(config.score)
        db.execute("SET VARIABLE languages = $1::VARCHAR[]", [languages and sorted(languages)])
        db.execute(f"""
            CREATE VIEW assigned_mentions AS
            SELECT target, text, sentence, post_id, author_id, time, kind, language,
                   if(is_held_out, groups.community, authors.community) AS community,
                   if(is_held_out, groups.side::VARCHAR, authors.side::VARCHAR) AS side
            FROM {source} LEFT JOIN authors USING (author_id)
            LEFT JOIN (SELECT *, true AS is_held_out FROM ({groups})) groups
                USING (author_id, post_id);

            CREATE VIEW population AS
            FROM assigned_mentions
            WHERE coalesce(list_contains(getvariable('languages'), language), true);

            CREATE VIEW passages AS
            SELECT {PASSAGE_ID_SQL} AS passage_id, * FROM assigned_mentions
            LEFT JOIN (SELECT post_id, target, {", ".join(scores)} FROM scored)
                USING (post_id, target)
        """)
        yield db


def read_passages(
    store: Store, config: Config, target: str | None, community: int | None, include_unscored: bool
) -> pd.DataFrame:
    """Implement `Study.get_passages`."""
    with connect_passages(store, config) as db:
        if community is not None:
            rows = db.execute("SELECT DISTINCT community FROM authors").fetchall()
            communities = sorted(value for (value,) in rows if value is not None)
            if community not in communities:
                raise SettingsError(
                    f"Unknown community {community!r}. Expected one of {communities}."
                )
        passages = db.execute(
            """
            FROM passages
            WHERE ($1 IS NULL OR target = $1) AND ($2 IS NULL OR community = $2)
                AND ($3 OR stance IS NOT NULL)
            ORDER BY target, community, author_id, time, post_id
            """,
            [
                None if target is None else _resolve_target(config, target),
                None if community is None else int(community),
                include_unscored,
            ],
        ).df()
    return passages.astype({"community": "Int64"})


def _resolve_target(config: Config, name: str) -> str:
    names = {target.name.casefold(): target.name for target in config.targets}
    if name.casefold() not in names:
        examples = ", ".join(list(names.values())[:5])
        raise SettingsError(
            f"Unknown target {name!r}. Expected one of the study's: {examples}, ..."
        )
    return names[name.casefold()]
