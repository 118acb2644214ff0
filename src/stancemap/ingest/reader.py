"""Detection of a file's container by its content, and reading it as batches of raw posts."""

import os
import zipfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from stancemap.errors import InputError
from stancemap.ingest import headings
from stancemap.ingest.blocks import (
    BLOCK_BYTES,
    MAX_LINE_BYTES,
    iterate_byte_range,
    iterate_utf8_blocks,
)
from stancemap.ingest.columns import TableConverter, drop_filler_rows
from stancemap.ingest.csv_reader import CsvReader
from stancemap.ingest.formats import x_archive
from stancemap.ingest.headings import ColumnOverrides
from stancemap.ingest.json_reader import NESTING_ERROR, JsonReader, is_json_lines
from stancemap.ingest.post import to_string_array
from stancemap.ingest.sources import is_hidden
from stancemap.ingest.statistics import NotPostsError, ReadStatistics
from stancemap.io import compression, tables
from stancemap.io.database import Database

PARQUET_MAGIC, ZIP_MAGIC, XLS_MAGIC = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}


@dataclass(frozen=True)
class FileSplit:
    """A file, a member of a zip archive, or one of several equal parts of a large file."""

    path: Path
    size: int
    """The size of the whole file or member, in bytes."""
    member: str | None = None
    part: int = 0
    parts: int = 1

    @property
    def name(self) -> str:
        """The name to show in messages."""
        name = f"{self.path.name}/{self.member}" if self.member else self.path.name
        return name.encode(errors="replace").decode()


def list_zip_members(path: Path) -> dict[str, int] | None:
    """Map the files of a zip archive to their sizes. Return None if `path` is not an archive."""
    with compression.open_bytes(path) as stream:
        if stream.read(len(ZIP_MAGIC)) != ZIP_MAGIC:
            return None
        with zipfile.ZipFile(path) as archive:
            sizes = {i.filename: i.file_size for i in archive.infolist() if not i.is_dir()}
    if _OFFICE_MEMBERS & sizes.keys():
        return None
    return {name: sizes[name] for name in sorted(sizes) if not any(map(is_hidden, name.split("/")))}


def is_splittable(path: Path) -> bool:
    """Tell whether `path` is Parquet or uncompressed JSON Lines, whose parts can be read alone."""
    with path.open("rb") as stream:
        head = stream.read(BLOCK_BYTES)
    is_lines = head.startswith(b'{"') and is_json_lines(head[: head.rfind(b"\n") + 1])
    return is_lines or head.startswith(PARQUET_MAGIC)


