"""The systematic error of scores, which no sample size reduces."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from stancemap.estimation.statistics import Array


class ErrorModel(Protocol):
    """The difference between the mean score of a group and the mean label it would be given."""

    @property
    def passage_sd(self) -> float:
        """Standard deviation of the independent error of one passage."""

    def compute_variance(self, rows: pd.DataFrame, baseline: pd.DataFrame | None = None) -> Array:
        """Return the systematic error variance of each of `rows`, or of `rows - baseline`.

        Both tables have `target` and `stance`, and optionally `community` and `side`. In a
        difference, the error that both terms share cancels.
        """


class Correction(ErrorModel, Protocol):
    """An error model that is fitted to labels, and so can also remove the estimated bias."""

    def correct_scores(self, mentions: pd.DataFrame) -> pd.DataFrame:
        """Return `mentions` with bias-corrected scores."""


@dataclass(frozen=True)
class LinearErrorModel:
    """`label - score = offset + slope * score + noise`, with an offset and a slope per target."""

    offset_sd: float = 0.0
    slope_sd: float = 0.0
    passage_sd: float = 0.0

    def compute_variance(self, rows: pd.DataFrame, baseline: pd.DataFrame | None = None) -> Array:
        """See `ErrorModel`. The offset cancels between rows of one target."""
        stance = rows["stance"].to_numpy(float)
        if baseline is None:
            return np.asarray(self.offset_sd**2 + (self.slope_sd * stance) ** 2)
        return np.asarray((self.slope_sd * (stance - baseline["stance"].to_numpy(float))) ** 2)
