"""Reading and writing label files."""

from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.io.tables import read_table
from stancemap.labeling.labels import (
    CLASS_NAMES,
    CLASS_VALUES,
    LABEL_COLUMNS,
    LABEL_KEY,
    PASSAGE_ID_PATTERN,
    PICKED,
    RANDOM,
    compute_passage_id,
    normalize_coder,
)

LABEL_SYNONYMS = {
    "favor": ["favour", "in favor", "in favour", "for", "support", "supports", "pro", "positive"],
    "against": ["oppose", "opposes", "anti", "con", "negative"],
    "none": ["neither", "neutral"],
}
LABEL_VALUES = CLASS_VALUES | {
    synonym: CLASS_VALUES[name] for name, synonyms in LABEL_SYNONYMS.items() for synonym in synonyms
}
_FILE_COLUMNS = [*LABEL_COLUMNS, "id", "post_text"]


def read_label_file(path: Path) -> pd.DataFrame:
    """Read the rows that have a label as a label table; repeated rows of one coder are averaged.

    A row is a `RANDOM` label if its `selection` says so or, without that column, if its `id` is a
    passage id: only `stancemap labels` writes that column. Every other row is `PICKED`.

    Raises:
        InputError: if a label or selection is invalid, or a row identifies no passage.
    """
    table = read_table(path, ["label"])
    has_selection, has_sentence = "selection" in table, "sentence" in table
    table = table[table["label"] != ""].reindex(columns=_FILE_COLUMNS, fill_value="").astype(str)
    if not has_sentence:
        table = table.assign(sentence=table["text"], text=table["post_text"])

    def reject_rows(is_invalid: pd.Series, column: str, problem: str) -> None:
        if is_invalid.any():
            line = table.index[is_invalid][0]
            raise InputError(f"{path.name}, line {line}: {table[column][line]!r} {problem}")

    label = _parse_labels(table["label"])
    reject_rows(
        ~label.between(-1, 1),
        "label",
        "is not a label. Expected favor, against, none or a number from -1 to 1.",
    )
    sampled_id, exported_id = (_parse_passage_ids(table[name]) for name in ("id", "passage_id"))
    passage_id = sampled_id.fillna(exported_id)
    reject_rows(
        passage_id.isna() & ((table["target"] == "") | (table["sentence"] == "")),
        "label",
        "labels no passage. Expected the id from `stancemap labels`, or a text and a target.",
    )
    computed_ids = list(map(compute_passage_id, table["target"], table["sentence"], strict=True))
    selection = sampled_id.notna().map({True: RANDOM, False: PICKED})
    if has_selection:
        selection = table["selection"].str.lower().replace("", PICKED)
        problem = f"is not a selection. Expected {RANDOM} or {PICKED}."
        reject_rows(~selection.isin([RANDOM, PICKED]), "selection", problem)
    table = table.assign(
        passage_id=passage_id.fillna(pd.Series(computed_ids, index=table.index, dtype=str)),
        coder=table["coder"].map(normalize_coder),
        label=label,
        selection=selection,
    )
    table["label"] = table.groupby(LABEL_KEY)["label"].transform("mean")
    return table.drop_duplicates(LABEL_KEY)[LABEL_COLUMNS].reset_index(drop=True)


def format_label_export(labels: pd.DataFrame) -> pd.DataFrame:
    """Format a label table for `read_label_file`, with the text as scored in `text`."""
    labels = labels.dropna(subset="label").rename(columns={"sentence": "text", "text": "post_text"})
    names = [CLASS_NAMES.get(value, f"{value:g}") for value in labels["label"]]
    columns = ["text", "target", "label", "coder", "selection", "passage_id", "post_text"]
    return labels.assign(label=names)[columns].reset_index(drop=True)


def _parse_labels(cells: pd.Series) -> pd.Series:
    cells = cells.str.lower()
    numbers = cells.str.replace(",", ".").str.replace("[−–]", "-", regex=True)
    return cells.map(LABEL_VALUES).astype(float).fillna(pd.to_numeric(numbers, errors="coerce"))


def _parse_passage_ids(cells: pd.Series) -> pd.Series:
    cells = cells.str.lower()
    return cells.where(cells.str.fullmatch(PASSAGE_ID_PATTERN))
