"""Rank correlations between estimated stances and survey ratings."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stancemap.errors import InputError
from stancemap.evaluation.ratings import Ratings, normalize_name

RUN_KEYS = ["method", "prompt", "seed"]
METRICS = ["spearman", "kendall"]
SUMMARY_COLUMNS = [
    *("method", "prompt", "ranking", *METRICS, "spearman_sd", "kendall_sd"),
    *("defined", "undefined", "empty_cells"),
]
DEFAULT_TOP_COUNT = 10
"""Number of largest communities over which the target ranking is averaged."""


def compute_reference_ratings(
    ratings: Ratings, shares: pd.DataFrame, targets: Iterable[str]
) -> pd.DataFrame:
    """Return `community, target, truth` for each of the `targets` that the survey rates.

    For ratings by side, `truth` is their mean weighted by `liberal_share`. Communities without
    a `liberal_share` are omitted.
    """
    requested_targets = pd.DataFrame({"target": list(dict.fromkeys(targets))}, dtype=str)
    matched_ratings = requested_targets.assign(
        key=requested_targets["target"].map(normalize_name).astype(str)
    ).merge(
        ratings.table.assign(key=ratings.table["target"].map(normalize_name)).drop(columns="target")
    )
    if ratings.by_side:
        cells = shares[["community", "liberal_share"]].merge(matched_ratings, how="cross")
        # This form keeps equal ratings exactly equal, so rounding error cannot break ties.
        side_difference = cells["liberal"] - cells["conservative"]
        cells["truth"] = cells["conservative"] + cells["liberal_share"] * side_difference
    else:
        community_by_key = {}
        if "name" in shares:
            names = shares["name"].dropna().map(normalize_name).drop_duplicates(keep=False)
            community_by_key = dict(zip(names, shares["community"][names.index], strict=True))
        community_by_key |= {
            normalize_name(str(community)): community for community in shares["community"]
        }
        cells = matched_ratings.assign(
            community=matched_ratings["community"].map(normalize_name).map(community_by_key)
        ).dropna()
        cells = cells.astype({"community": shares["community"].dtype})
        cells = cells.rename(columns={"rating": "truth"})
        if cells.duplicated(["community", "target"]).any():
            raise InputError("The survey rates a community by its number and by its name.")
    return cells[["community", "target", "truth"]].dropna().reset_index(drop=True)


def compute_correlations(
    scores: pd.DataFrame, truth: pd.DataFrame, top_communities: Collection[object] | None = None
) -> pd.DataFrame:
    """Return rank correlations per run: a row per target and per member of `top_communities`.

    Missing stances are excluded and counted. A correlation is NaN with fewer than two cells, or
    with constant estimates or ratings.
    """
    default_columns = {name: "all" for name in RUN_KEYS if name not in scores}
    scores = scores.assign(**default_columns)
    runs = scores[RUN_KEYS].drop_duplicates()
    matched_truth = truth[truth["community"].isin(scores["community"])]
    matched_truth = matched_truth[matched_truth["target"].isin(scores["target"])]
    cells = runs.merge(matched_truth, how="cross").merge(
        scores[[*RUN_KEYS, "community", "target", "stance"]], how="left", validate="one_to_one"
    )
    top_cells = (
        cells if top_communities is None else cells[cells["community"].isin(top_communities)]
    )
    rows = []
    for ranking, unit, subset in (
        ("communities", "target", cells),
        ("targets", "community", top_cells),
    ):
        pairs = subset[["stance", "truth"]].to_numpy(dtype=float)
        groups: dict[Any, Any] = subset.groupby([*RUN_KEYS, unit], dropna=False).indices
        for (*run, name), positions in groups.items():
            valid_pairs = pairs[positions][~np.isnan(pairs[positions, 0])]
            counts = len(valid_pairs), len(positions) - len(valid_pairs)
            rows.append(
                (*run, ranking, str(name), *_compute_rank_correlations(valid_pairs), *counts)
            )
    return pd.DataFrame(rows, columns=[*RUN_KEYS, "ranking", "unit", *METRICS, "cells", "empty"])


def _compute_rank_correlations(pairs: NDArray[np.float64]) -> tuple[float, float]:
    """Return Spearman's rho and Kendall's tau-b between the two columns of `pairs`."""
    from scipy import stats

    if len(pairs) < 2 or (pairs == pairs[0]).all(axis=0).any():
        return np.nan, np.nan
    rho = np.asarray(np.corrcoef(stats.rankdata(pairs, axis=0).T))[0, 1]
    return float(rho), float(stats.kendalltau(pairs[:, 0], pairs[:, 1]).statistic)


def summarize_correlations(units: pd.DataFrame) -> pd.DataFrame:
    """Average `units` within each seed; return the mean and population SD over seeds.

    `defined`, `undefined` and `empty_cells` are totals over seeds.
    """
    group_keys = ["method", "prompt", "ranking"]
    units = units.astype(dict.fromkeys(METRICS, float)).assign(undefined=units["spearman"].isna())
    seeds = units.groupby([*group_keys, "seed"], dropna=False)[METRICS].mean().groupby(group_keys)
    standard_deviations = seeds.std(ddof=0).where(seeds.count() > 1).add_suffix("_sd")
    counts = units.groupby(group_keys).agg(
        defined=("spearman", "count"), undefined=("undefined", "sum"), empty_cells=("empty", "sum")
    )
    return (
        seeds.mean().join(standard_deviations).round(6).join(counts).reset_index()[SUMMARY_COLUMNS]
    )
