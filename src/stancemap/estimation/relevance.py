"""Removal of the retrieved passages that take no position on their statement."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from stancemap.estimation.disclosure import COUNT_COLUMNS
from stancemap.estimation.sampling import Sample

MAX_NONE_PROBABILITY = 0.5
NO_RELEVANT_POSTS = "no_relevant_posts"
_GROUP_KEYS = ["target", "period", "community", "side"]


def get_none_probability(scores: pd.DataFrame) -> pd.Series[float]:
    """Return `p_none`; for a scorer without that output, its upper bound given `stance`."""
    return scores["p_none"].fillna(1 - scores["stance"].abs())


def drop_irrelevant_mentions(sample: Sample, statements: Collection[str]) -> Sample:
    """Return a scored `sample` without the irrelevant mentions of the targets in `statements`.

    Their population counts are multiplied by the relevant fraction of each group's sample.
    """
    mentions, counts = sample.mentions, sample.population_counts
    is_retrieved = mentions["target"].isin(statements)
    if not is_retrieved.any():
        return sample
    is_dropped = is_retrieved & (get_none_probability(mentions) > MAX_NONE_PROBABILITY)
    scored, relevant = (
        _count_groups(rows, counts) for rows in (mentions[is_retrieved], mentions[~is_dropped])
    )
    counts = counts.reset_index(drop=True)
    estimates = (counts[COUNT_COLUMNS] * relevant / scored).where(scored > 0, counts[COUNT_COLUMNS])
    counts[COUNT_COLUMNS] = estimates.round().astype("int64")
    counts["mentions"] = counts[COUNT_COLUMNS].max(axis=1)
    return replace(
        sample,
        mentions=mentions[~is_dropped].reset_index(drop=True),
        population_counts=counts[counts["mentions"] > 0].reset_index(drop=True),
    )


def explain_missing_statements(stances: pd.DataFrame, statements: Collection[str]) -> pd.DataFrame:
    """Replace the reason `no_mentions` by `NO_RELEVANT_POSTS` in the rows of `statements`."""
    is_replaced = stances["target"].isin(statements) & (stances["reason"] == "no_mentions")
    return stances.assign(reason=stances["reason"].mask(is_replaced, NO_RELEVANT_POSTS))


def _count_groups(mentions: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """Return `COUNT_COLUMNS` of `mentions` for each row of `groups`."""
    key_types = {"target": "str", "period": "str", "community": "Int64", "side": "str"}
    sizes = (
        mentions.astype(key_types)
        .groupby(_GROUP_KEYS, dropna=False, as_index=False)
        .agg(mentions=("author_id", "size"), mentioning_authors=("author_id", "nunique"))
    )
    return groups[_GROUP_KEYS].astype(key_types).merge(sizes, how="left")[COUNT_COLUMNS].fillna(0)
