"""Expansion of input paths, directories and globs into files."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stancemap.errors import InputError
from stancemap.io.store import File

_STUDY_OUTPUTS = ("work", "results", File.SETTINGS, File.REPORT)


def find_files(inputs: Sequence[str | Path], study_directory: Path | None = None) -> list[Path]:
    """List each file once, in a fixed order, without hidden files or study outputs."""
    outputs = (
        [study_directory.resolve() / name for name in _STUDY_OUTPUTS] if study_directory else []
    )
    files_by_real_path: dict[Path, Path] = {}
    for pattern in inputs:
        path = Path(pattern).expanduser()
        matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        if not matches:
            raise InputError(f"There is no file or folder at {pattern}.")
        files = [file for match in sorted(matches) for file in _walk_files(Path(match).absolute())]
        if not any(map(path.resolve().is_relative_to, outputs)):
            files = [f for f in files if not any(map(f.resolve().is_relative_to, outputs))]
        if not files:
            raise InputError(f"{pattern} holds no files of posts.")
        for file in files:
            if not file.is_file():
                raise InputError(f"{file} is a broken link or a pipe, not a file.")
            files_by_real_path.setdefault(file.resolve(), file)
    return sorted(files_by_real_path.values())


def is_hidden(name: str) -> bool:
    """Tell whether `name` is a hidden, metadata or spreadsheet lock file."""
    return name.startswith((".", "~$", "__MACOSX"))


def _walk_files(path: Path) -> Iterator[Path]:
    def raise_walk_error(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    if not path.is_dir():
        yield path
        return
    visited = set()
    for name, subdirectories, files in os.walk(path, onerror=raise_walk_error, followlinks=True):
        directory = Path(name)
        if directory.resolve() in visited:
            subdirectories.clear()
            continue
        visited.add(directory.resolve())
        # The outputs of a study inside the input directory would duplicate its posts.
        study_outputs = _STUDY_OUTPUTS if (directory / File.MANIFEST).exists() else ()
        subdirectories[:] = sorted(
            name for name in subdirectories if not is_hidden(name) and name not in study_outputs
        )
        yield from (
            directory / name for name in files if not is_hidden(name) and name not in study_outputs
        )
