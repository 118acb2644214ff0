"""Stance estimates from language model responses: the paper's methods and `shared`."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stancemap.estimation.direct import select_error_keys
from stancemap.estimation.disclosure import NO_SIDE
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.hierarchical import DEPARTURE_VARIANCES, fit_mixture_weights
from stancemap.estimation.side_statistics import SideStatistics
from stancemap.estimation.statistics import (
    CELL_KEYS,
    PRIOR_DEGREES,
    PRIOR_DISPERSION,
    Z_95,
    Array,
    divide_or_zero,
)

RUN_KEYS = ["prompt", "seed"]
POOL_KEYS = ["community", "side", "target"]
ITERATION_COUNT = 4


def aggregate_responses(responses: pd.DataFrame) -> pd.DataFrame:
    """Return weighted sums of `stance` by prompt, seed, community, side and target."""
    weight, stance = responses["weight"], responses["stance"]
    sums = responses[[*RUN_KEYS, "community", "target"]].assign(
        side=responses["side"].astype(object).fillna(NO_SIDE),
        weight=weight,
        weight_squared=weight**2,
        total=weight * stance,
        squares=weight * stance**2,
    )
    return sums.groupby([*RUN_KEYS, *POOL_KEYS], as_index=False).sum()


def shrink_to_sides(response_sums: pd.DataFrame) -> pd.DataFrame:
    """Move the mean of each community, side and target toward that of the side.

    A pool has few responses, so its departure is mostly sampling noise. Departures have the prior
    of the hierarchical model, under which those that the responses establish are kept.
    """
    pools = _compute_moments(response_sums, POOL_KEYS).set_index(POOL_KEYS)
    counts = pools["responses"]
    variance = ((counts * pools["variance"]).groupby("target").sum() + PRIOR_DISPERSION) / (
        (counts - 1).groupby("target").sum() + 1
    )
    means = pools["stance"].unstack(["community", "side"])
    sampling_variance = (variance / counts).unstack(["community", "side"]).fillna(1).to_numpy()
    values, is_observed = means.fillna(0).to_numpy(), means.notna().to_numpy(float)
    sides = means.columns.get_level_values("side").to_numpy()
    is_same_side = sides[:, None] == sides  # (pool, pool)
    total_variance = sampling_variance[..., None] + DEPARTURE_VARIANCES

    # Side means and departures depend on each other, so they are updated alternately.
    precision = is_observed / (sampling_variance + DEPARTURE_VARIANCES[3])
    for _ in range(ITERATION_COUNT):
        side_means = divide_or_zero((precision * values) @ is_same_side, precision @ is_same_side)
        weights = fit_mixture_weights(values - side_means, total_variance, is_observed)
        precision = is_observed * (weights / total_variance).sum(axis=2)
    shifts = (side_means - means) * precision * sampling_variance
    shift = response_sums.join(shifts.unstack().rename("shift"), on=POOL_KEYS)["shift"]
    weight, total = response_sums["weight"], response_sums["total"]
    return response_sums.assign(
        total=total + weight * shift,
        squares=response_sums["squares"] + 2 * shift * total + weight * shift**2,
    )


def apply_message_passing(response_sums: pd.DataFrame, weights: pd.DataFrame) -> pd.DataFrame:
    """Mix the neighbors' `response_sums` into each community's, as message passing mixes corpora.

    `weights` has the columns community, neighbour, side and weight.
    """
    size = response_sums.groupby(["seed", "community", "side", "target"])["weight"].transform("sum")
    weights = weights.assign(side=weights["side"].astype(object).fillna(NO_SIDE))
    mixed = response_sums.assign(size=size).rename(columns={"community": "neighbour"})
    mixed = mixed.merge(weights.rename(columns={"weight": "share"}), on=["neighbour", "side"])
    factor = mixed.pop("share") / mixed.pop("size")
    mixed[["weight", "total", "squares"]] = mixed[["weight", "total", "squares"]].mul(
        factor, axis=0
    )
    mixed["weight_squared"] *= factor**2
    return mixed.drop(columns="neighbour")


def _compute_moments(response_sums: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = response_sums.groupby(keys)[["weight", "weight_squared", "total", "squares"]].sum()
    stance = sums["total"] / sums["weight"]
    return pd.DataFrame(
        {
            "stance": stance,
            "variance": (sums["squares"] / sums["weight"] - stance**2).clip(lower=0),
            "responses": sums["weight"] ** 2 / sums["weight_squared"],
        }
    ).reset_index()


def compute_run_means(response_sums: pd.DataFrame, by_prompt: bool) -> pd.DataFrame:
    """Return the mean stance per seed and cell, over all prompts and, if `by_prompt`, for each."""
    runs = [response_sums.astype({"prompt": str})] if by_prompt else []
    runs.append(response_sums.assign(prompt="all"))
    keys = [*RUN_KEYS, "community", "target"]
    return _compute_moments(pd.concat(runs), keys)[[*keys, "stance"]]


def estimate_from_responses(
    response_sums: pd.DataFrame | None,
    cells: pd.DataFrame,
    mentioned_targets: Collection[str],
    error_model: ErrorModel,
) -> pd.DataFrame:
    """Replace the direct estimates in `cells` by the mean over responses, with an interval.

    Responses add no information about the authors whose posts trained the model, so the variance
    has a term for each count: responses and mentioning authors. Targets outside
    `mentioned_targets` get no estimate, nor does any cell if `response_sums` is None.
    """
    table = cells.assign(stance=np.nan, own_weight=0.0, neutral_share=np.nan)
    if response_sums is None:
        return table.assign(low=np.nan, high=np.nan)
    moments = cells[CELL_KEYS].merge(_compute_moments(response_sums, CELL_KEYS), how="left")
    stance = table["stance"] = moments["stance"].where(cells["target"].isin(mentioned_targets))
    response_count = moments["responses"]
    variance = (response_count * moments["variance"] + PRIOR_DEGREES * PRIOR_DISPERSION) / (
        response_count + PRIOR_DEGREES
    )
    variance *= 1 / response_count + 1 / cells["mentioning_authors"].fillna(0).clip(lower=1)
    variance += error_model.compute_variance(select_error_keys(table).fillna(0))
    margin = Z_95 * np.sqrt(variance)
    return table.assign(
        low=stance - margin, high=stance + margin, reason=cells["reason"].where(stance.isna())
    )


def compute_side_stances(response_sums: pd.DataFrame, statistics: SideStatistics) -> Array:
    """Return the mean response by target and side of `statistics`; 0 where there is none."""
    moments = _compute_moments(response_sums, ["target", "side"])
    table = moments.pivot_table("stance", "target", "side")
    table = table.reindex(index=statistics.targets, columns=statistics.sides)
    return table.fillna(0).to_numpy(float)
