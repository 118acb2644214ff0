from dataclasses import replace

import estimation_fixtures
import numpy as np
import pandas as pd
import pytest
from estimation_fixtures import build_cell, estimate_cells, get_cell
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.estimation import responses
from stancemap.estimation.direct import SHARE_COLUMNS
from stancemap.estimation.disclosure import suppress_small_units
from stancemap.estimation.error_model import LinearErrorModel
from stancemap.estimation.sampling import draw_sample
from stancemap.synthetic import Design, generate_corpus
from stancemap.synthetic.scores import (
    ScoreDesign,
    build_complete_sample,
    build_isolated_estimator,
    simulate_scores,
)

METHODS = ["posts", "combined"]


@pytest.fixture(scope="module")
def corpora():
    return [generate_corpus(Design(template_set="held-out"), seed) for seed in range(100, 106)]


def estimate_corpus(corpus, **options):
    return estimation_fixtures.build_estimator(corpus).estimate_tables(
        estimation_fixtures.draw_scored_sample(corpus, **options),
        estimation_fixtures.get_target_names(corpus),
        METHODS,
    )


def test_each_author_has_equal_weight():
    prolific_author = build_cell(1, [-1] * 500, author_id="prolific")
    cell = get_cell(estimate_cells(prolific_author, build_cell(1, [1] * 9)), 1, "posts")
    assert (cell.stance, cell.mentions, cell.mentioning_authors) == (0.8, 509, 10)


def test_reposts_of_one_post_count_as_one_observation():
    results = estimate_cells(
        build_cell(1, [0.5] * 60, kind="original", sentence="the same"),
        build_cell(2, [0.5] * 60, kind="repost", sentence="the same"),
    )
    originals, reposts = get_cell(results, 1), get_cell(results, 2)
    assert (originals.support, reposts.support) == ("observed", "borrowed")
    assert reposts.high - reposts.low > 2 * (originals.high - originals.low)


@pytest.mark.parametrize(("are_similar", "low", "high"), [(True, 0.6, 1), (False, 0, 0.25)])
def test_neighbor_weight_is_fitted_to_the_similarity_of_neighbors(are_similar, low, high):
    rng = np.random.default_rng(0)
    means = rng.normal(0, 0.3, (16, 12))
    means[1::2] = means[::2] if are_similar else means[1::2]
    mentions = pd.concat(
        [
            build_cell(c + 1, rng.normal(means[c, t], 0.3, 10), f"t{t}")
            for c, t in np.ndindex(16, 12)
        ],
        ignore_index=True,
    )
    network = pd.DataFrame({"source": np.arange(16) + 1, "target": (np.arange(16) ^ 1) + 1})
    estimator = replace(build_isolated_estimator(mentions), network=network.assign(weight=1.0))
    sample = build_complete_sample(mentions)
    tables = suppress_small_units(sample.mentions, sample.population_counts)
    assert low <= estimator.fit_model(*tables, mentions["target"].unique())[1] <= high


def test_communities_with_equal_side_shares_get_opposite_signs(corpora):
    for corpus in corpora[:3]:
        first, second, target = corpus.twins
        results = estimate_corpus(corpus)
        assert get_cell(results, first, target=target).low > 0
        assert get_cell(results, second, target=target).high < 0
        departures = results.departures.query("q < 0.05 and target == @target")
        assert {first, second} <= set(departures["community"])


@pytest.mark.parametrize("budget", [6000, 500])
def test_intervals_cover_planted_values_with_reposts_and_repeated_mentions(corpora, budget):
    table = pd.concat(
        estimation_fixtures.join_true_values(corpus, estimate_corpus(corpus, budget=budget).stances)
        for corpus in corpora
    ).dropna(subset="stance")
    for _, cells in table.groupby("method"):
        assert estimation_fixtures.compute_coverage(cells, "population") >= 0.9
        assert estimation_fixtures.compute_coverage(cells.query("own_weight > 0"), "present") >= 0.9
    errors = table.query("own_weight > 0").eval("error = abs(stance - population)")
    errors = errors.groupby("method")["error"].mean()
    assert errors["combined"] < errors["posts"]
    if budget == 6000:  # arbitrarily wide intervals would also pass the coverage assertions
        large_cells = table.query("method == 'combined' and mentioning_authors >= 50")
        assert large_cells.eval("high - low").mean() < 0.5


@pytest.mark.parametrize(
    "design",
    [
        ScoreDesign(target_count=200),
        ScoreDesign(target_count=100, departures="heavy-tailed", is_continuous=True),
        ScoreDesign(target_count=300, community_count=3, departures="heavy-tailed"),
        ScoreDesign(target_count=200, has_sides=False),
        ScoreDesign(target_count=100, median_cell_size=60, scorer_error=LinearErrorModel(0.1, 0.1)),
    ],
)
def test_intervals_cover_departing_cells(design):
    simulation = simulate_scores(design, seed=0)
    results = simulation.estimator.estimate_tables(
        simulation.sample, simulation.targets, ["combined"]
    )
    table = results.stances.merge(simulation.truth)
    assert 0.93 <= estimation_fixtures.compute_coverage(table, "truth") <= 0.98
    departing = table[table["departure"].abs() >= 0.2]
    assert estimation_fixtures.compute_coverage(departing, "truth") >= 0.9
    assert (table["support"] == "observed").equals(table["own_weight"] >= 0.5)


