"""The posts in JSON Lines and JSON documents, in any format and at any depth of nesting."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

import msgspec
import pyarrow as pa

from stancemap.errors import InputError
from stancemap.ingest import objects
from stancemap.ingest.blocks import BLOCK_BYTES, align_blocks_to_lines, count_byte
from stancemap.ingest.columns import TableConverter
from stancemap.ingest.formats import FORMATS
from stancemap.ingest.headings import (
    ColumnOverrides,
    make_missing_columns_error,
    select_headings,
)
from stancemap.ingest.json_document import (
    LENIENT_DECODER,
    DocumentParser,
    JsonSyntaxError,
    find_next_value,
)
from stancemap.ingest.post import NOT_A_POST, Format, Post, Record, to_table
from stancemap.ingest.statistics import NotPostsError, ReadStatistics
from stancemap.io.compression import INVALID_BYTE_HANDLER
from stancemap.io.database import Database

BATCH_RECORDS = 8192
BATCH_BYTES = 32 << 20
MAX_UNRECOGNIZED_RECORDS = 10_000
"""A file whose first so many records contain no post is skipped."""
MAX_WRAPPER_DEPTH = 8
NESTING_ERROR = "its JSON is nested too deeply"

_TABLE = Format("table", bool, Record, lambda record: ())


def is_json_lines(head: bytes) -> bool:
    """Distinguish JSON Lines from an array, or from objects that span several lines."""
    return not head.lstrip().startswith(b"[") and bool(re.search(rb"(?m)^\{.*\},?[ \t\r]*$", head))


@cache
def _get_decoder(schema: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(schema)


class JsonReader:
    """Decodes records as the last detected format, and detects again for those that fail."""

    def __init__(
        self, db: Database, statistics: ReadStatistics, overrides: ColumnOverrides
    ) -> None:
        self.statistics, self.overrides = statistics, overrides
        self.get_converter = cache(lambda depth: TableConverter(db, overrides, statistics))
        self.format: Format | None = None
        self.posts: list[Post] = []
        self.rows: list[Record] = []
        self.pending_bytes, self.batch_bytes = 0, BLOCK_BYTES // 2
        self.first_unrecognized_keys: list[str] = []
        self.row_key_tuples: set[tuple[str, ...]] = set()

    def read_lines(self, blocks: Iterator[bytes]) -> Iterator[pa.Table]:
        """Read one record a line. An invalid line is counted and skipped."""
        for block in align_blocks_to_lines(blocks, self.statistics.name):
            if not self._decode_typed(block):
                for number, line in enumerate(block.split(b"\n"), self.statistics.line_count + 1):
                    if not self._decode_typed(line):
                        self._decode_line(line, number)
            self.statistics.line_count += count_byte(block, b"\n")
            self.pending_bytes += len(block)
            if self._is_batch_full():
                yield from self._flush_batch()
        yield from self._finish()

    def read_document(
        self, blocks: Iterator[bytes], convert_record: Callable[[Record], Record] | None = None
    ) -> Iterator[pa.Table]:
        """Read a document, applying `convert_record` to its top-level records."""
        parser, flushed_offset = DocumentParser(blocks, self.statistics.name), 0
        try:
            for value, container in parser.iterate_items():
                record = convert_record(value) if convert_record and type(value) is dict else value
                self._add_item(objects.attach_container(record, container), parser.line)
                self.pending_bytes = parser.offset - flushed_offset
                # At the end of the buffer, the file's offset tells what fraction a sample covers.
                is_due = parser.buffered_length < 1 << 16 or self.pending_bytes >= BATCH_BYTES
                if is_due and self._is_batch_full():
                    flushed_offset = parser.offset
                    yield from self._flush_batch()
        except JsonSyntaxError as error:
            line, cause = error.args
            if not self.format and ".json" not in self.statistics.name.lower():
                raise NotPostsError("it is neither JSON nor a table") from None
            raise InputError(
                f"{self.statistics.name} is damaged or ends early, on line {line:,}: "
                f"{_describe_error(cause)}."
            ) from None
        yield from self._finish()

    def _decode_typed(self, data: bytes) -> bool:
        """Decode all lines of `data` directly into the current format, or none of them."""
        if not self.format:
            return False
        try:
            records = _get_decoder(self.format.schema).decode_lines(data)
            if self.format is _TABLE:
                if not self.row_key_tuples.issuperset(map(tuple, records)):
                    return False
                self.rows += records
                return True
            parsed = [list(self.format.parse_posts(record)) for record in records]
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return False
        if not all(parsed):
            return False
        self._add_posts([post for posts in parsed for post in posts])
        return True

    def _decode_line(self, line: bytes, number: int) -> None:
        try:
            text, position = line.decode(errors=INVALID_BYTE_HANDLER), 0
            while (position := find_next_value(text, position)) < len(text):
                value, position = LENIENT_DECODER.raw_decode(text, position)
                if not isinstance(value, dict | list):
                    raise ValueError("not a JSON object")
                for item in value if isinstance(value, list) else [value]:
                    self._add_item(item, number)
        except (ValueError, RecursionError) as error:
            self.statistics.record_unreadable_row(number, _describe_error(error))

    def _add_item(self, value: object, line: int) -> None:
        """Add the posts of a top-level value, or count it if it has none."""
        if self._add_value(value, line, 0):
            return
        if self.format is _TABLE and isinstance(value, dict) and len(value) > 1:
            self.rows.append(value)  # A row may omit an empty text.
            return
        self.statistics.count_skipped_rows(NOT_A_POST)
        if isinstance(value, dict) and not self.first_unrecognized_keys:
            self.first_unrecognized_keys = list(value)
        if not self.format and self.statistics.row_count > MAX_UNRECOGNIZED_RECORDS:
            raise make_missing_columns_error(self.first_unrecognized_keys, self.statistics.name)

    def _add_value(self, value: object, line: int, depth: int) -> bool:
        """Add `value` if it is a post, or else the posts nested in it. Tell if there were any."""
        if isinstance(value, list):
            found_count = sum(self._add_value(item, line, depth + 1) for item in value)
            self.statistics.count_skipped_rows(NOT_A_POST, found_count and len(value) - found_count)
            return found_count > 0
        if not isinstance(value, dict) or depth > MAX_WRAPPER_DEPTH:
            return False
        if tuple(value) in self.row_key_tuples:
            return self._add_row(value)
        if records := objects.transpose_data_frame(value, self.overrides):
            return self._add_value(records, line, depth)
        if detected := next((each for each in FORMATS if each.matches(value)), None):
            return self._add_record(detected, value, line)
        if len(value) > 1 and objects.is_table_row(value, self.overrides):
            return self._add_row(value)
        children = [
            [objects.attach_container(item, value) for item in child]
            if type(child) is list
            else child
            for child in value.values()
            if isinstance(child, dict | list)
        ]
        if sum(self._add_value(child, line, depth + 1) for child in children):
            return True
        return (
            len(value) == 1 and objects.is_table_row(value, self.overrides) and self._add_row(value)
        )

    def _add_row(self, record: Record) -> bool:
        if len(self.row_key_tuples) < MAX_UNRECOGNIZED_RECORDS:
            self.row_key_tuples.add(tuple(record))
        self.format = _TABLE
        self.rows.append(record)
        return True

    def _add_record(self, detected: Format, record: Record, line: int) -> bool:
        if not detected.is_notice or not self.format:
            self.format = detected
        self.statistics.format = self.statistics.format or detected.name
        try:
            try:
                typed = msgspec.convert(record, detected.schema)
            except msgspec.ValidationError:
                cleaned = objects.remove_empty_members(record)
                typed = msgspec.convert(cleaned, detected.schema, strict=False)
            self._add_posts(list(detected.parse_posts(typed)) or [None])
        except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
            self.statistics.record_unreadable_row(line, _describe_error(error))
        return True

    def _add_posts(self, parsed: list[Post | None]) -> None:
        posts = [post for post in parsed if post]
        self.posts += posts
        self.statistics.post_count += len(posts)
        self.statistics.count_skipped_rows(NOT_A_POST, len(parsed) - len(posts))

    def _is_batch_full(self) -> bool:
        record_count = len(self.posts) + len(self.rows)
        return self.pending_bytes >= self.batch_bytes or record_count >= BATCH_RECORDS

    def _flush_batch(self) -> Iterator[pa.Table]:
        posts, rows, depth = self.posts, self.rows, 0
        self.posts, self.rows, self.pending_bytes = [], [], 0
        # The first batches are small, because a sample needs only those.
        self.batch_bytes = min(4 * self.batch_bytes, BATCH_BYTES)
        for _, group in groupby(posts, type):
            yield to_table(list(group))
        while rows:
            columns = objects.flatten_records(rows, self.overrides)
            arrays = {
                heading: objects.to_arrow_column(values)
                for heading in select_headings(list(columns), self.overrides)
                if (values := columns[heading])
            }
            yield from self.get_converter(min(depth, 1)).convert(list(columns), arrays, len(rows))
            rows, depth = objects.extract_nested_comments(rows), depth + 1

    def _finish(self) -> Iterator[pa.Table]:
        yield from self._flush_batch()
        if not self.format:
            if ".json" in self.statistics.name.lower():
                self.statistics.validate_error_rate()
            raise make_missing_columns_error(self.first_unrecognized_keys, self.statistics.name)


def _describe_error(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return NESTING_ERROR
    if isinstance(error, UnicodeError):
        return "it is not valid UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
    return str(error)
