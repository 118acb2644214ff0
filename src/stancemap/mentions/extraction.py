"""Batch extraction of the mentions table from a study's posts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stancemap import progress
from stancemap.config.target import Target
from stancemap.io.atomic import write_atomically
from stancemap.languages.detection import (
    LanguageDetector,
    estimate_language_shares,
    normalize_code,
)
from stancemap.mentions.matcher import MentionMatcher

_BATCH_SIZE = 32_768
# Reposts repeat a text, mostly soon after the original, so an LRU cache saves most of their cost.
_TEXT_CACHE_SIZE = 131_072
_POST_COLUMNS = ["post_id", "author_id", "time", "kind", "text"]
_MENTION_COLUMNS = ["target", "sentence", "language"]


def write_mentions(
    post_files: Sequence[Path],
    targets: Sequence[Target],
    output_path: Path,
    *,
    quiet: bool = False,
    language_shares: Mapping[str, float] | None = None,
) -> dict[str, int]:
    """Write a row per post and mentioned target to `output_path`; return the rows per target.

    `language_shares` is the prior for language detection. By default it is estimated from
    `post_files`; shards of one corpus must be given the same one.
    """
    matcher = MentionMatcher(targets)
    detector = LanguageDetector(language_shares or estimate_language_shares(post_files))

    @lru_cache(_TEXT_CACHE_SIZE)
    def extract_rows(text: str, declared_code: str | None) -> list[tuple[str, str, str | None]]:
        # Detection costs more than matching, so it runs only on posts that have a mention.
        assumed_language = normalize_code(declared_code) or detector.main_language
        if not (mentions := matcher.find_mentions(text, assumed_language)):
            return []
        language = detector.detect_language(text, declared_code)
        if language != assumed_language:
            mentions = matcher.find_mentions(text, language)
        return [(name, passage, language) for name, passage in mentions]

    counts = Counter({target.name: 0 for target in targets})
    post_fields = map(pq.read_schema(post_files[0]).field, _POST_COLUMNS)
    schema = pa.schema([*post_fields, *((name, pa.string()) for name in _MENTION_COLUMNS)])
    post_count = sum(pq.read_metadata(path).num_rows for path in post_files)
    with (
        write_atomically(output_path) as temporary_path,
        pq.ParquetWriter(temporary_path, schema, compression="zstd") as writer,
        nullcontext(lambda row_count: None)
        if quiet
        else progress.show_progress("Mentions", post_count) as advance,
    ):
        for path in post_files:
            with pq.ParquetFile(path, pre_buffer=False) as file:
                for batch in file.iter_batches(_BATCH_SIZE, columns=[*_POST_COLUMNS, "language"]):
                    posts = zip(
                        batch["text"].to_pylist(), batch["language"].to_pylist(), strict=True
                    )
                    rows = [
                        (index, *row)
                        for index, (text, declared_code) in enumerate(posts)
                        for row in extract_rows(text or "", declared_code)
                    ]
                    if rows:
                        indexes, *columns = map(list, zip(*rows, strict=True))
                        post_columns = batch.select(_POST_COLUMNS).take(indexes).columns
                        writer.write_table(pa.table([*post_columns, *columns], schema=schema))
                        counts.update(columns[0])
                    advance(len(batch))
    return dict(counts)