def test_large_cell_stays_at_its_own_mean_when_no_other_cell_departs():
    rng = np.random.default_rng(0)
    cells = [
        build_cell(community, rng.normal(0, 0.5, 100) + 0.15 * ((community, t) == (1, 0)), f"t{t}")
        for community in range(1, 9)
        for t in range(6)
    ]
    table = estimate_cells(*cells).stances.pivot_table("stance", ["community", "target"], "method")
    assert (table["combined"] - table["posts"]).abs().max() < 0.01


def test_shares_distinguish_a_split_community_from_an_indifferent_one():
    results = estimate_cells(
        build_cell(1, [0.9, -0.9] * 50, p_none=0.1), build_cell(2, [0] * 100, p_none=0.9)
    )
    for method in METHODS:
        split, indifferent = (get_cell(results, c, method)[SHARE_COLUMNS].tolist() for c in (1, 2))
        assert split == pytest.approx([0.45, 0.1, 0.45], abs=0.01)
        assert indifferent == pytest.approx([0.05, 0.9, 0.05], abs=0.01)


def test_emotion_intervals_cover_a_rare_emotion():
    rng = np.random.default_rng(0)
    cells = [build_cell(c, np.zeros(20), joy=rng.random(20) < 0.08) for c in range(1, 201)]
    emotions = estimate_cells(*cells, build_cell(201, np.zeros(4), joy=True)).emotions
    assert emotions["community"].tolist() == list(range(1, 201))
    assert set(emotions["emotion"]) == {"joy"}
    assert emotions["share"].mean() == pytest.approx(0.08, abs=0.01)
    assert emotions.eval("low <= 0.08 <= high").mean() >= 0.93


def test_rows_without_an_estimate_state_the_reason():
    mentions = pd.concat(
        [
            build_cell(1, [1] * 9, "scored"),
            build_cell(1, [1] * 8, "unscored"),
            build_cell(1, [1] * 2, "too_few_authors"),
            build_cell(1, [1] * 7, "unsupported_language", language="sw"),
        ],
        ignore_index=True,
    )
    sample = draw_sample(
        build_complete_sample(mentions).mentions.drop(columns=["community", "side", "period"]),
        mentions[["author_id", "community", "side"]].drop_duplicates(),
        budget=5,
        seed=0,
        languages={"en"},
    )
    targets = [*mentions["target"].unique(), "no_mentions"]
    results = build_isolated_estimator(mentions).estimate_tables(sample, targets, METHODS)
    for table in (results.stances, results.overall.query("side == 'all'")):
        assert table["reason"].fillna("scored").tolist() == table["target"].tolist()
        assert table["stance"].isna().equals(table["reason"].notna())
    assert results.overall["excluded_mentions"].sum() == 7


ROW = st.tuples(
    st.integers(0, 35),
    st.sampled_from(["original", "repost"]),
    st.sampled_from("xy"),
    st.sampled_from("pqrs"),
    st.floats(-1, 1),
)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(ROW, min_size=1, max_size=5) | st.lists(ROW, min_size=50, max_size=90))
def test_any_mentions_give_ordered_intervals_and_consistent_shares(rows):
    table = pd.DataFrame(rows, columns=["author", "kind", "target", "sentence", "stance"])
    table = table.assign(
        author_id=table["author"].astype(str),
        community=table["author"] % 3 + 1,
        side=(table["author"] % 4).map({0: "left", 1: "right", 2: "left"}),
        p_none=1 - table["stance"].abs(),
    )
    results = estimate_cells(table)
    assert results.stances["stance"].isna().equals(results.stances["support"] == "none")
    for estimates in (results.stances, results.overall):
        estimates = estimates.dropna(subset="stance")
        assert estimates.eval("-1 <= low <= stance <= high <= 1 and low < high").all()
        assert np.allclose(estimates[SHARE_COLUMNS].sum(axis=1), 1, atol=1e-3)
        assert np.allclose(estimates.eval("favor_share - against_share - stance"), 0, atol=1e-3)
        assert not (estimates["mentioning_authors"].between(1, 4)).any()
    assert results.polarization.eval("low <= value <= high").all()


def test_shared_responses_are_weighted_by_message_passing():
    rows = [(1, "a", 1.0)] * 9 + [(2, "a", -1.0), (2, None, 0.0)]
    table = pd.DataFrame(rows, columns=["community", "side", "stance"])
    sums = responses.aggregate_responses(table.assign(prompt=1, seed=0, target="x", weight=1.0))
    weights = pd.DataFrame(
        {
            "community": 1,
            "neighbour": [1, 2, 2],
            "side": ["a", "a", None],
            "weight": [0.5, 0.3, 0.2],
        }
    )
    scores = responses.compute_run_means(
        responses.apply_message_passing(sums, weights), by_prompt=True
    )
    assert scores["prompt"].tolist() == ["1", "all"]
    assert scores["stance"].tolist() == pytest.approx([0.2, 0.2])
