"""A text file of any size as blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np

from stancemap.errors import InputError

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 32 << 20


def iterate_utf8_blocks(head: bytes, stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    """Yield `head` and the rest of `stream` as UTF-8. Invalid bytes of UTF-8 input are kept."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    block, has_cr_line_endings = head, None
    while block:
        if encoding != "utf-8":
            block = decoder.decode(block).encode()
        if has_cr_line_endings is None:
            block = block.removeprefix(codecs.BOM_UTF8)
            has_cr_line_endings = (
                block.count(b"\r") > 2 * block.count(b"\n") and b"\r\n" not in block
            )
        yield block.replace(b"\r", b"\n") if has_cr_line_endings else block
        block = stream.read(BLOCK_BYTES)


def iterate_byte_range(stream: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """Yield the lines that begin between the byte offsets `start` and `end`."""
    stream.seek(max(start - 1, 0))
    if start:
        stream.readline(MAX_LINE_BYTES + 1)
    while (remaining_bytes := end - stream.tell()) > 0 and (
        block := stream.read(min(BLOCK_BYTES, remaining_bytes))
    ):
        is_last = len(block) == remaining_bytes and not block.endswith(b"\n")
        yield block + stream.readline(MAX_LINE_BYTES + 1) if is_last else block


def align_blocks_to_lines(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Regroup blocks so that none ends inside a line."""
    pending: list[bytes] = []
    for block in blocks:
        first, line_end = block.find(b"\n"), block.rfind(b"\n") + 1
        if sum(map(len, pending)) + (first if line_end else len(block)) > MAX_LINE_BYTES:
            raise make_line_limit_error(name)
        if line_end:
            yield b"".join([*pending, memoryview(block)[:line_end]])
            pending.clear()
        pending.append(block[line_end:])
    if rest := b"".join(pending):
        yield rest


def make_line_limit_error(name: str) -> InputError:
    """Build the error for a record longer than `MAX_LINE_BYTES`."""
    return InputError(
        f"{name} has a line or record over the limit of {MAX_LINE_BYTES >> 20} MB. "
        "Save it with one post a line."
    )


def count_byte(block: bytes, character: bytes) -> int:
    """Count the occurrences of one byte, several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == character[0]))
