import numpy as np
import pandas as pd
import pytest
from estimation_fixtures import build_cell

from stancemap.estimation.sampling import draw_sample
from stancemap.estimation.trends import compute_period_coverage
from stancemap.synthetic.scores import build_complete_sample, build_isolated_estimator


def build_month(community, month, stances, target="x", day_count=28):
    days = pd.to_timedelta(np.arange(len(stances)) % day_count, unit="D")
    table = build_cell(
        community, stances, target, time=pd.Timestamp(2024, month, 1, tz="UTC") + days
    )
    return table.assign(author_id=table["author_id"] + f"-{month}")


def estimate_trends(*cells, budget=None):
    mentions = pd.concat(cells, ignore_index=True)
    sample = draw_sample(
        build_complete_sample(mentions).mentions.drop(columns=["community", "side", "period"]),
        mentions[["author_id", "community", "side"]].drop_duplicates(),
        budget=budget,
        seed=0,
        by="month",
    )
    coverage = compute_period_coverage(mentions, "month")
    return build_isolated_estimator(mentions).estimate_trends(sample, coverage, ["combined"])


def test_change_is_detected_in_its_community_and_month_only():
    rng = np.random.default_rng(0)
    cells = {
        (community, month): rng.normal(0.4, 0.3, 40 if community == 1 else 8)
        for community in (1, 2, 3)
        for month in (1, 2, 3, 4)
    }
    stable_trends, stable_changes = estimate_trends(
        *(build_month(*key, stances) for key, stances in cells.items())
    )
    trends, changes = estimate_trends(
        *(build_month(c, m, x - 0.8 * (c == 1 and m > 2)) for (c, m), x in cells.items())
    )
    assert len(stable_changes) == 9
    assert not stable_changes["significant"].any()
    [change] = changes[changes["significant"]].itertuples()
    assert (change.community, change.previous_period, change.period) == (
        1,
        "2024-02-01",
        "2024-03-01",
    )
    assert change.low < -0.8 < change.high
    is_other = trends["community"] != 1
    assert trends["stance"][is_other].equals(stable_trends["stance"][is_other])


def test_periods_with_few_days_are_partial_and_empty_periods_have_no_row():
    trends, changes = estimate_trends(
        build_month(1, 1, [0.5] * 31, day_count=31), build_month(1, 4, [0.5] * 31, day_count=3)
    )
    assert trends[["period", "coverage", "partial"]].to_numpy().tolist() == [
        ["2024-01-01", 1.0, False],
        ["2024-04-01", 0.1, True],
    ]
    assert changes["partial"].tolist() == [True]


def test_small_period_cannot_be_recovered_from_the_all_time_row():
    rng = np.random.default_rng(0)
    first, second = rng.uniform(-1, 1, 30), rng.uniform(-1, 1, 20)
    trends, _ = estimate_trends(
        build_month(1, 1, first), build_month(1, 2, second), build_month(1, 3, [0.77])
    )
    assert trends["period"].tolist() == ["2024-01-01", "2024-02-01"]
    assert trends["mentions"].isna().tolist() == [True, False]
    assert trends["stance"][0] != pytest.approx(first.mean(), abs=0.002)
    assert trends["stance"][1] == pytest.approx(second.mean(), abs=1e-4)


def test_periods_beyond_the_budget_are_reported_as_unscored():
    trends, changes = estimate_trends(
        build_month(1, 1, [1] * 9), build_month(1, 2, [1] * 8), budget=5
    )
    assert trends["reason"].fillna("").tolist() == ["", "unscored"]
    assert changes.empty


def test_sample_without_publishable_periods_gives_empty_tables():
    trends, changes = estimate_trends(build_month(1, 1, [1] * 3), build_month(1, 2, [1] * 3))
    assert trends.empty
    assert changes.empty