def read_split(
    db: Database, split: FileSplit, overrides: ColumnOverrides, statistics: ReadStatistics
) -> Generator[pa.Table]:
    """Yield the raw posts of `split`. If it is not a dump, set `statistics.skip_reason`."""
    try:
        with compression.open_bytes(split.path, split.member) as stream:
            head = stream.read(BLOCK_BYTES)
            if head.startswith(PARQUET_MAGIC):
                yield from _read_parquet(TableConverter(db, overrides, statistics), split, stream)
            elif head.startswith((ZIP_MAGIC, XLS_MAGIC)):
                yield from _read_workbook(db, split, overrides, statistics)
            elif split.parts > 1:
                start, end = (split.size * n // split.parts for n in (split.part, split.part + 1))
                blocks = iterate_byte_range(stream, start, end)
                yield from JsonReader(db, statistics, overrides).read_lines(blocks)
            else:
                blocks = _decode_stream(head, stream, statistics)
                for table in _read_text(db, split, blocks, overrides, statistics):
                    # The descriptor's offset counts compressed bytes, as `split.size` does.
                    offset = stream.tell() if split.member else os.lseek(stream.fileno(), 0, 1)
                    statistics.fraction_read = min(offset / split.size, 1)
                    yield table
    except RecursionError:
        raise InputError(f"Cannot read {statistics.name}: {NESTING_ERROR}.") from None
    except NotPostsError as reason:
        statistics.skip_reason, statistics.skipped_rows, statistics.errors = str(reason), {}, []


def _decode_stream(head: bytes, stream: IO[bytes], statistics: ReadStatistics) -> Iterator[bytes]:
    if head[257:262] == b"ustar":
        raise InputError(f"{statistics.name} is a tar archive. Unpack it and pass the directory.")
    sample = head
    if len(head) == BLOCK_BYTES:  # The sample must not end inside a character.
        sample = head[: next((n for n in range(BLOCK_BYTES, 0, -4) if head[n - 1] < 0x80), 0)]
    statistics.encoding = compression.detect_encoding(sample) or "utf-8"
    return iterate_utf8_blocks(head, stream, statistics.encoding)


def _read_text(
    db: Database,
    split: FileSplit,
    blocks: Iterator[bytes],
    overrides: ColumnOverrides,
    statistics: ReadStatistics,
) -> Iterator[pa.Table]:
    first_block = next(blocks, b"")
    head = first_block + b"".join(islice(blocks, int(not first_block.strip())))
    if not head.strip():
        raise NotPostsError("it is empty")
    if assignment := x_archive.ASSIGNMENT.match(head):
        convert = x_archive.make_record_converter(assignment[1], split.path, split.member)
        statistics.format = "X archive"
        blocks = chain([head[assignment.end() :]], blocks)
        yield from JsonReader(db, statistics, overrides).read_document(blocks, convert)
    elif head.lstrip().startswith((b"{", b"[")) or b'\n{"' in head[:100_000]:
        reader, buffered = JsonReader(db, statistics, overrides), [head]
        is_lines = _detect_json_lines(buffered, blocks)
        blocks = chain(buffered, blocks)
        yield from reader.read_lines(blocks) if is_lines else reader.read_document(blocks)
    elif b"\0" in head[:1000].partition(b"\n")[0]:
        raise NotPostsError("it is not text in a known encoding")
    else:
        yield from CsvReader(db, statistics, overrides, head).read_batches(chain([head], blocks))


def _detect_json_lines(buffered: list[bytes], blocks: Iterator[bytes]) -> bool:
    """Move `blocks` to `buffered` up to the end of the first line, then test for JSON Lines."""
    if buffered[0].lstrip().startswith(b"["):
        return False
    while b"\n" not in buffered[-1].strip():
        if sum(map(len, buffered)) > MAX_LINE_BYTES:
            return False
        if (block := next(blocks, None)) is None:
            return True
        buffered.append(block)
    return is_json_lines(b"".join(buffered))


def _read_parquet(
    converter: TableConverter, split: FileSplit, stream: IO[bytes]
) -> Iterator[pa.Table]:
    statistics = converter.statistics
    try:
        file = pq.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
        names = _flatten_structs(file.schema_arrow.empty_table()).column_names
        if not headings.match_headings(tuple(names), converter.overrides):
            raise headings.make_missing_columns_error(names, statistics.name)
        selected = headings.select_headings(names, converter.overrides)
        first, last = (file.num_row_groups * n // split.parts for n in (split.part, split.part + 1))
        for group in range(first, last):
            for batch in file.iter_batches(row_groups=[group], columns=selected):
                table = _flatten_structs(pa.table(batch))
                table.validate(full=True)
                converted = converter.convert(names, {h: table[h] for h in selected}, len(table))
                statistics.fraction_read = statistics.row_count / max(file.metadata.num_rows, 1)
                yield from converted
    except (pa.ArrowException, UnicodeError, KeyError) as error:
        raise OSError(str(error).strip().splitlines()[0].rstrip(".")) from None


def _flatten_structs(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(data_type) for data_type in table.schema.types):
        table = table.flatten()
    return table


def _read_workbook(
    db: Database, split: FileSplit, overrides: ColumnOverrides, statistics: ReadStatistics
) -> Iterator[pa.Table]:
    if not split.name.lower().endswith(tables.WORKBOOK_SUFFIXES):
        raise NotPostsError("it is a document or an archive inside an archive")
    first_row: list[str] = []
    has_header = False
    data = compression.read_bytes(split.path, tables.MAX_BYTES, split.member)
    for rows in tables.iterate_sheets(Path(split.name), data):
        first_row = first_row or next((cells for _, cells in rows if any(cells)), [])
        if header := tables.find_header(rows, headings.make_header_predicate(overrides)):
            (start, names), has_header = header, True
            headings.validate_unique_headings(names, overrides, statistics.name)
            indexes = {h: names.index(h) for h in headings.select_headings(names, overrides)}
            cells = {
                h: to_string_array([r[i] for _, r in rows[start:]]) for h, i in indexes.items()
            }
            table = drop_filler_rows(pa.table(cells))
            columns = {heading: table[heading] for heading in indexes}
            yield from TableConverter(db, overrides, statistics).convert(names, columns, len(table))
    if not has_header:
        raise headings.make_missing_columns_error(first_row, statistics.name)
