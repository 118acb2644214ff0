"""Stage: extract the passages in which authors mention a target."""

import os
from collections import Counter
from pathlib import Path

from stancemap.config.statements import Statements
from stancemap.config.target import Target
from stancemap.io.store import File
from stancemap.pipeline import statements
from stancemap.pipeline.stage import ShardContext, Stage, StageContext
from stancemap.progress import logger

WORD_LIST_FILES = (
    "data/names.toml",
    "data/homographs.toml",
    "data/targets.toml",
    "data/languages/*",
)
SHARD_POSTS = 500_000
MAX_WORKERS = 4
_SHARD_FILE = "mentions.parquet"
_MAX_LISTED_TARGETS = 5


def extract_shard_mentions(
    shard: tuple[list[Path], tuple[Target, ...], dict[str, float]], context: ShardContext
) -> dict[str, int]:
    """Write the mentions in one shard of post files; return their count per target."""
    from stancemap.mentions.extraction import write_mentions

    post_files, targets, language_shares = shard
    output_path = context.output_directory / _SHARD_FILE
    return write_mentions(
        post_files, targets, output_path, quiet=True, language_shares=language_shares
    )


def retrieve_shard_passages(
    shard: tuple[list[Path], dict[str, list[str]], Statements, str], context: ShardContext
) -> dict[str, int]:
    """Write the passages about the statements; return their count per statement.

    The cache directory is a string, so that its content is no part of the shard's fingerprint.
    """
    post_files, search_texts, settings, cache_directory = shard
    output_path = context.output_directory / _SHARD_FILE
    return statements.write_statement_mentions(
        post_files, search_texts, settings, Path(cache_directory), output_path, updates_cache=True
    )


def run_stage(context: StageContext) -> None:
    """Search the posts, with one process per shard of `SHARD_POSTS` posts."""
    from pyarrow.parquet import read_metadata

    from stancemap.languages.detection import estimate_language_shares

    post_files = context.store.list_parquet_files(File.POSTS)
    file_groups: dict[int, list[Path]] = {}
    post_offset = 0
    for path in post_files:
        file_groups.setdefault(post_offset // SHARD_POSTS, []).append(path)
        post_offset += read_metadata(path).num_rows
    language_shares = estimate_language_shares(post_files)
    shards = [(paths, context.config.targets, language_shares) for paths in file_groups.values()]
    worker_count = min(len(shards), os.cpu_count() or 1, MAX_WORKERS)
    results = context.map_shards(extract_shard_mentions, shards, workers=worker_count)
    if search_texts := statements.get_search_texts(context.config.targets):
        statements.validate_statement_scorer(context.config)
        settings = context.config.statements.model_copy(update={"questions": None})
        # Downloads happen here, because a cluster's compute nodes may be offline.
        statements.fetch_embeddings(settings, search_texts, language_shares)
        cache_directory = str(context.store.get_path(File.EMBEDDING_CACHE))
        results += context.map_shards(
            retrieve_shard_passages, [(post_files, search_texts, settings, cache_directory)]
        )
    counts = Counter[str]()
    for shard_index, result in enumerate(results):
        context.output_store.link_path(
            result.output_directory / _SHARD_FILE, f"{File.MENTIONS}/{shard_index:06d}.parquet"
        )
        counts.update(result.value)
    _log_counts(counts)


def _log_counts(counts: Counter[str]) -> None:
    logger.info(f"Found {counts.total():,} mentions of {len(+counts)} targets.")
    if unmentioned_names := [name for name, count in counts.items() if not count]:
        omitted_count = len(unmentioned_names) - _MAX_LISTED_TARGETS
        suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
        logger.info(
            f"No post mentions {', '.join(unmentioned_names[:_MAX_LISTED_TARGETS])}{suffix}. "
            "If posts use other words, give them as aliases in a file for --targets."
        )


STAGE = Stage(
    "mentions",
    run_stage,
    writes=(File.MENTIONS,),
    reads=(File.POSTS, File.TARGETS),
    settings=("targets", "statements.model", "statements.min_similarity"),
    data_files=(*WORD_LIST_FILES, "data/questions.toml"),
    models=statements.list_embedding_models,
    version=2,
)
