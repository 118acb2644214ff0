"""Tests of differences between direct estimates, with false discovery rate control."""

import numpy as np
import pandas as pd
from scipy import stats

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.methods import COMBINED, POSTS
from stancemap.estimation.direct import select_error_keys
from stancemap.estimation.error_model import ErrorModel, LinearErrorModel
from stancemap.estimation.statistics import Z_95, compute_margin, divide_or_zero

FALSE_DISCOVERY_RATE = 0.05
TEST_COLUMNS = ["difference", "low", "high", "p", "q", "significant"]
LARGE_SAMPLE_DEGREES = 1e6
"""Degrees of freedom at which the t distribution stands in for the normal distribution."""


def compare_estimates(
    rows: pd.DataFrame, baseline: pd.DataFrame, error_model: ErrorModel
) -> pd.DataFrame:
    """Run Welch's t test of `rows - baseline` for each aligned pair; return `TEST_COLUMNS`.

    Both tables need `target`, `stance`, `variance` and `degrees`. The estimates are assumed to
    be independent. `q` is the Benjamini-Hochberg adjusted p value over all the pairs.
    """
    variances = np.stack([table["variance"].to_numpy(float) for table in (rows, baseline)])
    degrees = np.stack([table["degrees"].to_numpy(float) for table in (rows, baseline)])
    variance = variances.sum(axis=0)
    welch_degrees = divide_or_zero(variance**2, (variances**2 / degrees).sum(axis=0)).clip(min=1)
    rows, baseline = select_error_keys(rows), select_error_keys(baseline)
    difference = rows["stance"].to_numpy(float) - baseline["stance"].to_numpy(float)
    margin = compute_margin(
        pd.DataFrame({"variance": variance, "degrees": welch_degrees}),
        error_model.compute_variance(rows, baseline),
    )
    # Under the null hypothesis both stances are equal, so an error in scale cancels too.
    null_stance = rows["stance"].to_numpy(float) - difference / 2
    null_variance = variance + error_model.compute_variance(
        rows.assign(stance=null_stance), baseline.assign(stance=null_stance)
    )
    p = 2 * stats.t.sf(divide_or_zero(np.abs(difference), np.sqrt(null_variance)), welch_degrees)
    q = stats.false_discovery_control(p)
    return pd.DataFrame(
        {
            "difference": difference.round(4),
            "low": (difference - margin).clip(-2, 2).round(4),
            "high": (difference + margin).clip(-2, 2).round(4),
            "p": p,
            "q": q,
            "significant": q <= FALSE_DISCOVERY_RATE,
        },
        index=rows.index,
    )


def compare_communities(cells: pd.DataFrame, error_model: ErrorModel) -> pd.DataFrame:
    """Test every pair of communities on every target; `cells` come from `estimate_groups`.

    Each pair has one row, with the more favorable community first.
    """
    cells = cells.sort_values(["target", "stance"], ascending=[True, False], ignore_index=True)
    indices = cells[["target"]].reset_index()
    pairs = indices.merge(indices, on="target").query("index_x < index_y")
    rows, baseline = (
        cells.loc[pairs[name]].reset_index(drop=True) for name in ("index_x", "index_y")
    )
    table = rows[["target", "community"]].assign(
        other_community=baseline["community"],
        stance=rows["stance"].clip(-1, 1).round(4),
        other_stance=baseline["stance"].clip(-1, 1).round(4),
    )
    table = table.join(compare_estimates(rows, baseline, error_model))
    return table.sort_values(["target", "community", "other_community"], ignore_index=True)


def compare_stored_stances(stances: pd.DataFrame) -> pd.DataFrame:
    """Return the table of `compare_communities` for a format 1 study, from its intervals.

    Uses the `observed` cells of `posts`, or of `combined` if the study lacks `posts`.
    """
    method = POSTS if (stances["method"] == POSTS).any() else COMBINED
    cells = stances[
        (stances["method"] == method)
        & (stances["support"] == "observed")
        & (stances["mentioning_authors"] >= MIN_AUTHORS)
    ]
    half_width = np.maximum(cells["high"] - cells["stance"], cells["stance"] - cells["low"])
    cells = cells.assign(variance=(half_width / Z_95) ** 2, degrees=LARGE_SAMPLE_DEGREES)
    return compare_communities(cells, LinearErrorModel())
