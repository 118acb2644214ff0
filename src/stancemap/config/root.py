"""The root of the settings schema, and the presets."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from stancemap.config.communities import Communities
from stancemap.config.estimate import Estimate
from stancemap.config.generate import Generate
from stancemap.config.ideology import Ideology
from stancemap.config.methods import COMBINED, METHODS, PAPER, Method
from stancemap.config.outlets import Outlets
from stancemap.config.posts import Posts
from stancemap.config.score import Score
from stancemap.config.section import PathRewriter, Section
from stancemap.config.slurm import Slurm
from stancemap.config.statements import Statements
from stancemap.config.survey import Survey
from stancemap.config.target import Target
from stancemap.config.train import Train

Preset = Literal["quick", "full", "paper"]

PRESETS = {"paper": {"methods": list(PAPER)}}


class Config(Section):
    """Every setting of a study. The defaults are the `quick` preset."""

    preset: Preset = Field(
        "quick",
        description="The defaults to start from: quick (two cores), full (one GPU) or paper "
        "(the published recipe).",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same results.")
    methods: tuple[Method, ...] = Field(
        (COMBINED,),
        min_length=1,
        description=f"How stances are estimated: any of {', '.join(METHODS)}.",
    )
    targets: tuple[Target, ...] = Field(
        (),
        description='A targets file, or a list such as ["Joe Biden", "vaccines"], or anes2020 for '
        "that survey's 30. Unset or auto: the built-in targets that the posts mention, and 15 "
        "discovered ones (anes2020 in the paper preset).",
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="Where models run: auto, cpu, mps, cuda (every GPU) or cuda:N (one).",
    )
    executor: Literal["local", "slurm"] = Field(
        "local", description="Where shards of work run: local or slurm."
    )
    posts: Posts = Posts()
    outlets: Outlets = Outlets()
    communities: Communities = Communities()
    ideology: Ideology = Ideology()
    train: Train = Train()
    generate: Generate = Generate()
    statements: Statements = Statements()
    score: Score = Score()
    estimate: Estimate = Estimate()
    survey: Survey = Survey()
    slurm: Slurm = Slurm()

    _has_selected_targets: bool = False

    @property
    def has_automatic_targets(self) -> bool:
        """Whether the `targets` stage selects the targets. They are empty until it has run."""
        return self._has_selected_targets or not self.targets

    def fill_targets(self, targets: Iterable[Target]) -> Self:
        """Return a copy with the `targets` that the `targets` stage selected."""
        config = self.model_copy(update={"targets": tuple(targets)})
        config._has_selected_targets = True
        return config

    @field_validator("methods")
    @classmethod
    def _sort_methods(cls, methods: tuple[Method, ...]) -> tuple[Method, ...]:
        return tuple(method for method in METHODS if method in methods)

    def dump_settings(self, rewrite: PathRewriter | None = None) -> dict[str, Any]:
        """Return the settings as JSON values, with `rewrite` applied to each path."""
        return self.model_dump(mode="json", context=rewrite, exclude_none=True)

    def list_paths(self) -> list[tuple[str, Callable[[Path], bool]]]:
        """Return the value of each path setting, with the predicate that tests its existence."""
        path_settings = []

        def record_path(value: str, exists: Callable[[Path], bool]) -> str:
            path_settings.append((value, exists))
            return value

        self.dump_settings(record_path)
        return [(value, exists) for value, exists in path_settings if value]

    def rewrite_paths(self, rewrite: PathRewriter) -> Self:
        """Return a copy with `rewrite` applied to each path."""
        return self.model_validate(self.dump_settings(rewrite))

    def dump_public_settings(self) -> dict[str, Any]:
        """Return the shareable settings: base names for paths, and no cluster settings."""
        settings = self.dump_settings(lambda value, _: get_public_name(value))
        omitted_keys = {"executor", "slurm"} | (set() if self.targets else {"targets"})
        return {key: value for key, value in settings.items() if key not in omitted_keys}


def get_public_name(value: str) -> str:
    """Return the base name of an absolute path; any other value unchanged."""
    return Path(value).name if Path(value).is_absolute() else value


def get_sections() -> dict[str, type[Section]]:
    """Return the section classes by name."""
    fields = Config.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Section)}


def get_preset_settings(preset: str) -> dict[str, Any]:
    """Return the overrides of `preset`, collected from the `PRESETS` of each section's module."""
    section_settings = {
        name: dict(getattr(sys.modules[section.__module__], "PRESETS", {}).get(preset, {}))
        for name, section in get_sections().items()
    }
    return {"preset": preset, **PRESETS.get(preset, {}), **section_settings}
