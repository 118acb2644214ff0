"""A streaming parser for JSON documents that may be larger than memory."""

import codecs
import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from stancemap.errors import InputError
from stancemap.ingest.blocks import MAX_LINE_BYTES, make_line_limit_error
from stancemap.ingest.post import Record
from stancemap.io.compression import INVALID_BYTE_HANDLER
from stancemap.io.tables import MAX_BYTES

LENIENT_DECODER = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
MAX_STREAMED_DEPTH = 8
_VALUE_START = re.compile(r"[^\s,\ufeff]")

type Item = tuple[object, Record | None]
"""A value, and the members read so far of the object whose array contains it."""


class JsonSyntaxError(Exception):
    """A document is not valid JSON. The arguments are the line number and the decoder's error."""


class _ValueTooLongError(Exception):
    """A value is longer than `MAX_LINE_BYTES`."""


class DocumentParser:
    """Yields concatenated values, and the items of top-level or oversized arrays one by one."""

    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self.blocks, self.name = blocks, name
        self.decoder = codecs.getincrementaldecoder("utf-8")(INVALID_BYTE_HANDLER)
        self.text, self.position, self.has_more_blocks = "", 0, True
        self.line, self.discarded_length, self.retained_length = 1, 0, 0

    @property
    def offset(self) -> int:
        """The number of characters parsed."""
        return self.discarded_length + self.position

    @property
    def buffered_length(self) -> int:
        """The number of characters read but not yet parsed."""
        return len(self.text) - self.position

    def iterate_items(self) -> Iterator[Item]:
        """Parse the whole document."""
        while character := self._peek():
            yield from self._iterate_array(None, 0) if character == "[" else self._iterate(None, 0)

    def _iterate(self, container: Record | None, depth: int) -> Iterator[Item]:
        try:
            value = self._decode()
        except _ValueTooLongError:
            if (value := (yield from self._stream(container, depth + 1))) is None:
                return
        yield value, container

    def _stream(self, container: Record | None, depth: int) -> Generator[Item, None, Record | None]:
        """Yield the items of an oversized value's oversized arrays, and return what remains."""
        if depth > MAX_STREAMED_DEPTH or self._peek() not in "[{":
            raise make_line_limit_error(self.name)
        if self._peek() == "[":
            yield from self._iterate_array(container, depth)
            return None
        record: Record = {}
        self.position += 1
        while self._peek() != "}":
            start = self.offset
            try:
                key = str(self._decode())
            except _ValueTooLongError:
                raise make_line_limit_error(self.name) from None
            self.position += self._peek() == ":"
            try:
                record[key] = self._decode()
                self._retain(self.offset - start)
            except _ValueTooLongError:
                record[key] = yield from self._stream(record, depth + 1)
        self.position += 1
        return record

    def _retain(self, length: int) -> None:
        self.retained_length += length
        if self.retained_length > MAX_BYTES:
            raise InputError(
                f"{self.name} has a JSON object over the limit of {MAX_BYTES >> 20} MB outside "
                "any array. Save it with one post a line."
            )

    def _iterate_array(self, container: Record | None, depth: int) -> Iterator[Item]:
        self.position += 1
        while self._peek() != "]":
            yield from self._iterate(container, depth)
        self.position += 1

    def _peek(self) -> str:
        """Skip separators, and return the next character, or "" at the end of the document."""
        while not (match := _VALUE_START.search(self.text, self.position)):
            self.position = len(self.text)
            if not self.has_more_blocks:
                return ""
            self._refill()
        self.position = match.start()
        return match[0]

    def _decode(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = LENIENT_DECODER.raw_decode(self.text, self.position)
            except ValueError as error:
                position = getattr(error, "pos", self.position)
                is_near_end = len(self.text) - position < 100 or "Unterminated" in str(error)
                if not self.has_more_blocks or not is_near_end:
                    line = self.line + self.text.count("\n", 0, position)
                    raise JsonSyntaxError(line, error) from None
                if len(self.text) - self.position > MAX_LINE_BYTES:
                    raise _ValueTooLongError from None
            else:
                # A number at the end of the buffer may continue in the next block.
                if len(self.text) - end > 2 or not self.has_more_blocks:
                    self.position = end
                    return value
            self._refill()

    def _refill(self) -> None:
        """Discard the parsed text and double the rest, which keeps retries linear in total."""
        self.line += self.text.count("\n", 0, self.position)
        self.discarded_length += self.position
        parts = [self.text[self.position :]]
        length, min_length = len(parts[0]), min(2 * len(parts[0]), MAX_LINE_BYTES)
        while self.has_more_blocks and (length <= min_length or len(parts) == 1):
            block = next(self.blocks, None)
            self.has_more_blocks = block is not None
            parts.append(self.decoder.decode(block or b"", final=block is None))
            length += len(parts[-1])
        self.text, self.position = "".join(parts), 0


def find_next_value(text: str, position: int) -> int:
    """Return the index of the first character from `position` that is not a separator."""
    match = _VALUE_START.search(text, position)
    return match.start() if match else len(text)
