from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from estimation_fixtures import build_cell, estimate_cells, get_cell


@pytest.mark.parametrize("author_count", [1, 4])
@pytest.mark.parametrize("community", [3, None])
def test_no_table_depends_on_a_small_cell(author_count, community):
    rng = np.random.default_rng(0)
    other_cells = [
        build_cell(1, rng.uniform(0, 1, 20), p_none=0.0, anger=0.1),
        build_cell(2, rng.uniform(-1, 0, 20), side="right", p_none=0.0, anger=0.4),
        build_cell(3, rng.uniform(-1, 1, 20), "other", p_none=0.0, anger=0.4),
        build_cell(4, rng.uniform(-1, 1, 20), p_none=0.0, anger=0.4),
    ]
    first, second = (
        estimate_cells(
            *other_cells,
            build_cell(community, [stance] * count, p_none=1 - abs(stance), anger=abs(stance)),
        )
        for stance, count in [(-1, author_count), (0.5, 2)]
    )
    for attribute in fields(first):
        pd.testing.assert_frame_equal(
            getattr(first, attribute.name), getattr(second, attribute.name)
        )
    cell = get_cell(first, 3)
    assert (cell.support, cell.own_weight) == ("borrowed", 0)
    assert get_cell(first, 3, "posts").support == "none"
    counts = cell[["mentions", "mentioning_authors", "scored_authors"]]
    assert counts.isna().all() if community else (counts == 0).all()


def test_small_cells_are_pooled_for_the_overall_row():
    overall = estimate_cells(*(build_cell(c, [0.5] * 2) for c in (1, 2, 3))).overall
    assert overall[["stance", "mentioning_authors"]].iloc[0].tolist() == [0.5, 6]


def test_borrowed_value_does_not_depend_on_the_only_author_of_a_side():
    def estimate_borrowed_cell(lone_stance):
        balancing_stances = [0.5] * 19 + [-lone_stance]
        results = estimate_cells(
            build_cell(1, balancing_stances),
            build_cell(1, [lone_stance], side="right"),
            build_cell(2, [0] * 20, "other", side="right"),
        )
        return get_cell(results, 2).stance

    assert estimate_borrowed_cell(1) == pytest.approx(estimate_borrowed_cell(-1), abs=0.02)


@pytest.mark.parametrize("lone_side", ["right", None])
def test_subtracting_side_rows_does_not_recover_one_author(lone_side):
    rng = np.random.default_rng(0)
    results = estimate_cells(
        build_cell(1, rng.uniform(-1, 1, 20)),
        build_cell(1, [0.77], side=lone_side),
        build_cell(2, rng.uniform(-1, 1, 20), side="right"),
    )
    left = results.overall.set_index("side").loc["left"]
    assert left[["mentions", "mentioning_authors", "scored_authors"]].isna().all()
    assert left["low"] < 0 < left["high"]
    recovered_stance = 21 * get_cell(results, 1, "posts").stance - 20 * left["stance"]
    assert abs(recovered_stance - 0.77) > 0.1
