"""Replacing a study's outputs without destroying content that stancemap did not write."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stancemap.io.store import File, Store
from stancemap.pipeline.state import StudyState
from stancemap.progress import logger


class OutputWriter:
    """Moves, replaces and removes outputs. The caller holds the study lock.

    The digest of each output is journalled in work/written.json before the output is installed.
    Content with any other digest is foreign: it is moved to work/backups/, which no run modifies.
    """

    def __init__(self, state: StudyState) -> None:
        self._store, self._stale_store, self._hasher = state.store, state.stale_store, state.hasher
        self._written_digests = defaultdict[str, set[str | None]](set)
        with suppress(OSError, ValueError, TypeError, AttributeError):
            for name, digests in self._store.read_json(File.WRITTEN_DIGESTS).items():
                self._written_digests[name].update(digests)
        self._written_digests[File.SETTINGS].add(state.manifest.settings_digest)
        for record in state.manifest.stages.values():
            for name, digest in record.outputs.items():
                self._written_digests[name].add(digest)

    def install_output(self, name: str, staging_store: Store) -> str | None:
        """Replace `name` by its version in `staging_store`, if any, and return the new digest."""
        digest = self._hash_output(staging_store, name)
        for store in (self._stale_store, self._store):
            self._back_up_foreign_content(store, name)
        self._record_digest(name, digest)
        self._stale_store.remove_path(name)
        _replace_output(name, staging_store, self._store)
        return digest

    def withdraw_output(self, name: str) -> None:
        """Move `name` to work/stale/ until its stage confirms or replaces it."""
        for store in (self._stale_store, self._store):
            self._back_up_foreign_content(store, name)
        if self._store.has_path(name):
            _replace_output(name, self._store, self._stale_store)

    def restore_output(self, name: str) -> None:
        """Move `name` back from work/stale/, unless the study has a file of that name."""
        if self._stale_store.has_path(name) and not self._store.has_path(name):
            _replace_output(name, self._stale_store, self._store)

    @contextmanager
    def overwrite_output(self, name: str) -> Iterator[None]:
        """Guard a block that writes `name` in place instead of through a staging directory."""
        self._back_up_foreign_content(self._store, name)
        yield
        self._record_digest(name, self._hash_output(self._store, name))

    def _hash_output(self, store: Store, name: str) -> str | None:
        return self._hasher.hash_path(store.get_path(name))

    def _record_digest(self, name: str, digest: str | None) -> None:
        on_disk = {self._hash_output(store, name) for store in (self._store, self._stale_store)}
        self._written_digests[name] = (self._written_digests[name] & on_disk) | {digest}
        journal = {key: sorted(filter(None, value)) for key, value in self._written_digests.items()}
        self._store.write_json(File.WRITTEN_DIGESTS, journal)

    def _back_up_foreign_content(self, store: Store, name: str) -> None:
        digest = self._hash_output(store, name)
        if digest is None or digest in self._written_digests[name]:
            return
        first_path = self._store.prepare_path(f"{File.BACKUPS}/{name}")
        numbered_paths = (
            first_path.with_stem(f"{first_path.stem}.{number}") for number in itertools.count(2)
        )
        backup_path = next(
            path
            for path in itertools.chain([first_path], numbered_paths)
            if not path.exists(follow_symlinks=False)
        )
        store.get_path(name).rename(backup_path)
        logger.warning(
            f"{name} has content that stancemap did not write. It was moved to {backup_path}."
        )


def _replace_output(name: str, source: Store, destination: Store) -> None:
    """Move `name` from `source` to `destination`, or remove it there if `source` lacks it."""
    if not (source.get_path(name).is_file() and destination.get_path(name).is_file()):
        destination.remove_path(name)  # only a file replaces a file atomically
    if source.has_path(name):
        source.get_path(name).replace(destination.prepare_path(name))
