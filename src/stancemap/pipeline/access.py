"""Concurrency control: one writer holds a lock, and readers validate optimistically."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from stancemap.config.toml import STUDY_HEADER
from stancemap.errors import StudyBusyError, StudyError
from stancemap.io.atomic import PARTIAL_PREFIX
from stancemap.io.store import File, Store
from stancemap.pipeline import migrations, order
from stancemap.pipeline.failures import translate_system_errors
from stancemap.pipeline.manifest import Manifest, StageRecord
from stancemap.pipeline.state import StudyState


@contextmanager
def read_study(store: Store, last_stage: str) -> Iterator[StudyState]:
    """Verify the outputs of all stages up to `last_stage`, without locking or writing.

    Raises `StudyBusyError` on exit if another process replaced any of them during the block.
    """
    with translate_system_errors():
        manifest = Manifest.load_existing(store)
        state = StudyState(store, manifest.get_config(store), order.load_stages(), manifest)
        names = [
            stage.name
            for stage in order.select_stages_until(state.stages, last_stage)
            if migrations.has_stage(manifest.format, stage.name)
        ]
        records = _select_records(manifest, names)
        try:
            state.verify_outputs(names)
            yield state
        finally:
            if _select_records(Manifest.load(store), names) != records:
                raise StudyBusyError(
                    f"Another process modified the study in {store.root} while it was being read. "
                    "Wait for that run to finish, then try again."
                )


@contextmanager
def update_study(store: Store, last_stage: str) -> Iterator[StudyState]:
    """Acquire the lock of an existing study, and verify all stages up to `last_stage`."""
    with translate_system_errors():
        Manifest.load_existing(store)
        with lock_study(store), read_study(store, last_stage) as state:
            yield state


@contextmanager
def lock_study(store: Store) -> Iterator[None]:
    """Acquire the exclusive write lock, creating the study directory if necessary."""
    from filelock import FileLock, Timeout

    validate_output_directory(store)
    if not store.has_path(File.MARKER):
        store.prepare_path(File.MARKER).touch()
    lock = FileLock(store.get_path(File.LOCK))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StudyBusyError(
            f"Cannot lock the study in {store.root}: another process is using this output "
            "directory. Wait for it to exit, or pass a different --out."
        ) from None
    try:
        # Temporary files of a killed run go first, to free space on a full disk.
        store.remove_path(File.STAGING)
        for directory in ("", "work/", "work/cache/**/", f"{File.DEMO}/"):
            for partial_directory in store.root.glob(f"{directory}{PARTIAL_PREFIX}*"):
                shutil.rmtree(partial_directory)
        yield
    finally:
        shutil.rmtree(store.get_path(File.STAGING), ignore_errors=True)
        lock.release()


def validate_output_directory(store: Store) -> None:
    """Raise `StudyError` if `store` is not a study and has entries with a study's names."""
    if store.root.is_file():
        raise StudyError(f"{store.root} is a file. Pass a directory for the study.")
    settings = store.get_path(File.SETTINGS)
    if settings.is_file() and settings.read_bytes().startswith(STUDY_HEADER.strip().encode()):
        return
    if store.has_path(File.MARKER):
        return
    for name in (File.SETTINGS, File.REPORT, "results", "work"):
        path = store.get_path(name)
        if path.is_file() or any(path.glob("*")):
            raise StudyError(
                f"{store.root} is not a study, and a run would overwrite its {name}. "
                "Pass a different output directory."
            )


def _select_records(manifest: Manifest, names: list[str]) -> list[StageRecord | None]:
    return [manifest.stages.get(name) if name in manifest.current else None for name in names]
