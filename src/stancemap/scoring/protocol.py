"""The interface that every scorer implements, and the names of its measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

LABELS = ("favor", "against", "none")
PROBABILITIES = tuple(f"p_{label}" for label in LABELS)
STANCE_MEASURES = ("stance", *PROBABILITIES)
EMOTIONS = ("anger", "fear", "disgust", "sadness", "joy", "optimism")


class Scorer(Protocol):
    """Maps pairs of a text and a target to named measures."""

    @property
    def measures(self) -> tuple[str, ...]:
        """The column names of `predict`, starting with `STANCE_MEASURES`."""

    def predict(self, texts: Sequence[str], targets: Sequence[str]) -> Scores:
        """Score each text on the target at the same index; the shape is (texts, measures)."""


@dataclass(frozen=True)
class ScorerError:
    """A scorer's error on targets that it was not trained on.

    The model is `label - score = offset + slope * score + residual`. The offset and the slope are
    drawn once per target, and the residual once per passage. Each field is a root mean square.
    """

    offset_sd: float
    slope_sd: float
    passage_sd: float


def prepend_stance(probabilities: Scores) -> Scores:
    """Prepend P(favor) - P(against) to columns that start with `PROBABILITIES`."""
    return np.column_stack([probabilities[:, 0] - probabilities[:, 1], probabilities])
