"""Authors' sides: the result type, and sides read from a file or derived from links alone."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stancemap.ideology.authors import match_authors, read_author_file
from stancemap.ideology.folds import ALL_POSTS, FloatArray
from stancemap.io.database import Database
from stancemap.outlets.poles import Poles, order_poles, parse_lean

CLEAR_LEAN = 0.2
"""The distance from 0 at which a mean lean or signed stance clearly indicates a side."""
MIN_SIDE_SIZE = 5
MIN_SIDED_SHARE = 1 / 3
"""The fraction of a community that must have a side before the community is described by sides."""


@dataclass(frozen=True)
class Sides:
    """Each author's side, in the order of the table `authors`, and how it was determined."""

    signs: NDArray[np.int8]
    """Shape (authors, 3), as in `folds`: -1 for `poles[0]`, 1 for `poles[1]`, 0 for no side."""
    source: str = "none"
    poles: Poles | tuple[()] = ()
    scores: FloatArray | None = None
    """Shape (authors, 2): the posterior mean and standard deviation on the scale."""
    diagnostics: dict[str, object] = field(default_factory=dict)
    """Further entries of ideology.json."""
    notes: list[str] = field(default_factory=list)

    def get_names(self, column: int = ALL_POSTS) -> pd.Series[str]:
        """Return the pole name, or a missing value, of each author in `column` of `signs`."""
        names = dict(zip((-1, 1), self.poles, strict=False))
        return pd.Series(self.signs[:, column]).map(names).astype("str")

    def build_summary(self) -> dict[str, object]:
        """Return the content of ideology.json."""
        signs = self.signs[:, ALL_POSTS]
        names = dict(zip((-1, 1), self.poles, strict=False)) | {0: "none"}
        return {
            "poles": self.poles,
            "source": self.source,
            "counts": {name: int((signs == sign).sum()) for sign, name in names.items()},
            "seeds": {},
            "held_out_agreement": None,
            **self.diagnostics,
            "notes": self.notes,
        }


def repeat_signs(signs: NDArray[np.generic]) -> NDArray[np.int8]:
    """Return `Sides.signs` for one sign per author that does not depend on the fold."""
    return np.tile(signs.astype(np.int8)[:, None], 3)


def build_empty_sides(db: Database, note: str) -> Sides:
    """Return the result of a study without sides, with the reason in `note`."""
    return Sides(repeat_signs(np.zeros(len(db.table("authors")))), notes=[note])


def read_sides(db: Database, path: Path, poles: Poles | None) -> Sides:
    """Read sides from the table at `path`, in which a label for the centre means no side."""
    rows = read_author_file(path, "side", ("party", "ideology", "lean", "political"))
    configured_names = [pole.casefold() for pole in poles or ()]
    center_labels = [label for label in rows["label"].unique() if parse_lean(label) == 0]
    is_center = rows["label"].isin(center_labels)
    rows = rows[~is_center | rows["label"].str.casefold().isin(configured_names)]
    poles = order_poles(rows["label"], path.name, poles)
    rows["label"] = rows["label"].str.casefold().map({pole.casefold(): pole for pole in poles})
    table, notes = match_authors(db, rows, path.name)
    authors = db.sql("SELECT author_id FROM authors ORDER BY author").df()
    labels = authors.merge(table, how="left")["label"]
    signs = labels.map({poles[0]: -1, poles[1]: 1}).fillna(0).to_numpy()
    notes.insert(0, f"Sides come from {path.name}; shares are those of {poles[0]}.")
    return Sides(repeat_signs(signs), "file", poles, notes=notes)
