"""The table of authors, and the reader of user-supplied files with a label per author."""

from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.io.database import Database
from stancemap.io.tables import MISSING_VALUES, read_table

AUTHOR_ID_ALIASES = (
    "user_id",
    "userid",
    "handle",
    "screen_name",
    "username",
    "author",
    "user",
    "account",
    "id",
)


def create_authors_table(db: Database) -> int:
    """Create `authors` (`author`: index by id; `author_id`; `posts`); return its row count."""
    db.execute(
        """
        CREATE OR REPLACE TEMP TABLE authors AS
        SELECT (row_number() OVER (ORDER BY author_id) - 1)::INTEGER AS author, *
        FROM (SELECT author_id, count(*) AS posts FROM posts GROUP BY ALL)
        """
    )
    return len(db.table("authors"))


def read_author_file(path: Path, column: str, aliases: tuple[str, ...]) -> pd.DataFrame:
    """Read a table's `key` (an id or handle) and non-empty `label`, indexed by line."""
    table = read_table(
        path, ["author_id", column], {"author_id": AUTHOR_ID_ALIASES, column: aliases}
    )
    table = table[~table[column].str.lower().isin(MISSING_VALUES)]
    if table.empty:
        raise InputError(f"{path.name} gives no author a {column}.")
    keys = table["author_id"]
    if len(rounded_ids := keys[keys.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")]):
        raise InputError(
            f"{path.name}, line {rounded_ids.index[0]}: a spreadsheet has rounded the id to "
            f"{rounded_ids.iloc[0]}. Export the ids again as text, or use handles."
        )
    keys = keys.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return pd.DataFrame({"key": keys, "label": table[column]})


def match_authors(
    db: Database, rows: pd.DataFrame, file_name: str
) -> tuple[pd.DataFrame, list[str]]:
    """Join `rows` from `read_author_file` to the corpus; return `author_id`, `label` and notes."""
    db.register("listed", rows.astype("string").assign(line=rows.index))
    matched = db.sql(
        """
        WITH handles AS (SELECT DISTINCT author_id, lower(handle) AS handle FROM posts)
        SELECT author_id, label, line FROM listed JOIN authors ON key = author_id
        UNION ALL
        SELECT author_id, label, line FROM listed JOIN handles ON lower(ltrim(key, '@')) = handle
        WHERE key NOT IN (SELECT author_id FROM authors)
        ORDER BY author_id, line
        """
    ).df()
    if matched.empty:
        raise InputError(
            f"No author in {file_name} is in the posts. Its author_id column needs the ids or "
            "handles that the posts use."
        )
    distinct = matched.drop_duplicates(["author_id", "label"])
    if len(conflicts := distinct[distinct.duplicated("author_id", keep=False)]):
        first, second = conflicts.iloc[0], conflicts.iloc[1]
        raise InputError(
            f"{file_name} gives one author both {first['label'][:40]!r} (line {first['line']}) "
            f"and {second['label'][:40]!r} (line {second['line']}). Delete one of the lines."
        )
    notes = []
    if unmatched_count := len(rows) - matched["line"].nunique():
        notes.append(
            f"{unmatched_count:,} of the {len(rows):,} rows of {file_name} match no author in "
            "the posts."
        )
    return distinct[["author_id", "label"]].reset_index(drop=True), notes
