"""Decompression and decoding of input files."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from stancemap.errors import InputError

ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874", "cp932", "cp949", "gb18030"),
    *("big5hkscs", "koi8-r", *(f"cp{page}" for page in range(1250, 1257))),
)
"""Unicode, and the code pages in which Excel saves CSV."""
_PRIORS = {"cp1252": 2.0}
"""A few accented names fit several code pages about equally."""
INVALID_BYTE_HANDLER = "stancemap.invalid-bytes"
"""The `errors` argument for decoding UTF-8 that may contain invalid bytes."""
_CESU_SURROGATES = re.compile(rb"(?:\xed[\xa0-\xbf][\x80-\xbf]){1,2}")
_CORRUPTION_ERRORS = (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


@contextmanager
def open_bytes(path: Path, member: str | None = None) -> Iterator[IO[bytes]]:
    """Open a file, or a member of a zip file, and undo gzip, bzip2, xz or zstd compression.

    Compression is recognised by content. A stream that is damaged or ends early is an error.
    """
    name = f"{path.name}/{member}" if member else path.name
    with ExitStack() as stack:
        try:
            if member:
                raw = stack.enter_context(zipfile.ZipFile(path)).open(member)
            else:
                raw = path.open("rb")
            stream = stack.enter_context(_open_decompressor(stack.enter_context(raw)))
        except (*_CORRUPTION_ERRORS, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {path}: {cause}.") from None
        try:
            yield stream
        except (*_CORRUPTION_ERRORS, EOFError) as error:
            if getattr(error, "errno", None):  # An operating system error, not corrupt content.
                raise
            raise InputError(
                f"{name} is damaged or ends early ({error}). Download or copy it again."
            ) from None


def _open_decompressor(raw: IO[bytes]) -> IO[bytes]:
    magic = cast(io.BufferedReader, raw).peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=raw))
    if magic.startswith(b"BZh") and magic[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.BZ2File(raw)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(raw)
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        # Reddit's dumps are compressed with a 2 GiB window.
        window = {int(zstd.DecompressionParameter.window_log_max): 31}
        return cast(IO[bytes], zstd.ZstdFile(raw, options=window))
    return raw


def read_bytes(path: Path, limit: int, member: str | None = None) -> bytes:
    """Read a whole file that is at most `limit` bytes once decompressed."""
    data = bytearray()
    with open_bytes(path, member) as stream:
        while block := stream.read(1 << 22):
            data += block
            if len(data) > limit:
                raise InputError(f"{path.name} is over the limit of {limit >> 20} MB.")
    return bytes(data)


def detect_encoding(sample: bytes) -> str | None:
    """Return the codec name of `sample`, or None if it is not text.

    A sample in which valid UTF-8 sequences are not outnumbered by invalid ones is UTF-8.
    """
    text = _CESU_SURROGATES.sub(b"", sample).decode(errors="replace")
    non_ascii_count = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * text.count("\ufffd") <= non_ascii_count and 20 * text.count("\0") <= len(text):
        return "utf-8"
    import chardet

    if b"\0" not in sample:  # Headings, ids and times would dilute the evidence.
        sample = b" ".join(cell for cell in re.split(rb'[,;"\t\n]', sample) if not cell.isascii())
    results = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS)
    scores = {codecs.lookup(r["encoding"]).name: r["confidence"] for r in results if r["encoding"]}
    return max(scores, key=lambda name: scores[name] * _PRIORS.get(name, 1), default=None)


def _decode_invalid_bytes(error: UnicodeError) -> tuple[str, int]:
    """Decode R's surrogate pairs, read a stray byte as Windows-1252, and drop a cut sequence."""
    assert isinstance(error, UnicodeDecodeError)
    if pair := _CESU_SURROGATES.match(error.object, error.start):
        units = pair[0].decode(errors="surrogatepass").encode("utf-16", "surrogatepass")
        return units.decode("utf-16", "ignore"), pair.end()
    invalid = error.object[error.start : error.end]
    return invalid.decode("cp1252", "ignore") if len(invalid) == 1 else "", error.end


codecs.register_error(INVALID_BYTE_HANDLER, _decode_invalid_bytes)


def decode_text(data: bytes, name: str) -> str:
    """Decode the whole content of the file `name`."""
    encoding = detect_encoding(data)
    text = data.decode(encoding, INVALID_BYTE_HANDLER) if encoding else "\0"
    if "\0" in text:
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8.")
    return text.removeprefix("\ufeff")
