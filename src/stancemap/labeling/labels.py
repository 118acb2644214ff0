"""The label table that files and the label store share, and the passage id that keys it.

A label table has one row per passage, coder and selection, with the columns `LABEL_COLUMNS`:
`sentence` is the text as scored, `text` the post as posted ("" if unknown), `label` a value from
-1 to 1 (NaN if the coder skipped the passage) and `selection` either `RANDOM` or `PICKED`.
"""

import hashlib
import unicodedata

import pandas as pd

LABEL_COLUMNS = ["passage_id", "target", "sentence", "text", "coder", "label", "selection"]
LABEL_KEY = ["passage_id", "coder", "selection"]
RANDOM, PICKED = "random", "picked"
UNNAMED_CODER = ""
CLASS_VALUES = {"favor": 1, "none": 0, "against": -1}
CLASS_NAMES = {value: name for name, value in CLASS_VALUES.items()}
CLASS_THRESHOLD = 1 / 3
"""A stance above this is in the class favor, and one below its negative in the class against."""
MIN_LABELS = 30
"""Minimum number of randomly sampled, labelled passages for a correction."""
PASSAGE_ID_PATTERN = r"m[0-9a-f]{12}"
PASSAGE_ID_SQL = "'m' || left(sha256(target || chr(10) || sentence), 12)"
"""`compute_passage_id` as a DuckDB expression."""


def compute_passage_id(target: str, sentence: str) -> str:
    """Hash a target and the text as scored. The prefix stops spreadsheets parsing a number."""
    return "m" + hashlib.sha256(f"{target}\n{sentence}".encode()).hexdigest()[:12]


def normalize_coder(name: str) -> str:
    """Normalize case, width and whitespace, so that "Ana " and "ana" are one coder."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def classify_stances(stance: pd.Series) -> pd.Series:
    """Map stances to the class values -1 (against), 0 (none) and 1 (favor)."""
    return (stance > CLASS_THRESHOLD).astype(int) - (stance < -CLASS_THRESHOLD).astype(int)


def aggregate_coders(labels: pd.DataFrame) -> pd.DataFrame:
    """Reduce a label table to one row per passage, dropping skipped labels.

    `label` becomes the mean over coders. `label_class` is the majority class; a tie is resolved
    by the first row.
    """
    labels = labels.dropna(subset="label")
    labels = labels.assign(
        label_class=classify_stances(labels["label"]),
        label=labels.groupby("passage_id")["label"].transform("mean"),
    ).reset_index(drop=True)
    vote_counts = labels.groupby(["passage_id", "label_class"])["label"].transform("size")
    majority_rows = vote_counts.groupby(labels["passage_id"], sort=False).idxmax()
    return labels.loc[majority_rows].drop(columns="coder").reset_index(drop=True)
