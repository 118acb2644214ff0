import numpy as np
import pandas as pd
import pytest
from estimation_fixtures import build_cell, estimate_cells, get_cell

from stancemap.estimation.comparisons import compare_stored_stances
from stancemap.estimation.error_model import LinearErrorModel
from stancemap.synthetic.scores import ScoreDesign, simulate_scores


def test_common_scorer_error_widens_intervals_and_cancels_in_differences():
    rng = np.random.default_rng(0)
    cells = [build_cell(c, rng.normal(mean, 0.3, 200)) for c, mean in [(1, -0.1), (2, 0.1)]]
    exact = estimate_cells(*cells)
    biased = estimate_cells(*cells, scorer_error=LinearErrorModel(offset_sd=0.2))
    assert get_cell(exact, 1).high < get_cell(exact, 2).low
    assert get_cell(biased, 1).high > get_cell(biased, 2).stance
    pd.testing.assert_frame_equal(exact.comparisons, biased.comparisons)
    row = biased.comparisons.iloc[0]
    assert (row["community"], row["other_community"], row["significant"]) == (2, 1, True)

    scaled = estimate_cells(*cells, scorer_error=LinearErrorModel(slope_sd=0.3)).comparisons
    assert scaled["high"][0] > row["high"]
    assert scaled["p"][0] == row["p"]


def test_communities_without_own_authors_are_not_compared():
    results = estimate_cells(
        build_cell(1, [0.8] * 30),
        build_cell(2, [-0.8] * 30, side="right"),
        build_cell(3, [0] * 30, "other", side="right"),
    )
    assert get_cell(results, 3).stance < -0.5
    assert results.comparisons[["community", "other_community"]].to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize("has_sides", [False, True])
def test_p_values_are_calibrated_under_the_null_hypothesis(has_sides):
    design = ScoreDesign(target_count=150, has_sides=has_sides, departures="none")
    simulation = simulate_scores(design, seed=0)
    results = simulation.estimator.estimate_tables(simulation.sample, simulation.targets, ["posts"])
    tests = results.departures if has_sides else results.comparisons
    assert 0.03 < (tests["p"] < 0.05).mean() < 0.065
    assert (tests["q"] < 0.05).mean() < 0.002


def test_stored_stances_are_compared_on_observed_cells_only():
    stances = pd.DataFrame(
        {
            "community": [1, 2, 3, 4],
            "stance": [-0.5, 0.5, 0.9, 0.9],
            "support": ["observed", "observed", "borrowed", "observed"],
            "mentioning_authors": [30, 30, 30, 2],
        }
    ).assign(method="combined", target="x")
    table = compare_stored_stances(
        stances.assign(low=stances["stance"] - 0.1, high=stances["stance"] + 0.1)
    )
    columns = ["community", "other_community", "difference", "significant"]
    assert table[columns].to_numpy().tolist() == [[2, 1, 1.0, True]]


def test_overall_rows_include_unassigned_authors():
    overall = estimate_cells(
        build_cell(1, [1] * 10), build_cell(None, [-1] * 30, side="right")
    ).overall.set_index("side")
    assert overall["stance"].to_dict() == {"all": -0.5, "left": 1, "right": -1}
    assert overall["mentioning_authors"].tolist() == [40, 10, 30]


def test_polarization_measures_match_planted_values():
    rng = np.random.default_rng(0)
    means = {"left figure": (0.6, -0.4), "right figure": (-0.6, 0.4), "issue": (0.5, -0.5)}
    cells = [
        build_cell(community, rng.normal(pair[community - 1], 0.2, 400), target, side)
        for target, pair in (means | {"consensus": (0.3, 0.3)}).items()
        for community, side in [(1, "left"), (2, "right")]
    ]
    people = {"left figure", "right figure", "consensus"}
    table = estimate_cells(*cells, person_targets=people).polarization
    values = table.set_index(["measure", "target"])["value"]
    assert values["between_sides", "issue"] == pytest.approx(1, abs=0.04)
    assert values["between_communities", "issue"] == pytest.approx(0.5, abs=0.02)
    assert values["between_communities", "consensus"] < 0.02
    assert values["within_communities"].tolist() == pytest.approx([0.2] * 4, abs=0.02)
    assert values["affective"].to_dict() == pytest.approx(
        {"left figure": 1.2, "right figure": 0.8}, abs=0.04
    )
    assert table["side"].dropna().tolist() == ["left", "right"]


def test_polarization_intervals_cover_planted_standard_deviations():
    design = ScoreDesign(target_count=200, has_sides=False, departures="heavy-tailed")
    simulation = simulate_scores(design, seed=0)
    results = simulation.estimator.estimate_tables(simulation.sample, simulation.targets, ["posts"])
    cells = results.stances.dropna(subset="stance").merge(simulation.truth)
    weight = cells["mentioning_authors"].astype(float)

    def average(values):
        return (weight * values).groupby(cells["target"]).sum() / weight.groupby(
            cells["target"]
        ).sum()

    second_moment = average(cells["truth"] ** 2)
    variances = {
        "between_communities": second_moment - average(cells["truth"]) ** 2,
        "within_communities": 0.85 - second_moment,
    }
    for measure, variance in variances.items():
        table = results.polarization[results.polarization["measure"] == measure]
        truth = table["target"].map(np.sqrt(variance))
        assert truth.between(table["low"], table["high"]).mean() >= 0.92
