"""The ingest stage: raw files to one deduplicated table of posts."""

import os
from typing import TYPE_CHECKING

from stancemap.errors import SettingsError
from stancemap.ingest.sources import find_files
from stancemap.io.store import File
from stancemap.pipeline.stage import ShardContext, Stage, StageContext
from stancemap.progress import logger

if TYPE_CHECKING:
    from stancemap.ingest.shards import Shard

MAX_WORKERS = 4


def run_shard(shard: Shard, task: ShardContext) -> object:
    """Read one shard."""
    from stancemap.ingest.shards import read_shard

    return read_shard(shard, task.output_directory)


def run_stage(job: StageContext) -> None:
    """Read the shards, then merge them."""
    from stancemap.ingest import summary
    from stancemap.ingest.merge import merge_shards
    from stancemap.ingest.shards import plan_shards
    from stancemap.io.database import connect_database

    settings = job.config.posts
    shards = plan_shards(find_files(job.posts, job.store.root), settings)
    # A process takes about as long to start as a shard takes to read.
    workers = max(1, min(len(shards) // 2, os.cpu_count() or 1, MAX_WORKERS))
    shard_results = job.map_shards(run_shard, shards, workers=workers)
    statistics = summary.combine_statistics_by_file(shards, [each.value for each in shard_results])
    summary.validate_statistics(statistics, settings)
    directories = [result.output_directory for result in shard_results]
    merged = merge_shards(directories, settings, job.scratch_directory)
    info = summary.summarize_statistics(statistics, merged.dropped)
    if not info["kept"]:
        raise SettingsError(
            f"The filters leave none of the posts ({summary.format_counts(merged.dropped)}). "
            "Relax the filters in the settings section `posts`."
        )
    for number, file in enumerate(merged.files):
        job.output_store.link_path(file, f"{File.POSTS}/{number:06d}.parquet")
    with connect_database(job.scratch_directory, posts=merged.files) as db:
        [span] = db.execute(
            "SELECT strftime(min(time), $1), strftime(max(time), $1) FROM posts",
            ["%Y-%m-%dT%H:%M:%SZ"],
        ).fetchall()
    info |= {"first_time": span[0], "last_time": span[1], "synthetic": settings.synthetic}
    job.output_store.write_json(File.INGEST_INFO, info)
    for line in summary.format_summary(info):
        logger.info(line)


STAGE = Stage(
    "ingest",
    run_stage,
    writes=(File.POSTS, File.INGEST_INFO),
    settings=("posts",),
    sources=find_files,
    version=3,
)
