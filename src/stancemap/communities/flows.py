"""Matching of communities across periods, and flows of authors between them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd
from scipy.optimize import linear_sum_assignment

from stancemap.config.disclosure import MIN_AUTHORS

MIN_JACCARD = 0.2
"""The minimum overlap at which a period's group continues an earlier community."""
FLOW_COLUMNS = [
    *("period", "next_period", "source", "target", "authors"),
    *("source_name", "target_name", "source_authors", "target_authors"),
]


def match_periods(
    period_groups: Iterable[tuple[str, pd.DataFrame]],
    overall: pd.Series[int],
    community_by_name: Mapping[str, int],
) -> Iterator[tuple[str, pd.Series[int]]]:
    """Yield each period with its authors' community numbers, indexed by `author_id`.

    If the source names its groups, `community_by_name` gives their numbers. Otherwise a group is
    matched to its authors' most recent communities, or else to their `overall` ones. Any other
    group gets a new number.
    """
    latest, max_community = overall, int(overall.max())
    known_names: dict[Any, int] = {
        name.lower(): number for name, number in community_by_name.items()
    }
    for period, groups in period_groups:
        labels = groups.set_index("author_id")["label"]
        if community_by_name:
            labels, community_by_label = labels.str.lower(), known_names
        else:
            community_by_label = _match_labels(labels, latest, {})
            community_by_label = _match_labels(labels, overall, community_by_label)
        for label in labels.value_counts().index:
            if label not in community_by_label:
                community_by_label[label] = max_community = max_community + 1
        membership = labels.map(community_by_label)
        latest = membership.combine_first(latest).astype(int)
        yield period, membership


def _match_labels(
    labels: pd.Series[Any], reference: pd.Series[int], matches: dict[Any, int]
) -> dict[Any, int]:
    """Extend `matches` one-to-one, maximizing the Jaccard index over the authors in common."""
    pairs = pd.concat({"label": labels, "community": reference}, axis=1, join="inner")
    overlap = pairs.value_counts().sort_index().unstack(fill_value=0)
    union = (-overlap).add(overlap.sum(axis=1), axis=0) + overlap.sum(axis=0)
    jaccard = (overlap / union).drop(
        index=list(matches), columns=list(matches.values()), errors="ignore"
    )
    values = jaccard.to_numpy(float)
    rows, columns = linear_sum_assignment(values * (values >= MIN_JACCARD), maximize=True)
    return matches | {
        jaccard.index[row]: int(jaccard.columns[column])
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        if values[row, column] >= MIN_JACCARD
    }


def count_flows(
    memberships: Iterable[tuple[str, pd.Series[int]]], names: Mapping[int, str]
) -> pd.DataFrame:
    """Return flows.csv for consecutive `memberships`; a missing end means no community.

    A flow of fewer than `MIN_AUTHORS` is counted as a departure and an arrival, which are omitted
    if they are that small too. Sizes are sums of the published rows, so none can be subtracted.
    """
    tables, ends = [], ["source", "target"]
    for (period, before), (next_period, after) in pairwise(memberships):
        moves = pd.concat({"source": before, "target": after}, axis=1)
        is_large = moves.groupby(ends)["source"].transform("size") >= MIN_AUTHORS
        moves = pd.concat(
            [moves[is_large], *(moves.loc[~is_large, [end]].dropna() for end in ends)]
        )
        table = moves.astype("Int32").value_counts(dropna=False).reset_index(name="authors")
        table = table[table["authors"] >= MIN_AUTHORS].sort_values(ends)
        for end in ends:
            table[f"{end}_authors"] = table.groupby(end)["authors"].transform("sum").astype("Int64")
            table[f"{end}_name"] = [
                None if pd.isna(number) else names.get(number, f"Community {number}")
                for number in table[end]
            ]
        tables.append(table.assign(period=period, next_period=next_period)[FLOW_COLUMNS])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=FLOW_COLUMNS)
