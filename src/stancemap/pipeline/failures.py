"""Translating operating-system failures into `ResourceError`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stancemap.errors import ResourceError

RESUME_ADVICE = "run the same command again: finished work is kept."

# DuckDB, Arrow, SQLite, safetensors and torch each have their own exception types for these.
DISK_FULL_PATTERN = re.compile(
    r"No space left on device|Disk quota exceeded|disk is full|not enough space on the disk"
)
OUT_OF_MEMORY_PATTERN = re.compile(
    r"[Oo]ut of [Mm]emory|(?:can't|Cannot|[Ff]ailed to) allocate memory|bad_alloc"
)


@contextmanager
def translate_system_errors() -> Iterator[None]:
    """Re-raise a full disk, a failed allocation or another `OSError` as `ResourceError`."""
    try:
        yield
    except Exception as error:
        for cause in _iterate_causes(error):
            if isinstance(cause, KeyboardInterrupt):  # DuckDB wraps it
                raise KeyboardInterrupt from None
            if DISK_FULL_PATTERN.search(str(cause)):
                raise ResourceError(
                    f"The disk is full. Free some space and {RESUME_ADVICE}"
                ) from error
            if isinstance(cause, MemoryError) or OUT_OF_MEMORY_PATTERN.search(str(cause)):
                raise ResourceError(
                    "Out of memory. Free some, or choose a smaller model or batch, "
                    f"and {RESUME_ADVICE}"
                ) from error
        if isinstance(error, OSError) and error.strerror and not isinstance(error, BrokenPipeError):
            raise ResourceError(f"{error.strerror}: {error.filename or 'a file'}.") from error
        raise


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
