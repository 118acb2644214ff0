"""Atomic writes of files and directories."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        yield temporary_path
        for file in temporary_path.rglob("*") if temporary_path.is_dir() else [temporary_path]:
            if file.is_file():
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if temporary_path.is_dir() and path.is_dir():
            shutil.move(path, Path(temporary_directory, f"{path.name}.old"))
        temporary_path.replace(path)
