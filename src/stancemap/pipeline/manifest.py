"""work/manifest.json: the format, the settings and the stage records of a study."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from stancemap.config import Config
from stancemap.errors import StudyError
from stancemap.io.store import File, Store
from stancemap.pipeline.migrations import FORMAT, migrate_settings

RERUN_ADVICE = "Run the study's `stancemap run` command again."
RECORDED_PACKAGES = (
    "stancemap",
    "duckdb",
    "graspologic-native",
    "onnxruntime",
    "scikit-learn",
    "torch",
    "transformers",
)


class StageRecord(BaseModel):
    """The last successful execution of a stage."""

    fingerprint: dict[str, str | None]
    """The digest of each dependency."""
    outputs: dict[str, str | None]
    """The digest of each declared output; None for one that was not written."""
    seconds: float = 0
    finished_at: float | None = None
    """Unix time. It lets a reader detect a concurrent execution with identical outputs."""
    packages: dict[str, str] = {}
    models: dict[str, str | None] = {}
    """The hub revision or directory digest of each model."""


class Manifest(BaseModel):
    """The content of work/manifest.json."""

    format: int = FORMAT
    posts: tuple[str, ...] = ()
    settings: dict[str, Any] = {}
    """In the schema of `format`, and with absolute paths, unlike study.toml."""
    has_automatic_targets: bool = False
    """Whether the targets in `settings` were selected by the `targets` stage."""
    copies: dict[str, str] = {}
    """Maps the path of each input file in `settings` to the name of its copy in the study."""
    settings_digest: str | None = None
    """The digest of study.toml as written."""
    stages: dict[str, StageRecord] = {}
    current: list[str] = []
    """The stages whose outputs are up to date with `posts` and `settings`."""

    @classmethod
    def load(cls, store: Store) -> Manifest:
        """Read the manifest. A missing or corrupt file gives an empty manifest."""
        try:
            content = store.read_json(File.MANIFEST)
            if content["format"] > FORMAT:
                raise StudyError(
                    f"{store.root} was written by a newer stancemap (format {content['format']}; "
                    f"this one reads up to {FORMAT}). Upgrade stancemap to open it."
                )
            return cls.model_validate(content)
        except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
            return cls()

    @classmethod
    def load_existing(cls, store: Store) -> Manifest:
        """Read the manifest, raising `StudyError` if `store` has no completed stage."""
        manifest = cls.load(store)
        if manifest.settings:
            return manifest
        if store.has_path(File.MARKER):
            raise StudyError(f"{store.root} has no record of a finished stage. {RERUN_ADVICE}")
        raise StudyError(f"{store.root} is not a study: it has no {File.MANIFEST}. Check the path.")

    def save(self, store: Store) -> None:
        store.write_json(File.MANIFEST, self.model_dump(mode="json"))

    def get_config(self, store: Store, *, originals: bool = False) -> Config:
        """Return the recorded settings, with input files replaced by their copies in `store`.

        With `originals`, an input file that still exists keeps its own path.
        """

        def resolve_path(value: str, exists: Callable[[Path], bool]) -> str:
            if value not in self.copies or (originals and exists(Path(value))):
                return value
            return str(store.get_path(self.copies[value]))

        try:
            config = Config.model_validate(migrate_settings(self.settings, self.format))
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise StudyError(
                f"{store.root} has a setting that this stancemap does not accept ({key}). "
                "Upgrade stancemap, or run the study again."
            ) from None
        config = config.rewrite_paths(resolve_path)
        return config.fill_targets(config.targets) if self.has_automatic_targets else config


@cache
def get_package_versions() -> dict[str, str]:
    """Return the versions of the installed packages that can affect results."""
    versions = {}
    for name in RECORDED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
