"""The registry of stages, in execution order."""

from collections.abc import Sequence
from importlib import import_module

from stancemap.errors import SettingsError
from stancemap.pipeline.stage import Stage

STAGE_NAMES = (
    "ingest",
    "targets",
    "outlets",
    "positions",
    "communities",
    "ideology",
    "network",
    "flows",
    "mentions",
    "train",
    "generate",
    "score",
    "estimate",
    "poll",
    "evaluate",
    "report",
)


def load_stages() -> list[Stage]:
    """Import and return all stages."""
    return [import_module(f"stancemap.pipeline.stages.{name}").STAGE for name in STAGE_NAMES]


def select_stages_until(stages: Sequence[Stage], last_stage: str | None) -> Sequence[Stage]:
    """Return `stages` up to and including `last_stage`; all of them if it is None."""
    names = [stage.name for stage in stages]
    if last_stage is None:
        return stages
    if last_stage not in names:
        raise SettingsError(
            f"There is no stage named {last_stage}. The stages are {', '.join(names)}."
        )
    return stages[: names.index(last_stage) + 1]
