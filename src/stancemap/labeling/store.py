"""A study's labels in SQLite, with their text and target and independent of any sample."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stancemap.errors import StudyError
from stancemap.labeling.labels import LABEL_COLUMNS, LABEL_KEY

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS labels (
        sequence INTEGER PRIMARY KEY,
        passage_id TEXT NOT NULL,
        target TEXT NOT NULL,
        sentence TEXT NOT NULL,
        text TEXT NOT NULL,
        coder TEXT NOT NULL,
        label REAL,
        selection TEXT NOT NULL,
        saved_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )
"""
_COLUMN_LIST = ", ".join(LABEL_COLUMNS)


@dataclass(frozen=True)
class LabelStore:
    """A log of labels. A later row supersedes an earlier one with the same `LABEL_KEY`."""

    path: Path

    def read_labels(self) -> pd.DataFrame:
        """Return the current label table in the order of saving. A missing store is empty."""
        rows = []
        if self.path.exists():
            with self._open_transaction() as connection:
                rows = connection.execute(
                    f"SELECT {_COLUMN_LIST} FROM labels ORDER BY sequence"
                ).fetchall()
        labels = pd.DataFrame(rows, columns=LABEL_COLUMNS)
        labels = labels.astype(dict.fromkeys(LABEL_COLUMNS, str) | {"label": float})
        return labels.drop_duplicates(LABEL_KEY, keep="last", ignore_index=True)

    def add_labels(self, labels: pd.DataFrame) -> None:
        """Append a label table in one transaction, which is on disk when this returns."""
        placeholders = ", ".join("?" * len(LABEL_COLUMNS))
        with self._open_transaction() as connection:
            connection.executemany(
                f"INSERT INTO labels ({_COLUMN_LIST}) VALUES ({placeholders})",
                labels[LABEL_COLUMNS].itertuples(index=False),
            )

    def undo_label(self, passage_id: str, coder: str, selection: str) -> None:
        """Delete the latest row with this key, which restores the row that it superseded."""
        with self._open_transaction() as connection:
            connection.execute(
                """
                DELETE FROM labels WHERE sequence = (
                    SELECT max(sequence) FROM labels
                    WHERE passage_id = ? AND coder = ? AND selection = ?
                )
                """,
                (passage_id, coder, selection),
            )

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as connection, connection:
                connection.execute(_SCHEMA)
                yield connection
        except sqlite3.DatabaseError as error:
            raise StudyError(f"Cannot use the label store {self.path}: {error}.") from None
