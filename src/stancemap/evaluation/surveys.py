"""Loading of built-in surveys and survey files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stancemap.config.survey import Survey
from stancemap.errors import InputError, StancemapError
from stancemap.evaluation.inputs import normalize_integer_labels, validate_unique_keys
from stancemap.evaluation.ratings import (
    SIDES,
    Ratings,
    SurveyMismatchError,
    load_anes2020,
)
from stancemap.evaluation.respondents import STATISTICAL_SUFFIXES, compute_side_means
from stancemap.io.tables import normalize_heading, parse_numbers, read_table
from stancemap.outlets.poles import US_SIDE_NAMES, get_us_side

_ANES_TITLE = "the American National Election Studies' 2020 Exploratory Testing Survey"
_SPLITS = {
    "anes2020": (("democrat", "republican"), "Democrats and Republicans"),
    "anes2020-ideology": (SIDES, "self-placed liberals and conservatives"),
}
_RESPONDENTS_HINT = "For a row per respondent, name the side column (survey.side_column)."


class SurveyNotApplicableError(StancemapError):
    """The survey is valid but does not match the study's sides, targets or dates."""


def load_survey(
    settings: Survey, poles: Sequence[str] = SIDES, targets: Sequence[str] = ()
) -> Ratings:
    """Load the ratings for a study whose sides are `poles` (empty, or two names)."""
    if settings.file is None:
        return _load_built_in_survey(
            "anes2020" if settings.name == "auto" else settings.name, poles
        )
    path = Path(settings.file)
    if not path.is_file():
        raise InputError(
            f"There is no survey file {settings.file}. Give a file, {', '.join(_SPLITS)} or none."
        )
    if settings.side_column:
        table = compute_side_means(path, settings, _require_poles(poles), targets)
    elif path.suffix.lower() in STATISTICAL_SUFFIXES:
        raise InputError(f"{path.name} is read as a row per respondent. {_RESPONDENTS_HINT}")
    else:
        table = _read_mean_ratings(path, poles, settings)
    return Ratings(f"the survey in {path.name}", settings.date, table)


def _require_poles(poles: Sequence[str]) -> Sequence[str]:
    if not poles:
        raise SurveyNotApplicableError(
            "The survey is split by side, and this study's authors have no sides."
        )
    return poles


def _load_built_in_survey(name: str, poles: Sequence[str]) -> Ratings:
    if name not in _SPLITS:
        raise SurveyNotApplicableError("survey.name is none.")
    columns, split_description = _SPLITS[name]
    sides = [get_us_side(pole) or "" for pole in _require_poles(poles)]
    if set(sides) != set(SIDES):
        raise SurveyNotApplicableError(
            f"ANES 2020 rates US liberals and conservatives, but this study's sides are "
            f"{poles[0]} and {poles[1]}. Pass a survey file with --survey."
        )
    table = load_anes2020()[["target", *(columns[SIDES.index(side)] for side in sides)]]
    return Ratings(
        f"{_ANES_TITLE} ({split_description})",
        "April 2020",
        table.set_axis(["target", *SIDES], axis=1),
    )


def _read_mean_ratings(path: Path, poles: Sequence[str], settings: Survey) -> pd.DataFrame:
    """Read a table of mean ratings by side or by community."""
    names = [normalize_heading(pole) for pole in poles or SIDES]
    aliases = {name: US_SIDE_NAMES.get(get_us_side(name) or "", ()) for name in names}
    try:
        table = read_table(path, ["target"], aliases)
    except StancemapError as error:
        hint = f" {_RESPONDENTS_HINT}" if "header row" in str(error) else ""
        raise InputError(f"{error}{hint}") from None
    if {"community", "rating"} <= set(table):
        table["community"] = normalize_integer_labels(table["community"])
        keys, values = ["community", "target"], {"rating": "rating"}
    elif set(names) <= set(table):
        _require_poles(poles)
        keys, values = ["target"], dict(zip(SIDES, names, strict=True))
    else:
        _require_poles(poles)
        raise (SurveyMismatchError if len(table.columns) > 2 else InputError)(
            f"{path.name} needs the columns target, {names[0]} and {names[1]}; or community, "
            "target and rating."
        )
    validate_unique_keys(table, keys)
    codes = [str(code) for code in settings.missing]
    means = {
        name: parse_numbers(table.replace({column: codes}, ""), column, missing=True)
        for name, column in values.items()
    }
    if (complete_rows := table[keys].assign(**means).dropna()).empty:
        raise InputError(f"{path.name} has no complete row of ratings.")
    return complete_rows.reset_index(drop=True)
