"""The `combined` method, and the tests of departures from the hierarchical model."""

import numpy as np
import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation.comparisons import LARGE_SAMPLE_DEGREES, compare_estimates
from stancemap.estimation.direct import select_error_keys
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.hierarchical import HierarchicalFit
from stancemap.estimation.side_statistics import SideStatistics
from stancemap.estimation.statistics import CELL_KEYS, Z_95, Array

HALF_WEIGHT_SIZE = 30
"""Effective sample size from which a cell's own mean has at least half the weight."""
WEIGHT_FLOOR_EXPONENT = 3
MIN_DEPARTURE_SD = 0.25
"""Lower bound on the departure that the interval of a cell without own authors allows for."""


def tabulate_fit(statistics: SideStatistics, fit: HierarchicalFit) -> pd.DataFrame:
    """Return `fit` with a row per target and community, and the shrinkage estimate `value`.

    The floor on `own_weight` keeps a cell with many authors at its own mean, even where the model
    finds no departures elsewhere. `value` is missing for a target without scored authors.
    """
    size_ratio = (statistics.effective_size / HALF_WEIGHT_SIZE) ** WEIGHT_FLOOR_EXPONENT
    own_weight = np.maximum(fit.own_weight, size_ratio / (1 + size_ratio))
    value = own_weight * statistics.mean + (1 - own_weight) * fit.prediction
    other_authors = statistics.scored.sum(axis=1, keepdims=True) - statistics.scored
    columns: dict[str, Array] = {
        "value": np.where(statistics.count.any(axis=1, keepdims=True), value, np.nan),
        "own_weight": own_weight,
        "predictive_variance": fit.prediction_variance
        + np.maximum(fit.departure_variance, MIN_DEPARTURE_SD**2),
        "blend": fit.blend,
        "expected": fit.expected,
        "expected_variance": fit.expected_variance,
        "conditional_variance": statistics.sampling_variance,
        "comparable_share": (statistics.side_shares * (other_authors >= MIN_AUTHORS)).sum(axis=2),
    }
    index = pd.MultiIndex.from_product([statistics.targets, statistics.units], names=CELL_KEYS)
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    return table.reset_index().query("community >= 0")


def estimate_combined(
    cells: pd.DataFrame,
    stance_fit: pd.DataFrame,
    neutral_fit: pd.DataFrame,
    error_model: ErrorModel,
) -> pd.DataFrame:
    """Replace the direct estimates in `cells` by the shrinkage estimates of `tabulate_fit`.

    A cell with own authors keeps its direct interval, extended to contain the estimate, because a
    posterior interval undercovers exactly the cells that depart. Other cells get a predictive one.
    """
    table = cells.merge(stance_fit, on=CELL_KEYS).merge(
        neutral_fit[CELL_KEYS].assign(neutral_value=neutral_fit["value"]), on=CELL_KEYS
    )
    stance = table["stance"] = table["value"]
    systematic_variance = error_model.compute_variance(select_error_keys(table).fillna(0))
    margin = Z_95 * np.sqrt(table["predictive_variance"] + systematic_variance)
    return table.assign(
        low=np.minimum(table["low"].fillna(stance - margin), stance),
        high=np.maximum(table["high"].fillna(stance + margin), stance),
        neutral_share=(table["neutral_value"] + 1) / 2,
    )


def compute_departures(
    cells: pd.DataFrame, stance_fit: pd.DataFrame, error_model: ErrorModel
) -> pd.DataFrame:
    """Return the rows of departures.csv: each direct estimate against its sides elsewhere."""
    table = cells.merge(stance_fit, on=CELL_KEYS)
    table = table[
        (table["effective_size"] >= MIN_AUTHORS - 1e-6) & (table["comparable_share"] >= 0.5)
    ]
    baseline = table[["target"]].assign(
        stance=table["expected"], variance=table["expected_variance"], degrees=LARGE_SAMPLE_DEGREES
    )
    tests = compare_estimates(
        table.assign(variance=table["conditional_variance"]), baseline, error_model
    )
    table = table[["community", "target", "stance", "expected"]].round(4)
    return table.join(tests[["difference", "p", "q"]]).reset_index(drop=True)
