"""Comparing a study's stage records with its current inputs and settings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Literal

from stancemap.config import Config
from stancemap.config.target import Target
from stancemap.errors import StudyError
from stancemap.io.store import File, Store
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.manifest import RERUN_ADVICE, Manifest
from stancemap.pipeline.stage import Stage

# Fingerprint keys are stored in the manifest and printed as "{key} changed".
VERSION_KEY = "stancemap"
POSTS_KEY = "the posts"
EXTRA_KEY = "a setting"


@dataclass(frozen=True)
class StageStatus:
    """The state of a stage and, if it is stale, the reason."""

    state: Literal["done", "stale", "left", "not needed"]
    reason: str = ""

    @property
    def is_pending(self) -> bool:
        return self.state in ("stale", "left")


class StudyState:
    """A study directory with the settings and posts that it should be up to date with."""

    def __init__(
        self,
        store: Store,
        config: Config,
        stages: Sequence[Stage],
        manifest: Manifest | None = None,
    ) -> None:
        self.store, self.config, self.stages = store, config, stages
        self.stale_store = Store(store.get_path(File.STALE))
        self.manifest = manifest or Manifest.load(store)
        self.hasher = ContentHasher()
        with suppress(OSError, ValueError, TypeError):
            self.hasher = ContentHasher(store.read_json(File.DIGESTS))
        self.posts: tuple[str, ...] = ()
        self.sources: list[Path] = []
        self.load_automatic_targets()

    def load_automatic_targets(self) -> None:
        """Fill `config.targets` from the `targets` stage's output, unless the user named them."""
        if self.config.has_automatic_targets:
            # A missing or damaged file makes that stage pending, so it is written again.
            with suppress(OSError, ValueError, TypeError, AttributeError):
                groups = self.store.read_json(File.TARGETS).values()
                targets = [Target.model_validate(entry) for group in groups for entry in group]
                self.config = self.config.fill_targets(targets)

    def find_sources(self, posts: Sequence[str]) -> None:
        """Expand `posts` to raw input files. Until this is called they count as unchanged."""
        self.sources = [
            path
            for stage in self.stages
            if stage.sources
            for path in stage.sources(posts, self.store.root)
        ]
        self.posts = tuple(str(Path(name).expanduser().absolute()) for name in posts)

    @cached_property
    def _sources_digest(self) -> str:
        self.hasher.hash_paths(self.sources)  # fills the cache in parallel
        return self.hasher.hash_value(self.sources)

    @cached_property
    def _label_store_digest(self) -> str | None:
        """Hashed once, so that a label saved during a run is left for the next run."""
        return self.hasher.hash_path(self.store.get_path(File.LABEL_STORE))

    def compute_fingerprint(self, stage: Stage) -> dict[str, str | None]:
        """Return the digest of each dependency of `stage`; an empty dict if it is disabled."""
        if not stage.is_enabled(self.config):
            return {}
        hasher = self.hasher
        settings = self.config.model_dump(
            mode="json",
            include={key.partition(".")[0] for key in stage.settings},
            context=hasher.path_rewriter,
        )
        fingerprint: dict[str, str | None] = {VERSION_KEY: str(stage.version)}
        for key in stage.settings:
            value: Any = reduce(lambda section, name: section[name], key.split("."), settings)
            for name, entry in (value if isinstance(value, dict) else {"": value}).items():
                fingerprint[f"{key}.{name}".strip(".")] = hasher.hash_value(entry)
        fingerprint[EXTRA_KEY] = hasher.hash_value(stage.extra(self.config))
        for path in stage.list_data_files():
            fingerprint[f"the bundled {path.parent.name}/{path.name}"] = hasher.hash_path(path)
        if stage.sources and self.sources:
            fingerprint[POSTS_KEY] = self._sources_digest
        elif stage.sources and stage.name in self.manifest.stages:
            fingerprint[POSTS_KEY] = self.manifest.stages[stage.name].fingerprint[POSTS_KEY]
        return fingerprint | {name: self.hash_output(name) for name in stage.reads}

    def hash_output(self, name: str) -> str | None:
        """Return the digest of an output, in the study or else in work/stale/."""
        if name == File.LABEL_STORE:
            return self._label_store_digest
        store = self.store if self.store.has_path(name) else self.stale_store
        return self.hasher.hash_path(store.get_path(name))

    def list_damaged_outputs(self, stage_name: str) -> list[str]:
        """Return the outputs of a stage whose digests differ from the recorded ones."""
        outputs = self.manifest.stages[stage_name].outputs
        return [name for name, digest in outputs.items() if self.hash_output(name) != digest]

    def get_status(self, stage: Stage) -> StageStatus:
        """Return the status of `stage`, given the current content of the files that it reads."""
        record = self.manifest.stages.get(stage.name)
        if not record:
            return StageStatus("left")
        current, recorded = self.compute_fingerprint(stage), record.fingerprint
        if current != recorded:
            keys = [key for key in current | recorded if current.get(key) != recorded.get(key)]
            # `keys` is empty if the stage only gained or lost an input that is absent.
            cause = next(iter(keys), VERSION_KEY) if current and recorded else EXTRA_KEY
            return StageStatus("stale", f"{cause} changed")
        if damaged_outputs := self.list_damaged_outputs(stage.name):
            return StageStatus("stale", f"{damaged_outputs[0]} is missing, edited or damaged")
        return StageStatus("done" if current else "not needed")

    def get_statuses(self) -> dict[str, StageStatus]:
        """Return every stage's status. A stage that reads a pending stage's output is stale."""
        statuses: dict[str, StageStatus] = {}
        pending_outputs: dict[Path, str] = {}
        for stage in self.stages:
            status = self.get_status(stage)
            inputs = [path for name in stage.reads for path in (Path(name), Path(name).parent)]
            blocking_stages = [pending_outputs[path] for path in inputs if path in pending_outputs]
            if blocking_stages and status.state == "done":
                status = StageStatus("stale", f"it waits for {blocking_stages[0]}")
            if status.is_pending:
                pending_outputs |= {Path(name): stage.name for name in stage.writes}
            statuses[stage.name] = status
        return statuses

    def verify_outputs(self, stage_names: Sequence[str]) -> None:
        """Raise `StudyError` unless these stages are current and their outputs are unmodified."""
        for name in stage_names:
            if name not in self.manifest.current:
                raise StudyError(f"The study has not finished its {name} stage. {RERUN_ADVICE}")
        damaged_outputs = [
            output for name in stage_names for output in self.list_damaged_outputs(name)
        ]
        copies = self.manifest.copies.values()
        damaged_outputs += [
            name for name in copies if self.hash_output(name) != Path(name).parent.name
        ]
        if damaged_outputs:
            raise StudyError(
                f"The study's {damaged_outputs[0]} is missing, edited or damaged. {RERUN_ADVICE}"
            )
