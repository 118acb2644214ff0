"""The cleaning that all formats share: ids, times, kinds, URLs and text, one batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stancemap.ingest import codes
from stancemap.ingest.formats.default_headings import DEFAULT_HEADINGS
from stancemap.ingest.text import convert_markdown, normalize_accents, normalize_text
from stancemap.ingest.times import ParsedTimes, TimeOptions, parse_times
from stancemap.io.database import Database

_TEXT, _TIME = pa.string(), pa.timestamp("us", "UTC")
SCHEMA = pa.schema(
    {
        "post_id": _TEXT,
        "author_id": _TEXT,
        "time": _TIME,
        "kind": _TEXT,
        "text": _TEXT,
        "urls": pa.list_(_TEXT),
        "source_post_id": _TEXT,
        "source_author_id": _TEXT,
        "handle": _TEXT,
        "source_handle": _TEXT,
        "language": _TEXT,
        "followers": pa.int64(),
        "country": _TEXT,
        "location": _TEXT,
        "seen": _TIME,
        "forum": _TEXT,
        "incomplete": pa.bool_(),
        "all_languages": _TEXT,
        "local_id": _TEXT,
        "edited": _TIME,
    }
)
"""A table of posts. `incomplete` marks a truncated text, or a repost without one. `all_languages`
is set for a post with several. `local_id` is a second id by which replies may refer to the post."""

RETRACTION_SCHEMA = pa.schema({"post_id": _TEXT, "reason": _TEXT, "seen": _TIME})
"""Posts that a later record deletes or replaces."""

ROUNDED_ID, ROUNDED_AUTHOR = "rounded_id", "rounded_author"

_STRING_FIELDS = [
    *(name for name in DEFAULT_HEADINGS if name not in ("day", "zone", "full_text", "repost_time")),
    *("repost_title", "quote_author_id", "quote_handle"),
    *("url_cell", "local_id", "id_scope", "drop_reason"),
]
_FIELD_TYPES = (
    dict.fromkeys(_STRING_FIELDS, "VARCHAR")
    | dict.fromkeys(["is_full_text", "is_reddit", "is_comment_text"], "BOOLEAN")
    | {"urls": "VARCHAR[]", "time": "TIMESTAMP"}
)
_OPTIONAL_STEPS = {
    "apply_reposters": {"reposter_id", "reposter_handle"},
    "apply_id_scopes": {"id_scope"},
    "apply_threads": {"title", "selftext", "link", "is_reddit", "is_comment_text"},
}
"""Macros of clean.sql, each applied only to a batch that has one of its fields."""
_MARKDOWN_FIELDS = ("text", "selftext", "repost_text")


@dataclass(frozen=True)
class CleanedBatch:
    """The posts that remain of a batch, and counts for the statistics of its files."""

    posts: pa.Table
    retractions: pa.Table
    dropped: list[tuple[int, str, int]]
    """File index, reason and count."""
    defects: list[tuple[int, str, int, str]]
    """File index, defect, count and an example."""


def load_sql(db: Database, *names: str) -> None:
    """Execute SQL files of this package."""
    for name in names:
        db.execute(files("stancemap.ingest").joinpath(f"{name}.sql").read_text(encoding="utf-8"))


def define_macros(db: Database) -> None:
    """Define the macros that reading and cleaning use."""
    load_sql(db, "macros", "times", "clean")


def clean_batch(db: Database, raw: pa.Table, time_options: TimeOptions) -> CleanedBatch:
    """Clean raw posts, whose `file` column is the index of their file. Threads may share `db`."""
    times = parse_times(db, raw, time_options)
    defects = list(_count_time_defects(raw, times))
    fields = _normalize_fields(raw) | {"time": pa.array(times.utc, from_pandas=True)}
    with db.cursor() as cursor:
        cursor.execute("SET TimeZone = 'UTC'")
        cursor.register("raw", pa.table(fields))
        table = cursor.sql(_build_query(fields)).to_arrow_table()
    defects += [
        (file, defect, count, example)
        for defect in (ROUNDED_AUTHOR, ROUNDED_ID)
        for file, count, example in _aggregate_non_null(table, defect, ["file"], ["count", "min"])
    ]
    dropped = _aggregate_non_null(table, "dropped", ["file", "dropped"], ["count"])
    posts = table.select(SCHEMA.names)
    posts = posts.filter(table["dropped"].is_null()) if dropped else posts
    posts = posts.set_column(
        SCHEMA.names.index("text"), "text", pc.utf8_trim_whitespace(posts["text"])
    )
    return CleanedBatch(posts.cast(SCHEMA), _collect_retractions(table), dropped, defects)


def _normalize_fields(raw: pa.Table) -> dict[str, pa.Array]:
    """Return the fields that have a value, with text and codes normalized."""
    fields = {
        name: raw[name]
        for name in raw.column_names
        if name in ("file", "text") or (name in _FIELD_TYPES and raw[name].null_count < len(raw))
    }
    fields.setdefault("text", pa.chunked_array([pa.nulls(len(raw), _TEXT)]))
    for name in fields.keys() & {*_MARKDOWN_FIELDS, "title", "repost_title"}:
        fields[name] = normalize_text(fields[name])
        if "is_reddit" in fields and name in _MARKDOWN_FIELDS:
            is_reddit = fields["is_reddit"].fill_null(False).combine_chunks()
            fields[name] = convert_markdown(fields[name], is_reddit)
    normalizers = {
        "language": codes.normalize_languages,
        "country": codes.normalize_country,
        "forum": normalize_accents,
    }
    for name in fields.keys() & normalizers:
        fields[name] = codes.map_values(fields[name], normalizers[name])
    return fields


def _build_query(fields: dict[str, pa.Array]) -> str:
    """Build the query for a batch. An absent field is a constant, which costs nothing per row."""
    expressions = {name: f"NULL::{sql_type}" for name, sql_type in _FIELD_TYPES.items()}
    for name in expressions.keys() & fields:
        is_cell = _FIELD_TYPES[name] == "VARCHAR" and name not in ("text", "language")
        expression = f"nullif_missing({name})" if is_cell else name
        if name.endswith("_id") and _is_zero_filled(fields[name]):
            expression = f"if(strlen({name}) > 16, {name} || '.0', {expression})"
        elif name.endswith("_id") and name.startswith(("repost_", "quote_", "reply_")):
            expression = f"if({name} IN ('0', '0.0', '-1'), NULL, {expression})"
        expressions[name] = expression
    selected = ", ".join(f"{expression} AS {name}" for name, expression in expressions.items())
    steps = [
        f"SELECT file, {selected} FROM raw",
        "SELECT * REPLACE (parse_kind(kind) AS kind) FROM step0",
    ]
    for macro, names in _OPTIONAL_STEPS.items():
        if names & fields.keys():
            steps.append(f"FROM {macro}('step{len(steps) - 1}')")
    definitions = ", ".join(f"step{index} AS ({step})" for index, step in enumerate(steps))
    return f"WITH {definitions} FROM clean_posts('step{len(steps) - 1}')"


def _count_time_defects(raw: pa.Table, times: ParsedTimes) -> Iterator[tuple[int, str, int, str]]:
    for defect, mask in times.defects.items():
        if len(rows := np.flatnonzero(mask)):
            indexes = raw["file"].take(rows).to_numpy()
            groups = np.unique(indexes, return_index=True, return_counts=True)
            for file, first, count in zip(*groups, strict=True):
                example = raw["time"][rows[first]] if "time" in raw.column_names else ""
                yield int(file), defect, int(count), str(example)


def _collect_retractions(table: pa.Table) -> pa.Table:
    deletions = table.select(["deleted_id", "seen"]).filter(table["deleted_id"].is_valid())
    superseded = pc.list_flatten(table["superseded_ids"])
    groups = [
        (deletions["deleted_id"], "deleted", deletions["seen"]),
        (superseded, "duplicate", pa.nulls(len(superseded), _TIME)),
    ]
    return pa.concat_tables(
        pa.table([ids, pa.repeat(reason, len(ids)), seen], RETRACTION_SCHEMA.names).cast(
            RETRACTION_SCHEMA
        )
        for ids, reason, seen in groups
    )


def _aggregate_non_null(
    table: pa.Table, column: str, keys: list[str], aggregations: list[str]
) -> list[Any]:
    if table[column].null_count == len(table):
        return []
    non_null = table.select(sorted({column, *keys})).drop_null()
    groups = non_null.group_by(keys, use_threads=False)
    rows = groups.aggregate([(column, name) for name in aggregations]).to_pylist()
    return [tuple(row.values()) for row in rows]


def _is_zero_filled(ids: pa.ChunkedArray) -> bool:
    """Tell whether a spreadsheet kept 15 digits of each long id and wrote zeros for the rest."""
    for subset in (ids[:100], ids):
        long_ids = subset.filter(pc.greater(pc.binary_length(subset), 16))
        if not pc.all(pc.match_substring_regex(long_ids, r"^\d{15}0+$"), min_count=0).as_py():
            return False
    return len(long_ids.unique()) >= 3
