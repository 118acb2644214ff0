"""Delimited text of any size. Arrow parses well-formed chunks, and the csv module the others."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stancemap.ingest import headings
from stancemap.ingest.blocks import (
    MAX_LINE_BYTES,
    align_blocks_to_lines,
    count_byte,
    make_line_limit_error,
)
from stancemap.ingest.columns import TableConverter, drop_filler_rows
from stancemap.ingest.literals import parse_literal
from stancemap.ingest.objects import is_table_row
from stancemap.ingest.post import to_string_array
from stancemap.ingest.statistics import ReadStatistics
from stancemap.io.compression import INVALID_BYTE_HANDLER
from stancemap.io.database import Database
from stancemap.io.tables import SEPARATORS, Row, find_header, iterate_csv_rows, normalize_heading

CHUNK_BYTES = 4 << 20
HEADER_SEARCH_BYTES = 1 << 18
MAX_CELL_LINES = 2000
"""A quotation mark that stays open for more lines is read as part of the text."""
_REQUIRED_FIELDS = ("post_id", "author_id", "handle", "time", "text")


class CsvReader:
    """Reads the rows under the first header that has a text and an author."""

    def __init__(
        self,
        db: Database,
        statistics: ReadStatistics,
        overrides: headings.ColumnOverrides,
        head: bytes,
    ) -> None:
        self.statistics, self.converter = statistics, TableConverter(db, overrides, statistics)
        text = head[:HEADER_SEARCH_BYTES].decode(errors=INVALID_BYTE_HANDLER)
        (self.header_line, self.names), self.separator = _find_header(
            text, overrides, statistics.name
        )
        headings.validate_unique_headings(self.names, overrides, statistics.name)
        selected = headings.select_headings(self.names, overrides)
        self.indexes = {name: self.names.index(name) for name in selected}
        match = headings.match_headings(tuple(self.names), overrides)
        candidates = match.candidates if match else {}
        required = [candidates[name][0] for name in _REQUIRED_FIELDS if name in candidates]
        self.min_cell_count = 1 + max((self.indexes[name] for name in required), default=0)
        s = re.escape(self.separator).replace("\\\t", "\t")
        cell = rf'(?:"(?:[^"]|"")*"|[^"{s}\r\n ][^{s}\r\n]*|(?: +[^"{s}\r\n ][^{s}\r\n]*)| *)'
        self.grammar = rf"\A(?:{cell}(?:{s}|\r?\n))*\z"

    def read_batches(self, blocks: Iterator[bytes]) -> Iterator[pa.Table]:
        """Yield the posts. A row that does not fit the header is counted and skipped."""
        pending = b""
        for block in chain(align_blocks_to_lines(blocks, self.statistics.name), [None]):
            pending += block or b""
            while self.statistics.line_count < self.header_line and pending:
                pending = pending.partition(b"\n")[2]
                self.statistics.line_count += 1
            if block and len(pending) < CHUNK_BYTES:
                continue
            table, parsed_bytes = self._parse_with_arrow(pending) or self._parse_with_recovery(
                pending, is_last_chunk=not block
            )
            self.statistics.line_count += count_byte(pending[:parsed_bytes], b"\n")
            pending = pending[parsed_bytes:]
            if len(pending) > MAX_LINE_BYTES:
                raise make_line_limit_error(self.statistics.name)
            table = drop_filler_rows(table)
            columns = {name: table[name] for name in self.indexes}
            yield from self.converter.convert(self.names, columns, len(table))

    def _parse_with_arrow(self, data: bytes) -> tuple[pa.Table, int] | None:
        # Arrow accepts malformed quoting, where an unclosed quote would merge later rows into one.
        if count_byte(data, b'"') % 2:
            end = data.rfind(b"\n", 0, data.rfind(b'"')) + 1
            for _ in range(MAX_CELL_LINES):
                if data.count(b'"', end) % 2 or not end:
                    break
                end = data.rfind(b"\n", 0, end - 1) + 1
            if len(data) < CHUNK_BYTES:
                return None
            data = data[:end]
        if b'"' in data and not pc.match_substring_regex(pa.scalar(data), self.grammar).as_py():
            return None
        selected = [str(index) for index in self.indexes.values()]
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(
                    column_names=list(map(str, range(len(self.names)))), block_size=len(data) + 1
                ),
                pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pa.csv.ConvertOptions(
                    column_types=dict.fromkeys(selected, pa.binary()), include_columns=selected
                ),
            )
        except pa.ArrowInvalid:
            return None
        return pa.table(list(map(_decode_column, table.columns)), list(self.indexes)), len(data)

    def _parse_with_recovery(self, data: bytes, is_last_chunk: bool) -> tuple[pa.Table, int]:
        """Parse one record at a time, and resume on the line after an invalid one."""
        lines = io.StringIO(data.decode(errors="surrogateescape"), newline="\n").readlines()
        rows, index, follows_error = [], 0, False
        cells: list[str] | None
        while index < len(lines):
            window = (lines[i] for i in range(index, min(index + MAX_CELL_LINES, len(lines))))
            reader = csv.reader(
                window, delimiter=self.separator, strict=True, skipinitialspace=True
            )
            try:
                cells, line_count = next(reader), reader.line_num
            except csv.Error:
                if (
                    not is_last_chunk
                    and index + reader.line_num == len(lines) < index + MAX_CELL_LINES
                ):
                    break
                cells, line_count = self._split_unescaped_line(lines[index]), 1
            message = self._describe_row_error(
                cells, follows_error or not lines[index + line_count - 1].endswith("\n")
            )
            if message:
                self.statistics.record_unreadable_row(
                    self.statistics.line_count + index + 1, message
                )
            elif cells:
                rows.append(cells + [""] * (len(self.names) - len(cells)))
            index, follows_error = index + line_count, bool(message)
        table = {
            name: _decode_column(
                pa.array([row[i].encode(errors="surrogateescape") for row in rows], pa.binary())
            )
            for name, i in self.indexes.items()
        }
        remaining_bytes = sum(len(line.encode(errors="surrogateescape")) for line in lines[index:])
        return pa.table(table), len(data) - remaining_bytes

    def _split_unescaped_line(self, line: str) -> list[str] | None:
        """Split a line whose writer did not escape quotation marks, if that gives a whole row."""
        cells = line.rstrip("\r\n").split(self.separator)
        if len(cells) != len(self.names) or not line.endswith("\n"):
            return None
        stripped_cells = [cell.strip() for cell in cells]
        return [c[1:-1] if c.startswith('"') and c[1:].endswith('"') else c for c in stripped_cells]

    def _describe_row_error(self, cells: list[str] | None, requires_all_cells: bool) -> str | None:
        if cells is None:
            return "its quotation marks do not pair up"
        if not "".join(cells).strip():
            return None
        is_short = len(cells) < (len(self.names) if requires_all_cells else self.min_cell_count)
        if is_short or any(map(str.strip, cells[len(self.names) :])):
            return f"it has {len(cells)} cells where the header has {len(self.names)}"
        return None


def _find_header(text: str, overrides: headings.ColumnOverrides, name: str) -> tuple[Row, str]:
    """Find the header and the separator that splits it into the most columns."""
    is_header = headings.make_header_predicate(overrides)
    headers = [
        (header, separator)
        for separator in SEPARATORS
        if (header := find_header(iterate_csv_rows(text, separator), is_header))
    ]
    if headers:
        return max(headers, key=lambda pair: len(pair[0][1]))
    # The author may be inside a cell that contains the whole post as an object.
    with suppress(csv.Error, ValueError):
        (line, names), (_, cells) = islice(iterate_csv_rows(text, ","), 2)
        record = {
            h: parse_literal(cell) for h, cell in zip(names, cells, strict=True) if "{" in cell
        }
        if is_table_row(record, overrides):
            return (line, list(map(normalize_heading, names))), ","
    first_line = text.lstrip().partition("\n")[0][:10_000]
    raise headings.make_missing_columns_error(re.split(f"[{SEPARATORS}]", first_line), name)


def _decode_column(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        return to_string_array(
            [cell.decode(errors=INVALID_BYTE_HANDLER) for cell in column.to_pylist()]
        )
