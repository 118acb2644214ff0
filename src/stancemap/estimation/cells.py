"""The table of all cells: published counts, support and the columns of stances.csv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation.direct import SHARE_COLUMNS, finalize_estimates
from stancemap.estimation.disclosure import COUNT_COLUMNS
from stancemap.estimation.reasons import get_missing_reasons
from stancemap.estimation.sampling import Sample
from stancemap.estimation.statistics import CELL_KEYS

STANCE_COLUMNS = [
    *("method", "community", "target", "stance", "relative", "low", "high", *COUNT_COLUMNS),
    *("support", "scored_authors", "own_weight", *SHARE_COLUMNS, "reason"),
]
MIN_OBSERVED_WEIGHT = 0.5
"""The `own_weight` from which a cell's `support` is `observed`."""


def build_cell_table(
    sample: Sample, estimates: pd.DataFrame, targets: Sequence[str], communities: Sequence[int]
) -> pd.DataFrame:
    """Return a row per target and community, in that order, with its direct `estimates`.

    Counts are missing where they would describe between 1 and `MIN_AUTHORS - 1` authors.
    """
    grid = pd.MultiIndex.from_product([targets, communities], names=CELL_KEYS)

    def sum_counts(counts: pd.DataFrame) -> pd.DataFrame:
        counts = counts.dropna(subset="community").astype({"community": "int64"})
        sums = counts.groupby(CELL_KEYS)[COUNT_COLUMNS].sum()
        return sums.reindex(grid, fill_value=0).astype(float)

    counts, excluded = sum_counts(sample.population_counts), sum_counts(sample.excluded_counts)
    is_hidden = (counts["mentioning_authors"] < MIN_AUTHORS) & (
        counts["mentions"] + excluded["mentions"] > 0
    )
    table = counts.mask(is_hidden, axis=0).join(estimates.set_index(CELL_KEYS))
    table["scored_authors"] = table["scored_authors"].fillna(0).mask(is_hidden)
    table["reason"] = get_missing_reasons(table, excluded["mentions"] > 0)
    return table.reset_index()


def finalize_cells(table: pd.DataFrame, comparison_keys: list[str]) -> pd.DataFrame:
    """Add `support`, the shares, and `relative`, which is centered within `comparison_keys`."""
    table = finalize_estimates(table)
    own_weight = table["own_weight"].where(table["stance"].notna()).round(4)
    table = table.assign(
        own_weight=own_weight,
        support=np.select(
            [own_weight.isna(), own_weight >= MIN_OBSERVED_WEIGHT], ["none", "observed"], "borrowed"
        ),
        relative=table["stance"] - table.groupby(comparison_keys)["stance"].transform("mean"),
    )
    table = table.astype(dict.fromkeys([*COUNT_COLUMNS, "scored_authors"], "Int64"))
    return table.sort_values([*comparison_keys[1:], "community"], kind="stable").round(4)
