"""The steps that need all files: handles to ids, duplicates, deletions, sources and filters.

merge.sql queries a few columns of the whole corpus, which DuckDB spills to disk if necessary. The
results are then applied to one part at a time.
"""

import glob
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stancemap.config.posts import Posts
from stancemap.ingest.clean import SCHEMA, load_sql
from stancemap.ingest.filters import build_filter_clauses
from stancemap.ingest.parts import POSTS_DIRECTORY, RETRACTIONS_DIRECTORY, list_parts, open_part
from stancemap.io.database import Database, connect_database
from stancemap.progress import show_progress

_MERGED_COLUMNS = (
    *("post_id", "author_id", "source_post_id", "source_author_id"),
    *("text", "urls", "language", "incomplete"),
)
WRITER_THREADS = 2
MAX_THREADS = 8
"""Each DuckDB thread needs memory that cannot spill to disk."""
MEMORY_LIMIT = "1500MB"
"""The limit for DuckDB, which leaves memory for the parts that are being rewritten."""


@dataclass(frozen=True)
class MergeResult:
    """The final parts, in order, and the number of posts dropped for each reason."""

    files: list[Path]
    dropped: dict[str, int]


def merge_shards(
    shard_directories: Sequence[Path], settings: Posts, scratch_directory: Path
) -> MergeResult:
    """Finalize the shards' parts. Those that change are rewritten into `scratch_directory`."""
    parts = list_parts(shard_directories, POSTS_DIRECTORY)
    retraction_parts = list_parts(shard_directories, RETRACTIONS_DIRECTORY)
    files, dropped = list(parts), Counter[str]()
    clauses, values = build_filter_clauses(settings)
    # Of a post's several languages, it takes the one that the filter selects.
    language = "list_min(list_intersect(string_split(all_languages, ','), $languages))"
    language = language if settings.languages else "NULL"
    query = f"""
        SELECT row, {", ".join(_MERGED_COLUMNS)},
            CASE WHEN reason IS NOT NULL THEN reason {clauses} END AS dropped
        FROM (SELECT * REPLACE (coalesce({language}, language) AS language,
                is_changed OR {language} IS NOT NULL AS is_changed)
            FROM resolve_part('current', $part))
        WHERE is_changed OR dropped IS NOT NULL"""

    def finalize_part(part: int) -> dict[str, int]:
        files[part] = scratch_directory / f"merged-{part}.parquet"
        return _rewrite_part(db, query, values | {"part": part}, parts[part], files[part])

    with (
        connect_database(scratch_directory) as db,
        show_progress("Joining posts", len(parts)) as advance,
    ):
        db.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")
        db.execute(f"SET threads = least(current_setting('threads'), {MAX_THREADS})")
        db.execute("SET VARIABLE files = ?", [[glob.escape(str(path)) for path in parts]])
        db.execute("CREATE TABLE retractions (post_id TEXT, reason TEXT, seen TIMESTAMPTZ)")
        for path in retraction_parts:
            db.read_parquet(glob.escape(str(path)), hive_partitioning=False).insert_into(
                "retractions"
            )
        load_sql(db, "merge")
        rows = db.execute("FROM modified_parts ORDER BY part").fetchall()
        modified_parts = [part for (part,) in rows]
        pending_parts = range(len(parts)) if clauses else modified_parts
        advance(len(parts) - len(pending_parts))
        pool = ThreadPoolExecutor(WRITER_THREADS)
        try:
            for counts in pool.map(finalize_part, pending_parts):
                dropped.update(counts)
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return MergeResult(files, dict(sorted(dropped.items())))


def _rewrite_part(
    db: Database, query: str, values: dict[str, object], input_path: Path, output_path: Path
) -> dict[str, int]:
    """Copy a part, applying the non-null values and the drops that `query` returns."""
    with pq.ParquetFile(input_path) as file:
        posts = file.read()
    row_indexes = np.arange(len(posts))
    with db.cursor() as cursor:
        cursor.register("current", posts.append_column("row", pa.array(row_indexes)))
        changes = cursor.sql(query, params=values).to_arrow_table()
    rows, reasons = changes["row"].to_numpy(), changes["dropped"]
    for name in _MERGED_COLUMNS:
        if len(changed := np.flatnonzero(changes[name].is_valid())):
            indexes = row_indexes.copy()
            indexes[rows[changed]] = len(posts) + changed
            chunks = posts[name].chunks + changes[name].cast(posts[name].type).chunks
            column = pa.chunked_array(chunks).take(indexes)
            posts = posts.set_column(SCHEMA.names.index(name), name, column)
    if reasons.null_count < len(reasons):
        posts = posts.take(np.delete(row_indexes, rows[reasons.is_valid().to_numpy()]))
    with open_part(output_path, SCHEMA) as writer:
        writer.write_table(posts.cast(SCHEMA), row_group_size=1 << 17)
    return {c["values"]: c["counts"] for c in pc.value_counts(reasons.drop_null()).to_pylist()}
