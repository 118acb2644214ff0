"""Direct estimates per period, and tests of change between consecutive periods."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.estimation import disclosure
from stancemap.estimation.cells import STANCE_COLUMNS, finalize_cells
from stancemap.estimation.comparisons import compare_estimates
from stancemap.estimation.direct import estimate_groups, select_community_rows
from stancemap.estimation.disclosure import COUNT_COLUMNS
from stancemap.estimation.error_model import ErrorModel
from stancemap.estimation.reasons import get_missing_reasons
from stancemap.estimation.sampling import NO_PERIOD, Sample
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.io.database import Table, connect_database

MIN_COVERAGE = 0.5
"""A period with posts on a smaller share of its days is marked as partial."""
_PERIOD_KEYS = [*CELL_KEYS, "period"]
_TREND_COLUMNS = [*STANCE_COLUMNS[:3], "period", *STANCE_COLUMNS[3:], "coverage", "partial"]


def compute_period_coverage(posts: Table, by: Literal["week", "month"]) -> pd.DataFrame:
    """Return `period, coverage, partial`; `coverage` is the share of days that have posts."""
    with connect_database(posts=posts) as database:
        return database.execute(f"""
            WITH days AS (SELECT DISTINCT time::DATE AS day FROM posts WHERE time IS NOT NULL),
            periods AS (
                SELECT date_trunc('{by}', day) AS start, count(*) AS day_count
                FROM days GROUP BY ALL
            )
            SELECT strftime(start, '%Y-%m-%d') AS period,
                   round(day_count / date_diff('day', start, start + INTERVAL 1 {by}), 4)
                       AS coverage,
                   coverage < {MIN_COVERAGE} AS partial
            FROM periods
        """).df()


def estimate_periods(
    sample: Sample, coverage: pd.DataFrame, error_model: ErrorModel
) -> pd.DataFrame:
    """Return direct estimates and counts for each cell and period with enough authors.

    Where a cell's omitted mentions have fewer than `MIN_AUTHORS` authors, they would be the
    difference between its all-time row and its periods. Its largest period then has authors
    withheld and no counts.
    """
    counts = sample.population_counts.dropna(subset="community").astype({"community": "int64"})
    is_omitted = counts["period"] == NO_PERIOD
    omitted_authors = counts[is_omitted].groupby(CELL_KEYS)["mentioning_authors"].sum()
    recoverable_cells = omitted_authors[omitted_authors < MIN_AUTHORS].reset_index()[CELL_KEYS]
    mentions, counts = map(
        select_community_rows, disclosure.suppress_small_units(sample.mentions, counts[~is_omitted])
    )
    mentions, parts = disclosure.withhold_authors(mentions, recoverable_cells, "period")

    estimates = estimate_groups(mentions, _PERIOD_KEYS, error_model)
    table = counts.groupby(_PERIOD_KEYS)[COUNT_COLUMNS].sum().reset_index()
    table = table.merge(estimates[estimates["scored_authors"] >= MIN_AUTHORS], how="left")
    is_unscored_cell = table.groupby(CELL_KEYS)["mean"].transform("count") == 0
    is_hidden = disclosure.match_rows(table, parts[_PERIOD_KEYS])
    is_hidden |= is_unscored_cell & disclosure.match_rows(table, recoverable_cells)
    count_columns = [*COUNT_COLUMNS, "scored_authors"]
    table[count_columns] = table[count_columns].mask(is_hidden, axis=0)
    table = table[~(is_hidden & table["mean"].isna())]
    table["reason"] = get_missing_reasons(table, pd.Series(False, table.index))
    return table.merge(coverage.astype({"period": "str"}), on="period")


def tabulate_trends(periods: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """Return the rows of trends.csv. They are the same for each of `methods`."""
    table = finalize_cells(periods.assign(own_weight=1.0), ["target", "period"])
    return pd.concat(
        (table.assign(method=method)[_TREND_COLUMNS] for method in methods), ignore_index=True
    )


def detect_changes(periods: pd.DataFrame, error_model: ErrorModel) -> pd.DataFrame:
    """Return the rows of changes.csv: each period of a cell against its previous estimated one."""
    periods = periods.dropna(subset="stance").sort_values(
        ["community", "target", "period"], ignore_index=True
    )
    indices = periods.index[periods.duplicated(CELL_KEYS)]
    current = periods.loc[indices].reset_index(drop=True)
    previous = periods.loc[indices - 1].reset_index(drop=True)
    table = current[["community", "target"]].assign(
        previous_period=previous["period"],
        period=current["period"],
        previous_stance=previous["stance"].clip(-1, 1).round(4),
        stance=current["stance"].clip(-1, 1).round(4),
    )
    table = table.join(compare_estimates(current, previous, error_model))
    return table.assign(partial=current["partial"] | previous["partial"])
