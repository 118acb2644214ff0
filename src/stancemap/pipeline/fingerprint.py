"""Content digests of files, directories and values."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stancemap.config.section import PathRewriter

DIGEST_LENGTH = 32


class ContentHasher:
    """Computes SHA-256 digests, cached by each file's inode, size and timestamps."""

    def __init__(self, cached_digests: Mapping[str, str] | None = None) -> None:
        self._cached_digests = dict(cached_digests or {})
        self.used_digests: dict[str, str] = {}

    def hash_path(self, path: Path) -> str | None:
        """Return the digest of a file, or of a directory's files and names; None if absent."""
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            names = [file.relative_to(path).as_posix() for file in files]
            return _hash_bytes(json.dumps([names, self.hash_paths(files)]).encode())
        if not path.is_file():
            return None
        stat = path.stat()
        key = f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{path.name}"
        if key not in self._cached_digests:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
                self._cached_digests[key] = digest.hexdigest()[:DIGEST_LENGTH]
        self.used_digests[key] = self._cached_digests[key]
        return self.used_digests[key]

    def hash_paths(self, paths: list[Path]) -> list[str | None]:
        """Return the digests of `paths`, computed in parallel."""
        pool = ThreadPoolExecutor(8)
        try:
            return list(pool.map(self.hash_path, paths))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def hash_value(self, value: object) -> str:
        """Return the digest of `value`. A `Path` in it contributes its base name and content."""
        return _hash_bytes(json.dumps(self._to_json_value(value)).encode())

    @property
    def path_rewriter(self) -> PathRewriter:
        """Replaces each existing path in the settings by its digest."""
        return lambda text, exists: (
            self.hash_value(Path(text)) if text and exists(Path(text)) else text
        )

    def _to_json_value(self, value: Any) -> Any:
        match value:
            case None | str() | int() | float():
                return value
            case Path():
                return [value.name, self.hash_path(value)]
            case bytes():
                return _hash_bytes(value)
            case date():
                return value.isoformat()
            case BaseModel():
                return value.model_dump(mode="json", context=self.path_rewriter)
            case Mapping():
                return [self._to_json_value(item) for item in value.items()]
            case Set():
                return sorted(map(self.hash_value, value))
            case list() | tuple() | range():
                return [self._to_json_value(item) for item in value]
        if dataclasses.is_dataclass(value):
            return {
                f.name: self._to_json_value(getattr(value, f.name))
                for f in dataclasses.fields(value)
            }
        if hasattr(value, "to_dict"):  # a pandas frame or series
            return self.hash_value(value.to_dict())
        return self.hash_value(value.tolist())  # a NumPy array or number


def _hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]
