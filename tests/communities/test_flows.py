import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from network_fixtures import run_network_stages

from stancemap.communities.flows import count_flows


def build_monthly_posts(groups_by_month):
    """Return posts in which each author links to four of their group's six outlets each month."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "post_id": f"p{month}x{author}",
            "author_id": f"a{author}",
            "time": pd.Timestamp(2024, month, 15),
            "text": "news",
            "language": "en",
            "forum": f"forum{group}",
            "urls": [f"https://{group}{n}.example/" for n in rng.permutation(6)[:4]],
        }
        for month, groups in enumerate(groups_by_month, 1)
        for author, group in enumerate(groups)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize("source", ["outlets", "forum"])
def test_a_planted_migration_and_split_are_recovered(tmp_path, source):
    january = "a" * 90 + "b" * 50 + "c" * 20
    february = "a" * 78 + "b" * 62 + "c" * 20  # 12 authors migrate from a to b
    march = "d" * 25 + "a" * 53 + "b" * 62 + "c" * 14  # d splits from a, and 6 authors leave
    posts = build_monthly_posts([january, february, march])
    result = run_network_stages(
        posts, tmp_path, until="flows", estimate__by="month", communities__source=source
    )
    flows = result.study.flows.fillna({"target": 0})
    by_month = {
        period: {(row.source, row.target): row.authors for row in rows.itertuples()}
        for period, rows in flows.groupby("period")
    }
    [a, b, c] = result.authors.set_index("author_id")["community"][["a50", "a100", "a150"]]
    [d] = set(flows["target"]) - {0, a, b, c}
    assert by_month == {
        "2024-01-01": {(a, a): 78, (a, b): 12, (b, b): 50, (c, c): 20},
        "2024-02-01": {(a, a): 53, (a, d): 25, (b, b): 62, (c, c): 14, (c, 0): 6},
    }
    assert flows[flows["source"] == a]["source_authors"].tolist() == [90, 90, 78, 78]


def test_posts_without_times_give_no_flows(tmp_path):
    posts = build_monthly_posts(["a" * 20 + "b" * 20]).drop(columns="time")
    assert run_network_stages(posts, tmp_path, until="flows", estimate__by="week").study.flows.empty


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_no_flow_has_fewer_than_five_authors_and_sizes_are_sums_of_rows(seed):
    rng = np.random.default_rng(seed)
    before, after = (pd.Series(rng.integers(1, 4, 50), rng.permutation(60)[:50]) for _ in range(2))
    flows = count_flows([("first", before), ("second", after)], {})
    assert flows["authors"].min() >= 5
    for community, rows in flows.groupby("source"):
        [size] = set(rows["source_authors"])
        assert size == rows["authors"].sum()
        assert 0 <= (before == community).sum() - size < 5
