"""Estimates per target for all authors and for each side."""

from collections.abc import Sequence

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation import disclosure
from stancemap.estimation.direct import SHARE_COLUMNS, estimate_groups, finalize_estimates
from stancemap.estimation.disclosure import COUNT_COLUMNS, NO_SIDE
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.reasons import get_missing_reasons
from stancemap.estimation.sampling import Sample

ALL_SIDES = "all"
MIN_REPRESENTED_SHARE = 0.8
"""Share of a target's authors whose units must have been scored for a corpus-wide estimate."""
_KEYS = ["target", "side"]
_ATOM_KEYS = ["target", "unit", "side"]


def estimate_overall(
    mentions: pd.DataFrame, counts: pd.DataFrame, error_model: ErrorModel
) -> pd.DataFrame:
    """Return `estimate_groups` by target and side, with `ALL_SIDES` for all authors.

    The arguments come from `suppress_small_units`. Counts that would allow the recovery of a
    small group by subtraction are missing. A row with counts may lack an estimate.
    """
    recoverable_sides = pd.concat(
        disclosure.find_recoverable_sides(author_counts)
        for author_counts in (
            mentions.groupby(_ATOM_KEYS)["author_id"].nunique(),
            counts.groupby(_ATOM_KEYS)["mentioning_authors"].sum(),
        )
    ).drop_duplicates()
    side_mentions, parts = disclosure.withhold_authors(mentions, recoverable_sides, "unit")
    unprotected_sides = parts.loc[parts["remaining_authors"] < MIN_AUTHORS, _KEYS]
    side_mentions = side_mentions[
        (side_mentions["side"] != NO_SIDE)
        & ~disclosure.match_rows(side_mentions, unprotected_sides)
    ]
    table = pd.concat(
        [
            estimate_groups(mentions, ["target"], error_model).assign(side=ALL_SIDES),
            estimate_groups(side_mentions, _KEYS, error_model),
        ],
        ignore_index=True,
    )

    scored_units = mentions[["target", "unit"]].drop_duplicates()
    authors = counts["mentioning_authors"]
    represented_authors = authors.where(disclosure.match_rows(counts, scored_units), 0)
    represented_share = (
        represented_authors.groupby(counts["target"]).sum()
        / authors.groupby(counts["target"]).sum()
    )
    table = table[
        (table["scored_authors"] >= MIN_AUTHORS)
        & (table["target"].map(represented_share).astype(float) >= MIN_REPRESENTED_SHARE)
    ]
    totals = pd.concat([counts.assign(side=ALL_SIDES), counts]).groupby(_KEYS)[COUNT_COLUMNS].sum()
    table = totals.reset_index().merge(table, how="left")
    is_hidden = disclosure.match_rows(table, recoverable_sides)
    is_hidden |= table["mentioning_authors"] < MIN_AUTHORS
    count_columns = [*COUNT_COLUMNS, "scored_authors"]
    table[count_columns] = table[count_columns].mask(is_hidden, axis=0)
    return table[table["side"] != NO_SIDE]


def tabulate_overall(
    estimates: pd.DataFrame, sample: Sample, targets: Sequence[str], sides: Sequence[str]
) -> pd.DataFrame:
    """Return the rows of overall.csv: every one of `targets`, for all authors and for `sides`."""
    grid = pd.MultiIndex.from_product([targets, [ALL_SIDES, *sides]], names=_KEYS)
    table = finalize_estimates(estimates.set_index(_KEYS).reindex(grid).reset_index())
    has_mentions = table["target"].isin(sample.population_counts["target"])
    table.loc[~has_mentions, COUNT_COLUMNS] = 0

    has_excluded = table["target"].isin(sample.excluded_counts["target"])
    excluded = table["target"].map(
        disclosure.sum_excluded_mentions(sample.excluded_counts, "target")
    )
    table["excluded_mentions"] = excluded.where(has_excluded, 0).where(table["side"] == ALL_SIDES)
    table["reason"] = get_missing_reasons(table, has_excluded)
    count_columns = [*COUNT_COLUMNS, "scored_authors", "excluded_mentions"]
    columns = [*_KEYS, "stance", "low", "high", *SHARE_COLUMNS, *count_columns, "reason"]
    return table[columns].astype(dict.fromkeys(count_columns, "Int64")).round(4)
