"""Readers for the scores and shares files of `stancemap evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.evaluation.ratings import normalize_name
from stancemap.io.tables import parse_numbers, read_table


def validate_unique_keys(table: pd.DataFrame, keys: Sequence[str]) -> None:
    """Raise `InputError` if `table` is empty, or a row's `keys` are empty or duplicated."""
    name, cells = table.attrs["name"], table[list(keys)]
    if table.empty:
        raise InputError(f"{name} has a header but no rows.")
    for column in keys:
        if (is_empty := cells[column] == "").any():
            raise InputError(f"{name}, line {table.index[is_empty][0]}, has no {column}.")
    normalized_keys = cells.apply(
        lambda column: column.map({c: normalize_name(c) for c in column.unique()})
    )
    if (is_duplicate := normalized_keys.duplicated()).any():
        key_description = ", ".join(
            f"{column} {cells[column][is_duplicate].iloc[0]}" for column in keys
        )
        raise InputError(f"{name}, line {table.index[is_duplicate][0]}, repeats {key_description}.")


def normalize_integer_labels(labels: pd.Series[str]) -> pd.Series[str]:
    """Normalize spreadsheet renderings of an integer label: `3.0` and `03` become `3`."""
    return labels.str.replace(r"^0*(\d+?)(?:[.,]0+)?$", r"\1", regex=True)


def read_scores(path: Path) -> pd.DataFrame:
    """Read `community, target, stance` and the optional `method`, `prompt` and `seed`."""
    table = read_table(path, ["community", "target", "stance"])
    # A study that pools its seeds or prompts may leave those cells empty.
    runs = {
        name: normalize_integer_labels(table[name]).replace("", "all") if name in table else "all"
        for name in ("method", "prompt", "seed")
    }
    canonical_targets = (
        table["target"].groupby(table["target"].map(normalize_name)).transform("first")
    )
    table = table.assign(
        **runs, community=normalize_integer_labels(table["community"]), target=canonical_targets
    )
    keys = [*runs, "community", "target"]
    validate_unique_keys(table, keys)
    return table[keys].assign(stance=parse_numbers(table, "stance", missing=True))


def read_shares(path: Path) -> pd.DataFrame:
    """Read `community, liberal_share`, preserving the row order (descending community size)."""
    table = read_table(path, ["community", "liberal_share"])
    table["community"] = normalize_integer_labels(table["community"])
    validate_unique_keys(table, ["community"])
    shares = parse_numbers(table, "liberal_share", missing=True)
    if not (out_of_range := shares[(shares < 0) | (shares > 1)]).empty:
        raise InputError(
            f"{path.name}, line {out_of_range.index[0]}: liberal_share is "
            f"{out_of_range.iloc[0]:g}. Expected a value from 0 to 1, or a percentage with %."
        )
    if "sided_share" in table:
        table["sided_share"] = parse_numbers(table, "sided_share", missing=True)
    return table.filter(["community", "name", "sided_share"]).assign(liberal_share=shares)
