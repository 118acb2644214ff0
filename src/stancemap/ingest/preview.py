"""A sample of a dump, read with the same code as a study."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from stancemap.config.posts import Posts
from stancemap.errors import InputError
from stancemap.ingest import summary
from stancemap.ingest.merge import merge_shards
from stancemap.ingest.shards import plan_shards, read_shard
from stancemap.ingest.statistics import ReadStatistics
from stancemap.io.database import connect_database

PREVIEW_ROWS = 20_000
MAX_SAMPLED_FILES = 30
MAX_COMPLETE_BYTES = 32 << 20
"""A preview reads all rows of a dump up to this size on disk."""
GROWTH_FACTOR = 8


@dataclass(frozen=True)
class Sample:
    """The statistics of the sampled files."""

    statistics: list[ReadStatistics]
    file_count: int
    """The number of files in the dump, including archive members."""
    scale: float
    """The size of the dump divided by the size of the sample."""


@dataclass(frozen=True)
class Preview:
    """A sample, its posts, and the summary of its row counts."""

    sample: Sample
    posts: pd.DataFrame
    summary: dict[str, Any]


def read_sample(
    files: Sequence[Path],
    settings: Posts,
    row_count: int,
    output_directory: Path,
    max_files: int = MAX_SAMPLED_FILES,
) -> Sample:
    """Read about `row_count` rows from the largest file and `max_files` evenly spaced others."""
    shards = plan_shards(files, settings)
    splits = [replace(s, parts=1) for shard in shards for s in shard.splits if not s.part]
    step, largest = math.ceil(len(splits) / max_files), max(splits, key=lambda split: split.size)
    sampled = tuple(s for index, s in enumerate(splits) if index % step == 0 or s is largest)
    shard = replace(shards[0], splits=sampled, max_rows=math.ceil(row_count / len(sampled)))
    statistics = summary.combine_statistics_by_file([shard], [read_shard(shard, output_directory)])
    sizes = list(zip((split.size for split in sampled), statistics, strict=True))
    total_bytes = sum(s.size for s in splits) - sum(size for size, f in sizes if f.skip_reason)
    bytes_read = sum(size * file.fraction_read for size, file in sizes if not file.skip_reason)
    return Sample(statistics, len(splits), total_bytes / bytes_read if bytes_read else 1.0)


def read_preview(files: Sequence[Path], settings: Posts) -> Preview:
    """Read a sample into memory and apply the filters, which may leave it empty.

    A sample that fails validation is enlarged, because later rows may contain the first usable
    post or settle the order of day and month. An error is thus raised only if a run raises it.
    """
    is_small = sum(file.stat().st_size for file in files) <= MAX_COMPLETE_BYTES
    factor = 1 << 40 if is_small else 1
    while True:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            row_count, max_files = PREVIEW_ROWS * factor, MAX_SAMPLED_FILES * factor
            sample = read_sample(files, settings, row_count, directory, max_files)
            try:
                summary.validate_statistics(sample.statistics, settings)
            except InputError:
                if sample.scale == 1 and len(sample.statistics) == sample.file_count:
                    raise
                factor *= GROWTH_FACTOR
                continue
            merged = merge_shards([directory], settings, directory)
            with connect_database(directory, posts=merged.files) as db:
                posts = db.sql("FROM posts").to_arrow_table().to_pandas()
        totals = summary.summarize_statistics(sample.statistics, merged.dropped)
        return Preview(sample, posts, totals)
