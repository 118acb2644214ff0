"""Weighted mean rating per side from a file with one row per respondent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from stancemap.config.survey import Survey
from stancemap.errors import InputError
from stancemap.evaluation.ratings import SIDES, SurveyMismatchError, load_anes2020, normalize_name
from stancemap.io.tables import normalize_heading, parse_numbers, read_table
from stancemap.progress import logger

STATISTICAL_SUFFIXES = (".dta", ".sav", ".zsav")
DEFAULT_SCALE = (0.0, 100.0)
MAX_SHORT_SCALE_VALUE = 10


@dataclass(frozen=True)
class _RespondentTable:
    table: pd.DataFrame
    """String cells with normalized headings, as returned by `read_table`."""
    variable_labels: Mapping[str, str] = field(default_factory=dict)
    """Each column's variable label."""
    side_labels: Mapping[str, str] = field(default_factory=dict)
    """The value labels of the side column."""

    def resolve_column(self, name: str) -> str:
        if normalize_heading(name) not in self.table:
            raise InputError(f"{self.table.attrs['name']} has no column called {name}.")
        return normalize_heading(name)


def compute_side_means(
    path: Path, settings: Survey, poles: Sequence[str], targets: Sequence[str] = ()
) -> pd.DataFrame:
    """Return `target, liberal, conservative`: the mean ratings of the two `poles`."""
    side = normalize_heading(settings.side_column)
    if path.suffix.lower() in STATISTICAL_SUFFIXES:
        respondents = _read_statistical_file(path, side)
    else:
        respondents = _RespondentTable(read_table(path, [side]))
    side_masks = _build_side_masks(respondents, settings, poles)
    weights = _read_weights(respondents, settings.weight_column)
    columns = _resolve_target_columns(respondents, settings, targets)
    ratings = _read_ratings(respondents.table, columns, settings)
    means = {}
    for name, side_mask in zip(SIDES, side_masks, strict=True):
        side_ratings, weight = ratings[side_mask], weights[side_mask]
        means[name] = (
            side_ratings.mul(weight, axis=0).sum() / side_ratings.notna().mul(weight, axis=0).sum()
        )
    return pd.DataFrame(means).dropna().rename_axis("target").reset_index()


