"""Mean survey ratings and the built-in ANES 2020 table."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.io.tables import read_csv

SIDES = ("liberal", "conservative")
"""Column names for the first and second pole, independent of the study's side names."""


class SurveyMismatchError(InputError):
    """The survey file's side or target names differ from the study's."""


@dataclass(frozen=True)
class Ratings:
    """Mean ratings of a survey; higher values are more favorable."""

    title: str
    date: str
    table: pd.DataFrame
    """`target, liberal, conservative`, or `community, target, rating`."""

    @property
    def by_side(self) -> bool:
        """Whether `table` has one column per side instead of one row per community."""
        return "community" not in self.table


def normalize_name(name: str) -> str:
    """Return a matching key that ignores case, whitespace and a leading "the"."""
    normalized = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("’", "'")
    return " ".join(normalized.split()).removeprefix("the ")


def load_anes2020() -> pd.DataFrame:
    """Load the ANES 2020 thermometers: target, variable, and means by party and by ideology."""
    return read_csv(Path(__file__).parents[1] / "data" / "anes2020.csv")
