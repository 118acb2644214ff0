"""Dense sufficient statistics of the hierarchical model, indexed by target, unit and side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stancemap.estimation.disclosure import POOLED_UNIT, UNASSIGNED_UNIT
from stancemap.estimation.statistics import (
    PRIOR_DEGREES,
    PRIOR_DISPERSION,
    Array,
    divide_or_zero,
    shrink_variance,
    summarize_groups,
)

EXTRA_UNITS = [UNASSIGNED_UNIT, POOLED_UNIT]


@dataclass(frozen=True)
class SideStatistics:
    """Statistics of one measure. The units are the communities, then `EXTRA_UNITS`."""

    targets: pd.Index
    units: pd.Index
    sides: pd.Index
    members: Array
    """All authors, by unit and side."""
    mentioning: Array
    """Mentioning authors, by target, unit and side."""
    scored: Array
    """Scored authors, by target, unit and side."""
    totals: Array
    """The sum of the scored authors' means, by target, unit and side."""
    effective_size: Array
    """By target and unit."""
    sampling_variance: Array
    """Variance of `mean` conditional on `side_shares`, by target and unit."""

    @property
    def count(self) -> Array:
        """Scored authors, by target and unit."""
        return np.asarray(self.scored.sum(axis=2))

    @property
    def mean(self) -> Array:
        """The mean over scored authors, by target and unit; 0 where there are none."""
        return divide_or_zero(self.totals.sum(axis=2), self.count)

    @property
    def side_shares(self) -> Array:
        """Each side's share of the scored authors."""
        return divide_or_zero(self.scored, self.count[..., None])

    @property
    def degrees(self) -> Array:
        """Degrees of freedom of `sampling_variance`."""
        return np.asarray(PRIOR_DEGREES + np.maximum(self.effective_size - 1, 0))


def compute_side_statistics(
    mentions: pd.DataFrame,
    counts: pd.DataFrame,
    members: pd.DataFrame,
    targets: list[str],
    measure: str,
) -> SideStatistics:
    """Aggregate `measure`, on the scale -1 to 1, from the tables of `suppress_small_units`.

    `members` has community, side and authors. Small cells enter only as `POOLED_UNIT`.
    """
    target_index = pd.Index(targets)
    units = pd.Index([*sorted(members["community"].unique()), *EXTRA_UNITS])
    sides = pd.Index(sorted({*members["side"], *counts["side"]}))
    mentions, counts = (table[table["unit"].isin(units)] for table in (mentions, counts))

    def accumulate(table: pd.DataFrame, values: pd.Series[float]) -> Array:
        axes = {"target": target_index, "unit": units, "side": sides}
        axes = {name: index for name, index in axes.items() if name in table}
        array = np.zeros([len(index) for index in axes.values()])
        indices = tuple(index.get_indexer(pd.Index(table[name])) for name, index in axes.items())
        np.add.at(array, indices, values.to_numpy(float))
        return array

    atoms = summarize_groups(mentions, ["target", "unit", "side"], measure)
    cells = summarize_groups(mentions, ["target", "unit"], measure)
    size = atoms["scored_authors"]
    scored, effective_size = accumulate(atoms, size), accumulate(cells, cells["effective_size"])
    independence = divide_or_zero(effective_size, scored.sum(axis=2))
    squares = accumulate(atoms, (size - 1) * atoms["author_variance"]).sum(axis=2) * independence
    degrees = accumulate(atoms, size - 1).sum(axis=2) * independence
    target_codes = np.repeat(np.arange(len(targets)), len(units))
    within_side_variance = shrink_variance(squares.ravel(), degrees.ravel(), target_codes).reshape(
        squares.shape
    )
    # Reposts share one wording, whose scoring error the variance between reposters cannot show.
    repost_variance = np.maximum(within_side_variance, PRIOR_DISPERSION)
    author_variance = independence * within_side_variance + (1 - independence) * repost_variance

    mentioning = accumulate(counts, counts["mentioning_authors"])
    member_counts = accumulate(members.rename(columns={"community": "unit"}), members["authors"])
    return SideStatistics(
        targets=target_index,
        units=units,
        sides=sides,
        # Sample splitting can assign more authors to a unit and side than it has members.
        members=np.maximum(member_counts, mentioning.max(axis=0, initial=0)),
        mentioning=mentioning,
        scored=scored,
        totals=accumulate(atoms, size * atoms["mean"]),
        effective_size=effective_size,
        sampling_variance=divide_or_zero(author_variance, effective_size),
    )
