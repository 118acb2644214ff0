"""Grouping files into shards, and reading one shard into Parquet."""

import gc
import math
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from stancemap.config.posts import Posts
from stancemap.errors import InputError
from stancemap.ingest import reader
from stancemap.ingest.clean import CleanedBatch, clean_batch, define_macros
from stancemap.ingest.filters import validate_settings
from stancemap.ingest.headings import ColumnOverrides
from stancemap.ingest.parts import POSTS_DIRECTORY, RETRACTIONS_DIRECTORY, PartWriter
from stancemap.ingest.reader import FileSplit
from stancemap.ingest.statistics import ReadStatistics, add_counts
from stancemap.ingest.times import DAY_FIRST, MONTH_FIRST, TimeOptions
from stancemap.io.database import Database, connect_database

SHARD_BYTES = 256 << 20
BATCH_ROWS = 1 << 17
BATCH_BYTES = 48 << 20
CLEANER_THREADS = 2


@dataclass(frozen=True)
class Shard:
    """The work of one task. It excludes the filters, so changing one reads no file again."""

    splits: tuple[FileSplit, ...]
    column_overrides: ColumnOverrides
    time_options: TimeOptions
    max_rows: int | None = None
    """Stop reading each split after about this many rows."""


def plan_shards(files: Sequence[Path], settings: Posts, size: int = SHARD_BYTES) -> list[Shard]:
    """Group small files and split large ones, into shards of about `size` bytes."""
    validate_settings(settings)
    splits = [split for path in files for split in _split_file(path, size)]
    if not splits:
        raise InputError(f"{files[0].name} is an archive with no files in it.")
    groups: list[list[FileSplit]] = []
    remaining_bytes = -1.0
    for split in splits:
        if split.size / split.parts > remaining_bytes:
            groups.append([])
            remaining_bytes = size
        groups[-1].append(split)
        remaining_bytes -= split.size / split.parts
    overrides = tuple(settings.columns.items())
    time_options = TimeOptions(settings.time_format, settings.time_zone)
    return [Shard(tuple(group), overrides, time_options) for group in groups]


def _split_file(path: Path, max_bytes: int) -> list[FileSplit]:
    if (members := reader.list_zip_members(path)) is not None:
        return [FileSplit(path, size, member) for member, size in members.items()]
    size = path.stat().st_size
    parts = math.ceil(size / max_bytes) if size > max_bytes and reader.is_splittable(path) else 1
    return [FileSplit(path, size, None, part, parts) for part in range(parts)]


def read_shard(shard: Shard, output_directory: Path) -> list[dict[str, Any]]:
    """Write a shard's cleaned posts into `output_directory`. Return each split's statistics."""
    files = _read_splits(shard, output_directory, {})
    # Any row of a file may reveal whether 01/02/2020 is in January or in February.
    day_first = {
        index: DAY_FIRST in file.defects
        for index, file in enumerate(files)
        if (DAY_FIRST in file.defects) != (MONTH_FIRST in file.defects)
    }
    if day_first and not shard.time_options.format:
        for name in (POSTS_DIRECTORY, RETRACTIONS_DIRECTORY):
            shutil.rmtree(output_directory / name, ignore_errors=True)
        files = _read_splits(shard, output_directory, day_first)
    return [asdict(file) for file in files]


def _read_splits(
    shard: Shard, output_directory: Path, day_first: dict[int, bool]
) -> list[ReadStatistics]:
    files = [ReadStatistics(split.name) for split in shard.splits]
    pending_writes: deque[Future[None]] = deque()

    def write_batch(future: Future[CleanedBatch]) -> None:
        cleaned = future.result()
        post_writer.write(cleaned.posts)
        retraction_writer.write(cleaned.retractions)
        for index, reason, count in cleaned.dropped:
            add_counts(files[index].dropped, {reason: count})
        for index, defect, count, example in cleaned.defects:
            add_counts(files[index].defects, {defect: count})
            files[index].defect_examples.setdefault(defect, example[:60])

    # Decoding holds the GIL. Cleaning and writing mostly do not, so they run in other threads.
    with (
        connect_database(output_directory) as db,
        closing(PartWriter(output_directory / POSTS_DIRECTORY)) as post_writer,
        closing(PartWriter(output_directory / RETRACTIONS_DIRECTORY)) as retraction_writer,
        ThreadPoolExecutor(CLEANER_THREADS) as cleaners,
        ThreadPoolExecutor(1) as writer_thread,
        _disable_garbage_collection(),
    ):
        define_macros(db)
        for batch in _iterate_batches(db, shard, files, day_first):
            future = cleaners.submit(clean_batch, db, batch, shard.time_options)
            pending_writes.append(writer_thread.submit(write_batch, future))
            while len(pending_writes) > CLEANER_THREADS:
                pending_writes.popleft().result()
        for write in pending_writes:
            write.result()
    return files


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Decoded records have no reference cycles, and collection takes a tenth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _iterate_batches(
    db: Database, shard: Shard, files: list[ReadStatistics], day_first: dict[int, bool]
) -> Iterator[pa.Table]:
    """Concatenate the readers' tables into batches, small at first to start cleaning early."""
    buffered: list[pa.Table] = []
    row_count, byte_count, max_rows = 0, 0, BATCH_ROWS // 4
    for index, (split, file) in enumerate(zip(shard.splits, files, strict=True)):
        with closing(reader.read_split(db, split, shard.column_overrides, file)) as tables:
            for table in tables:
                if index in day_first:
                    table = table.append_column(
                        "day_first", pa.repeat(day_first[index], len(table))
                    )
                buffered.append(table.append_column("file", pa.repeat(index, len(table))))
                row_count, byte_count = row_count + len(table), byte_count + table.nbytes
                if row_count >= max_rows or byte_count >= BATCH_BYTES:
                    yield pa.concat_tables(buffered, promote_options="default")
                    buffered, row_count, byte_count = [], 0, 0
                    max_rows = min(2 * max_rows, BATCH_ROWS)
                if shard.max_rows and file.row_count >= shard.max_rows:
                    break
            else:
                file.fraction_read = 1.0
    if row_count:
        yield pa.concat_tables(buffered, promote_options="default")
