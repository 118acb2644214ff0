"""Validation and reporting of the read statistics of all files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stancemap.config.posts import Posts
from stancemap.errors import InputError
from stancemap.ingest.clean import ROUNDED_AUTHOR, ROUNDED_ID
from stancemap.ingest.headings import to_key
from stancemap.ingest.shards import Shard
from stancemap.ingest.statistics import UNREADABLE, ReadStatistics, add_counts
from stancemap.ingest.times import INVALID_TIME, PLACEHOLDER_TIME

MAX_NOTES = 20
MAX_INVALID_TIME_RATE = 0.1
"""The largest fraction of a file's times that may be unparsable."""
_DEFECT_NOTES = {
    ROUNDED_ID: "have ids that were rounded, as by a spreadsheet. Those ids are not used: authors "
    "and sources are identified by handle",
    INVALID_TIME: "were kept with no readable time",
    PLACEHOLDER_TIME: "have a placeholder time, such as the Unix epoch, which is read as unknown",
}


def combine_statistics_by_file(
    shards: Sequence[Shard], results: Iterable[list[dict[str, Any]]]
) -> list[ReadStatistics]:
    """Combine the statistics of the splits of each file."""
    files: list[ReadStatistics] = []
    for shard, result in zip(shards, results, strict=True):
        for split, counts in zip(shard.splits, result, strict=True):
            if not split.part:
                files.append(ReadStatistics(**counts))
            elif not files[-1].skip_reason:
                files[-1].extend(ReadStatistics(**counts))
    return files


def validate_statistics(files: Sequence[ReadStatistics], settings: Posts) -> None:
    """Raise `InputError` if no file has a usable post, or a file would be misread."""
    dumps = [file for file in files if not file.skip_reason]
    if not dumps:
        messages = [f"Cannot read posts from {file.name}: {file.skip_reason}." for file in files]
        raise InputError(max(messages, key=len))
    for file in dumps:
        _validate_file(file, settings)
    used_headings = {heading for file in dumps for heading in file.headings}
    if not any(file.usable_count for file in dumps):
        file = max(dumps, key=lambda file: file.row_count)
        reasons = format_counts(file.skipped_rows | file.dropped) or "no rows"
        raise InputError(
            f"{file.name} was read as {file.format or 'a table'} but has no posts that are usable "
            f"({reasons}){', and no other file has any' * (len(files) > 1)}."
        )
    for field, heading in settings.columns.items():
        if to_key(heading) not in used_headings:
            raise InputError(f"posts.columns.{field} is {heading!r}, but no table has that column.")


def _validate_file(file: ReadStatistics, settings: Posts) -> None:
    file.validate_error_rate()
    if count := file.defects.get(ROUNDED_AUTHOR):
        raise InputError(
            f"In {file.name}, {count:,} author ids were rounded to numbers such as "
            f"{file.defect_examples[ROUNDED_AUTHOR]}, and there is no handle to distinguish the "
            "authors. Export the file again with its ids as text."
        )
    max_invalid_times = 0 if settings.time_format else MAX_INVALID_TIME_RATE * file.post_count
    if (count := file.defects.get(INVALID_TIME, 0)) > max_invalid_times:
        raise InputError(
            f"{file.name} has {count:,} times, such as {file.defect_examples[INVALID_TIME]!r}, "
            "that are unreadable or ambiguous. Set posts.time_format to their format, such as "
            '"%d/%m/%Y %H:%M", or posts.time_zone to their zone, such as "Asia/Kolkata".'
        )


def summarize_statistics(
    files: Sequence[ReadStatistics], merge_dropped: Mapping[str, int]
) -> dict[str, Any]:
    """Build the content of ingest.json, in which `read` equals `kept` plus the `dropped` counts."""
    dropped = dict(merge_dropped)
    for file in files:
        add_counts(dropped, file.skipped_rows)
        add_counts(dropped, file.dropped)
    row_count = sum(file.row_count for file in files)
    unusable = [file.name for file in files if not file.skip_reason and not file.usable_count]
    notes = [note for file in files for note in _format_notes(file)]
    if unusable:
        noun = "file" if len(unusable) == 1 else "files"
        notes.insert(
            0, f"Skipped {len(unusable):,} {noun} with no usable posts: {format_names(unusable)}."
        )
    return {
        "read": row_count,
        "kept": row_count - sum(dropped.values()),
        "dropped": dict(sorted(dropped.items())),
        "rounded_ids": sum(file.defects.get(ROUNDED_ID, 0) for file in files),
        "files": [
            {"name": file.name, "format": file.format, "rows": file.row_count}
            for file in files
            if file.usable_count
        ],
        "skipped": [file.name for file in files if not file.usable_count],
        "notes": notes,
    }


def format_summary(summary: Mapping[str, Any]) -> list[str]:
    """Format the result of `summarize_statistics` as log lines."""
    notes, dropped = summary["notes"], summary["dropped"]
    lines = [f"Read {summary['read']:,} rows and kept {summary['kept']:,} posts."]
    if dropped:
        lines[0] += f" Dropped {format_counts(dropped)}."
    lines += notes[:MAX_NOTES]
    if len(notes) > MAX_NOTES:
        lines.append(f"{len(notes) - MAX_NOTES:,} more notes are written to work/ingest.json.")
    return lines


def format_counts(counts: Mapping[str, int]) -> str:
    """Format counts as `reason: count; ...`."""
    return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())


def format_names(names: Sequence[str]) -> str:
    """Format the first three names and the number of the others."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _format_notes(file: ReadStatistics) -> Iterator[str]:
    if file.skip_reason:
        yield f"Skipped {file.name}: {file.skip_reason.partition(', but starts')[0]}."
        return
    if file.errors:
        lines = "; ".join(f"line {line:,}: {message}" for line, message in file.errors)
        yield f"{file.name}: skipped {file.skipped_rows[UNREADABLE]:,} unreadable rows ({lines})."
    for defect, note in _DEFECT_NOTES.items():
        if count := file.defects.get(defect):
            yield f"{file.name}: {count:,} posts {note}."
    if file.encoding and not file.encoding.startswith("utf"):
        yield f"{file.name} is not UTF-8, and was read as {file.encoding}."
