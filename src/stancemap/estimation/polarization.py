"""Polarization measures per target, from direct estimates only."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stancemap.estimation.comparisons import compare_estimates
from stancemap.estimation.direct import select_error_keys
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.overall import ALL_SIDES
from stancemap.estimation.statistics import Z_95, compute_margin, divide_or_zero

_COLUMNS = ["target", "measure", "side", "value", "low", "high"]


def estimate_polarization(
    cells: pd.DataFrame,
    overall: pd.DataFrame,
    person_targets: Collection[str],
    error_model: ErrorModel,
) -> pd.DataFrame:
    """Return the rows of polarization.csv. A measure without enough evidence has no row.

    `cells` are direct estimates with `mentioning_authors`; `overall` is from `estimate_overall`.
    """
    sides = overall[(overall["side"] != ALL_SIDES) & overall["stance"].notna()]
    sides = sides[sides.duplicated("target", keep=False)].sort_values(["target", "stance"])
    higher = sides.drop_duplicates("target", keep="last", ignore_index=True)
    lower = sides.drop_duplicates("target", keep="first", ignore_index=True)
    gaps = compare_estimates(higher, lower, error_model)
    is_figure = gaps["significant"] & higher["target"].isin(person_targets)
    cells = cells.assign(
        weight=cells["mentioning_authors"]
        / cells.groupby("target")["mentioning_authors"].transform("sum")
    )
    tables = {
        "between_sides": gaps.assign(target=higher["target"], value=gaps["difference"]),
        "between_communities": _convert_to_sd(_estimate_between_variance(cells), error_model),
        "within_communities": _convert_to_sd(_estimate_within_variance(cells), error_model),
        "affective": _estimate_affective(higher[is_figure], lower[is_figure], error_model),
    }
    tables["between_sides"]["low"] = gaps["low"].clip(lower=0)
    table = pd.concat(rows.assign(measure=name) for name, rows in tables.items())
    return table.sort_values("target", kind="stable", ignore_index=True)[_COLUMNS].round(4)


def _estimate_between_variance(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the weighted variance of community means, less its sampling bias, per target."""
    cells = cells[cells.duplicated("target", keep=False)]
    weight, variance = cells["weight"].astype(float), cells["variance"]
    grand_mean = (weight * cells["stance"]).groupby(cells["target"]).transform("sum")
    squares = weight * (cells["stance"] - grand_mean) ** 2
    terms = {
        "squares": squares,
        "bias": weight * (1 - weight) * variance,
        "linear": weight * squares * variance,
        "quadratic": weight**2 * (1 - 2 * weight) * variance**2,
        "mean_variance": weight**2 * variance,
    }
    sums = pd.DataFrame(terms).groupby(cells["target"]).sum()
    value = (sums["squares"] - sums["bias"]).clip(lower=0)
    # Score interval: the estimate of a true variance v has variance 4 * slope * v + intercept.
    slope = divide_or_zero(sums["linear"].to_numpy(), sums["squares"].to_numpy())
    intercept = 2 * (sums["quadratic"] + sums["mean_variance"] ** 2)
    center = value + 2 * Z_95**2 * slope
    margin = Z_95 * np.sqrt(4 * slope * (Z_95**2 * slope + value) + intercept)
    return pd.DataFrame({"value": value, "low": center - margin, "high": center + margin})


def _estimate_within_variance(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the weighted mean of the communities' between-author variances, per target."""
    weight, size = cells["weight"].astype(float), cells["effective_size"]
    second_order = 2 * cells["author_variance"] ** 2 / (size - 1).clip(lower=1)
    terms = {
        "value": weight * cells["author_variance"],
        "variance": weight**2
        * (cells["square_variance"] + second_order)
        / (size - 1).clip(lower=1),
        "degrees": cells["degrees"],
    }
    sums = pd.DataFrame(terms).groupby(cells["target"]).sum()
    margin = compute_margin(sums)
    return sums[["value"]].assign(low=sums["value"] - margin, high=sums["value"] + margin)


def _convert_to_sd(variances: pd.DataFrame, error_model: ErrorModel) -> pd.DataFrame:
    """Take square roots, and widen the intervals by the scorer's error in scale."""
    table = variances.clip(0, 1).pow(0.5).reset_index()
    value, targets = table["value"], table[["target"]]
    scale_margin = Z_95 * np.sqrt(
        error_model.compute_variance(targets.assign(stance=value), targets.assign(stance=0.0))
    )
    return table.assign(
        low=(value - np.hypot(value - table["low"], scale_margin)).clip(lower=0),
        high=(value + np.hypot(table["high"] - value, scale_margin)).clip(upper=1),
    )


def _estimate_affective(
    in_group: pd.DataFrame, out_group: pd.DataFrame, error_model: ErrorModel
) -> pd.DataFrame:
    """Return per figure its own side's stance, less that side's mean on the other side's figures.

    `in_group` and `out_group` hold each figure's estimate on the more and the less favorable side.
    """
    in_group, out_group = (
        table.assign(
            margin=compute_margin(table),
            systematic=error_model.compute_variance(select_error_keys(table)),
        )
        for table in (in_group, out_group)
    )
    opponents = out_group.groupby("side").agg(
        stance=("stance", "mean"),
        margin=("margin", "mean"),
        systematic=("systematic", "mean"),
        figure_count=("stance", "size"),
    )
    table = in_group.merge(opponents.add_prefix("other_").reset_index(), on="side")
    value = table["stance"] - table["other_stance"]
    # The same authors rate several figures, so margins are added: valid under any correlation.
    systematic = table["systematic"] + table["other_systematic"] / table["other_figure_count"]
    margin = np.sqrt((table["margin"] + table["other_margin"]) ** 2 + Z_95**2 * systematic)
    return table[["target", "side"]].assign(
        value=value, low=(value - margin).clip(lower=-2), high=(value + margin).clip(upper=2)
    )
