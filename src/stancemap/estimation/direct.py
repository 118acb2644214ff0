"""Direct estimates: each group's own authors, with no borrowing from other groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation.disclosure import suppress_small_units
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.sampling import Sample
from stancemap.estimation.statistics import CELL_KEYS, Array, compute_margin, summarize_groups

SHARE_COLUMNS = ["favor_share", "neutral_share", "against_share"]
NEUTRAL_MEASURE = "p_none"
_MEASURE_COLUMNS = ["community", "target", "measure", "value", "low", "high", "scored_authors"]
_ERROR_KEYS = ["target", "community", "side"]


def estimate_groups(
    mentions: pd.DataFrame, keys: list[str], error_model: ErrorModel
) -> pd.DataFrame:
    """Return the columns of `summarize_groups` with `stance`, `low`, `high` and `neutral_share`.

    `mentions` must come from `suppress_small_units`.
    """
    table = summarize_groups(mentions, keys, "stance", error_model.passage_sd)
    table["stance"] = table["mean"]
    table = _add_interval(table, error_model.compute_variance(select_error_keys(table)))
    neutral = summarize_groups(rescale_probability(mentions, NEUTRAL_MEASURE), keys, "value")
    return table.merge(neutral[keys].assign(neutral_share=(neutral["mean"] + 1) / 2), how="left")


def estimate_measures(sample: Sample, measures: Sequence[str]) -> pd.DataFrame:
    """Estimate per cell the author-weighted mean of each of `measures`, which are on a 0-1 scale.

    Returns `community, target, measure, value, low, high, scored_authors`, for cells with at
    least `MIN_AUTHORS` scored authors. A measure that `sample.mentions` lacks gets no rows.
    The interval covers sampling error only.
    """
    mentions = select_community_rows(
        suppress_small_units(sample.mentions, sample.population_counts)[0]
    )
    tables = [
        summarize_groups(rescale_probability(mentions, name), CELL_KEYS, "value").assign(
            measure=name
        )
        for name in measures
    ]
    table = _add_interval(pd.concat(tables, ignore_index=True), 0.0)
    table[["value", "low", "high"]] = ((table[["mean", "low", "high"]] + 1) / 2).clip(0, 1)
    table = table[table["scored_authors"] >= MIN_AUTHORS]
    return table.sort_values(["community", "target"], kind="stable", ignore_index=True)[
        _MEASURE_COLUMNS
    ].round(4)


def select_community_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` whose disclosure unit is one community."""
    return table[table["unit"] >= 0]


def select_error_keys(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `table` that an `ErrorModel` reads."""
    return table.filter([*_ERROR_KEYS, "stance"])


def rescale_probability(mentions: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Add `value`: the 0-1 column `measure` on the scale -1 to 1, or NaN if it is absent."""
    probability = mentions[measure].astype(float) if measure in mentions else np.nan
    return mentions.assign(value=2 * probability - 1)


def finalize_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Clip estimates to their scales, and derive the shares in favor and against.

    The three shares sum to 1, and `favor_share - against_share` equals `stance`.
    """
    low, stance, high = (table[name].clip(-1, 1) for name in ("low", "stance", "high"))
    neutral_share = np.minimum(table["neutral_share"].clip(lower=0), 1 - stance.abs())
    return table.assign(
        stance=stance,
        low=low,
        high=high,
        favor_share=(1 - neutral_share + stance) / 2,
        neutral_share=neutral_share,
        against_share=(1 - neutral_share - stance) / 2,
    )


def _add_interval(table: pd.DataFrame, systematic_variance: Array | float) -> pd.DataFrame:
    center, variance = (table[name] * table["shrinkage"] for name in ("mean", "variance"))
    margin = compute_margin(table.assign(variance=variance), systematic_variance)
    return table.assign(
        low=np.minimum(center - margin, table["mean"]),
        high=np.maximum(center + margin, table["mean"]),
    )
