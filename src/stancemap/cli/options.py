"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from stancemap.config.methods import COMBINED, METHODS
from stancemap.errors import SettingsError
from stancemap.pipeline.order import STAGE_NAMES

StudyDirectory = Annotated[Path, Argument(metavar="DIR", help="The study directory.")]
OutputDirectory = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The study directory.")]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Settings, as `init` or a run wrote them.")
]
Preset = Annotated[
    str | None,
    Option(
        metavar="NAME", help="quick (default; two cores), full (one GPU) or paper (as published)."
    ),
]
Methods = Annotated[
    list[str] | None,
    Option(
        "--method",
        metavar="NAME",
        help=f"Any of: {', '.join(METHODS)}. Default: {COMBINED}. May be repeated.",
    ),
]
Until = Annotated[
    str | None,
    Option(
        metavar="STAGE",
        help=f"Stop after one of: {', '.join(STAGE_NAMES[:-1])}.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any setting, such as seed=1. May be repeated."),
]


def collect_settings(assignments: list[str] | None, options: dict[str, Any]) -> dict[str, Any]:
    """Merge the `options` that are not None with the `--set` assignments, which take precedence."""
    overrides = {key: value for key, value in options.items() if value is not None}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise SettingsError(f"--set takes KEY=VALUE, such as seed=1, not {assignment!r}.")
        overrides[key.strip()] = value.strip()
    return overrides
