"""The axis that the leans of rated outlets define."""

from dataclasses import dataclass

import numpy as np

from stancemap.ideology.folds import FloatArray
from stancemap.ideology.measurement import (
    MIN_REPEATED_AUTHORS,
    MIN_Z_SCORE,
    Measurement,
    standardize_values,
)
from stancemap.io.database import Database
from stancemap.outlets.links import LEAN_UNITS
from stancemap.outlets.poles import Poles

MIN_VARIANCE = 1e-3


@dataclass(frozen=True)
class LinkLeans:
    """Statistics of each author's rated links."""

    counts: FloatArray
    means: FloatArray
    sums_of_squares: FloatArray

    @property
    def is_testable(self) -> bool:
        """Whether enough authors have two rated links to test for differences between authors."""
        return bool((self.counts >= 2).sum() >= MIN_REPEATED_AUTHORS)


def load_link_leans(db: Database) -> LinkLeans:
    """Aggregate the table `links` for each row of `authors`."""
    totals = db.sql(
        f"""
        SELECT coalesce(sum(rated), 0)::DOUBLE, coalesce(sum(lean), 0) / {LEAN_UNITS},
            coalesce(sum(lean::HUGEINT * lean // nullif(rated, 0)), 0) / {LEAN_UNITS**2}
        FROM authors LEFT JOIN links USING (author_id) GROUP BY author ORDER BY author
        """
    ).df()
    counts, sums, sums_of_squares = totals.to_numpy(float).T
    return LinkLeans(counts, sums / np.maximum(counts, 1), sums_of_squares)


def measure_link_axis(leans: LinkLeans, poles: Poles) -> Measurement | None:
    """Measure positions by mean lean; None unless authors differ significantly in it."""
    if not leans.is_testable:
        return None
    is_repeated = leans.counts >= 2
    counts, means = leans.counts[is_repeated], leans.means[is_repeated]
    # One-way random effects, with equal weight per author.
    within_variances = (leans.sums_of_squares[is_repeated] - counts * means**2) / (counts - 1)
    excess_variances = (means - means.mean()) ** 2 - within_variances / counts
    author_variance = float(excess_variances.mean())
    standard_error = np.sqrt(2 * np.mean(counts**-2.0) / len(counts)) * within_variances.mean()
    if author_variance <= max(MIN_Z_SCORE * standard_error, MIN_VARIANCE):
        return None
    standardized = standardize_values(
        np.tile(leans.means[:, None], 3),
        np.tile(leans.counts[:, None], 3),
        author_variance,
        max(float(within_variances.mean()), MIN_VARIANCE),
    )
    return Measurement("links", *standardized, poles=poles, is_anchored=True)
