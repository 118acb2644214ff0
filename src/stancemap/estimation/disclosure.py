"""Statistical disclosure control: no published value depends on fewer than five authors.

Primary suppression removes small groups before any statistic is computed. Secondary suppression
prevents their recovery as a difference between published rows.
"""

import numpy as np
import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS

UNASSIGNED_UNIT = -1
"""The disclosure unit of the authors who have no community."""
POOLED_UNIT = -2
"""The disclosure unit that pools a target's cells with fewer than `MIN_AUTHORS` authors."""
NO_SIDE = ""
COUNT_COLUMNS = ["mentions", "mentioning_authors"]
UNIT_KEYS = ["target", "period", "unit"]


def suppress_small_units(
    mentions: pd.DataFrame, population_counts: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return both tables without the disclosure units that have fewer than `MIN_AUTHORS` authors.

    Both gain the column `unit`: the community, `UNASSIGNED_UNIT` or `POOLED_UNIT`. A missing
    side becomes `NO_SIDE`. `mentions` also gains `design_weight`, the inverse sampling fraction.
    """
    mentions, counts = (
        table.assign(
            community=table["community"].astype("Int64").fillna(UNASSIGNED_UNIT).astype("int64"),
            side=table["side"].astype("str").fillna(NO_SIDE),
        ).astype({"target": "str", "period": "str"})
        for table in (mentions, population_counts)
    )
    cell_keys = ["target", "period", "community"]
    cell_size = counts.groupby(cell_keys)["mentioning_authors"].transform("sum")
    is_separate = (cell_size >= MIN_AUTHORS) | (counts["community"] == UNASSIGNED_UNIT)
    counts["unit"] = counts["community"].where(is_separate, POOLED_UNIT)
    counts["design_weight"] = counts.groupby(UNIT_KEYS)["mentioning_authors"].transform("sum")
    counts = counts[counts["design_weight"] >= MIN_AUTHORS]

    units = counts[[*cell_keys, "unit", "design_weight"]].drop_duplicates()
    mentions = mentions.merge(units, on=cell_keys)
    scored_count = mentions.groupby(UNIT_KEYS)["author_id"].transform("nunique")
    mentions["design_weight"] /= scored_count
    return mentions[scored_count >= MIN_AUTHORS], counts.drop(columns="design_weight")


def sum_excluded_mentions(excluded_counts: pd.DataFrame, key: str) -> pd.Series[int]:
    """Sum `Sample.excluded_counts` by `key`, omitting small groups of a language and target."""
    counts = excluded_counts.groupby(["language", "target"])[COUNT_COLUMNS].sum()
    return counts[counts["mentioning_authors"] >= MIN_AUTHORS].groupby(key)["mentions"].sum()


def find_recoverable_sides(author_counts: pd.Series[int]) -> pd.DataFrame:
    """Return the `target, side` rows that isolate a small group when unit rows are subtracted.

    `author_counts` is indexed by target, unit and side. Subtracting every unit in which a side
    is the majority leaves `sum(min(n_side, n_unit - n_side))` authors, the smallest possible
    residual. The row of `NO_SIDE` is the total minus the other sides, so it implicates them all.
    """
    unit_size = author_counts.groupby(["target", "unit"]).transform("sum")
    minority = author_counts.clip(upper=unit_size - author_counts)
    residuals = minority.groupby(["target", "side"]).sum().reset_index(name="authors")
    is_small = residuals["authors"].between(1, MIN_AUTHORS - 1)
    affected_targets = residuals["target"][is_small & (residuals["side"] == NO_SIDE)]
    return residuals.loc[is_small | residuals["target"].isin(affected_targets), ["target", "side"]]


def withhold_authors(
    mentions: pd.DataFrame, groups: pd.DataFrame, part_key: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Drop `MIN_AUTHORS` pseudorandom authors from the largest part of each of `groups`.

    `groups` holds key columns, and `part_key` divides a group into parts. Any residual that
    involves the part then has at least `MIN_AUTHORS` authors. The part's other authors are
    reweighted, so means stay unbiased.

    Returns the remaining mentions, and the keys of the parts with their `remaining_authors`.
    """
    group_keys = list(groups.columns)
    part_keys = [*group_keys, part_key]
    authors = mentions[[*part_keys, "author_id"]].merge(groups).drop_duplicates()
    parts = authors.groupby(part_keys).size().sub(MIN_AUTHORS).reset_index(name="remaining_authors")
    parts = parts.sort_values("remaining_authors", kind="stable")
    parts = parts.drop_duplicates(group_keys, keep="last")
    authors = authors.merge(parts[part_keys])
    hashes = pd.util.hash_pandas_object(authors["author_id"], index=False)
    withheld = authors.iloc[np.argsort(hashes.to_numpy())].groupby(part_keys).head(MIN_AUTHORS)

    mentions = mentions[~match_rows(mentions, withheld)].merge(parts, how="left", on=part_keys)
    mentions["design_weight"] *= 1 + (MIN_AUTHORS / mentions.pop("remaining_authors")).fillna(0)
    return mentions, parts


def match_rows(table: pd.DataFrame, rows: pd.DataFrame) -> pd.Series[bool]:
    """Return a mask of the rows of `table` whose keys occur in `rows`."""
    keys = pd.MultiIndex.from_frame(table[rows.columns])
    return pd.Series(keys.isin(pd.MultiIndex.from_frame(rows)), table.index)