def _read_statistical_file(path: Path, side: str) -> _RespondentTable:
    """Read a Stata or SPSS file. Declared missing values become empty strings."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        frame, meta = read(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path.name} is not a readable Stata or SPSS file: {error}.") from None
    table = frame.astype(str).fillna("").rename(columns=normalize_heading)
    table = table.set_axis(range(1, len(table) + 1))
    table.attrs["name"] = path.name
    if table.columns.has_duplicates:
        duplicate_column = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{path.name} has two columns called {duplicate_column}. Rename one.")
    variable_labels = {
        normalize_heading(name): text or "" for name, text in meta.column_names_to_labels.items()
    }
    labels = {normalize_heading(name): codes for name, codes in meta.variable_value_labels.items()}
    return _RespondentTable(
        table,
        variable_labels,
        {_normalize_code(k): _normalize_code(v) for k, v in labels.get(side, {}).items()},
    )


def _normalize_code(value: object) -> str:
    """Return a canonical code or label: 2, "2.0" and "2,00" are equal, as are "GOP" and "gop"."""
    try:
        return repr(float(str(value).replace(",", ".").replace("−", "-")))
    except ValueError:
        return normalize_name(str(value))


def _match_codes(cells: pd.Series[str], codes: Iterable[object]) -> pd.Series[bool]:
    expected_codes = set(map(_normalize_code, codes))
    return cells.isin([cell for cell in cells.unique() if _normalize_code(cell) in expected_codes])


def _build_side_masks(
    respondents: _RespondentTable, settings: Survey, poles: Sequence[str]
) -> list[pd.Series[bool]]:
    """Return one Boolean respondent mask per pole."""
    sides = {normalize_name(side): codes for side, codes in settings.sides.items()}
    if sides and set(sides) != set(map(normalize_name, poles)):
        raise SurveyMismatchError(
            f"survey.sides names {' and '.join(settings.sides)}, but the study's sides are "
            f"{poles[0]} and {poles[1]}."
        )
    cells = respondents.table[respondents.resolve_column(settings.side_column)]
    labels = cells.map(lambda cell: respondents.side_labels.get(_normalize_code(cell), ""))
    side_masks = []
    for pole in poles:
        codes = sides.get(normalize_name(pole), (pole,))
        for code in codes:  # Reject a mistyped label, which would drop respondents.
            is_present = (_match_codes(cells, [code]) | _match_codes(labels, [code])).any()
            if not is_present and (
                _normalize_code(code) == normalize_name(str(code))
                or not _match_codes(cells, codes).any()
            ):
                observed_values = ", ".join(
                    sorted(set(labels.where(labels != "", cells)) - {""})[:10]
                )
                raise (InputError if sides else SurveyMismatchError)(
                    f"No respondent has {code!r} in {settings.side_column}, whose values are: "
                    f"{observed_values or 'none'}. Set each side's codes in survey.sides."
                )
        side_masks.append(_match_codes(cells, codes) | _match_codes(labels, codes))
    if (side_masks[0] & side_masks[1]).any():
        raise InputError("survey.sides has codes that place some respondents on both sides.")
    # A value such as "liberal." may be a misspelled side, so the exclusion is never silent.
    excluded = labels.where(labels != "", cells)[~side_masks[0] & ~side_masks[1] & (cells != "")]
    if len(excluded):
        counts = excluded.value_counts().head(10)
        values = ", ".join(f"{str(value)[:40]!r} ({count:,})" for value, count in counts.items())
        logger.info(
            f"Survey respondents on neither side are excluded. Their most frequent values of "
            f"{settings.side_column}: {values}. To include one, list it in survey.sides."
        )
    return side_masks


def _read_weights(respondents: _RespondentTable, column: str) -> pd.Series[float]:
    """Return the respondent weights in `column`. A missing weight is 0."""
    if not column:
        return pd.Series(1.0, index=respondents.table.index)
    weights = parse_numbers(
        respondents.table, respondents.resolve_column(column), missing=True
    ).fillna(0)
    if (weights < 0).any() or not weights.any():
        raise InputError(f"The weights in {column} must be zero or more, and not all zero.")
    return weights


def _resolve_target_columns(
    respondents: _RespondentTable, settings: Survey, targets: Sequence[str]
) -> dict[str, str]:
    """Map targets to columns by `settings.columns`, heading, variable label or ANES name."""
    anes = load_anes2020()
    column_by_key = {
        normalize_name(t): v for t, v in zip(anes["target"], anes["variable"], strict=True)
    }
    column_by_key = {
        target: column for target, column in column_by_key.items() if column in respondents.table
    }
    column_by_key |= {
        normalize_name(normalize_heading(title)): column
        for column, title in respondents.variable_labels.items()
    }
    column_by_key |= {normalize_name(column): column for column in respondents.table.columns}
    columns = {
        normalize_name(target): (target, column)
        for target in targets or anes["target"]
        if (
            column := column_by_key.get(normalize_name(target))
            or column_by_key.get(normalize_name(normalize_heading(target)))
        )
    }
    columns |= {
        normalize_name(t): (t, respondents.resolve_column(column))
        for t, column in settings.columns.items()
    }
    if not columns:
        raise SurveyMismatchError(
            f"No column of {respondents.table.attrs['name']} matches a target name. Map "
            "targets to columns in survey.columns."
        )
    return dict(columns.values())


def _read_ratings(
    table: pd.DataFrame, columns: Mapping[str, str], settings: Survey
) -> pd.DataFrame:
    """Return one rating column per target. Raises on a suspected undeclared missing code."""
    low, high = sorted(settings.scale or DEFAULT_SCALE)
    hint = "List the missing-value codes in survey.missing, or set survey.scale."
    ratings = pd.DataFrame(index=table.index)
    for target, column in columns.items():
        cells = table[[column]].mask(_match_codes(table[column], settings.missing), "", axis=0)
        ratings[target] = values = parse_numbers(cells, column, missing=True)
        if not (out_of_range := values[(values < low) | (values > high)]).empty:
            raise InputError(
                f"{table.attrs['name']}, line {out_of_range.index[0]}: {column} is "
                f"{out_of_range.iloc[0]:g}, outside the scale of {low:g} to {high:g}. {hint}"
            )
    valid_ratings = ratings.to_numpy()[ratings.notna().to_numpy()]
    if not valid_ratings.size:
        raise InputError(f"{table.attrs['name']} has no answers about the targets.")
    # On a short scale, codes such as 9 or 99 are within DEFAULT_SCALE but are isolated levels.
    if settings.scale is None and np.quantile(valid_ratings, 0.75) <= MAX_SHORT_SCALE_VALUE:
        levels = np.unique(valid_ratings)
        if (isolated_levels := levels[1:][np.diff(levels) > 1]).size:
            raise InputError(
                f"The answers in {table.attrs['name']} are on a short scale, where "
                f"{isolated_levels[-1]:g} may be a missing-value code. {hint}"
            )
    return ratings
