import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from stancemap.cli import app
from stancemap.config.survey import Survey
from stancemap.errors import StancemapError
from stancemap.evaluation.check import evaluate_scores
from stancemap.evaluation.inputs import read_scores, read_shares
from stancemap.evaluation.rankings import compute_correlations, summarize_correlations
from stancemap.evaluation.surveys import SurveyNotApplicableError

SHARES = pd.DataFrame({"community": [1, 2, 3], "liberal_share": [0.9, 0.1, 0.5]})


def build_scores(**stances):
    rows = [
        (community, target.replace("_", " "), stance)
        for target, values in stances.items()
        for community, stance in enumerate(values, 1)
    ]
    return pd.DataFrame(rows, columns=["community", "target", "stance"])


def get_ranking_summary(result, name="communities"):
    return summarize_correlations(result.correlations).set_index("ranking").loc[name]


def run_evaluate_command(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout))


def test_the_papers_tables_are_reproduced(data):
    paper = data / "paper"
    actual = run_evaluate_command(
        paper / "scores.csv.gz", "--shares", paper / "shares.csv", "--survey", "anes2020"
    )
    keys = ["method", "prompt", "ranking"]
    expected = pd.read_csv(paper / "expected.csv").set_index(keys)
    assert len(actual) == len(expected) == 32
    np.testing.assert_allclose(
        actual.set_index(keys).loc[expected.index, expected.columns], expected, atol=1e-4
    )


def test_top_follows_the_order_of_the_shares_file_and_limits_only_targets(tmp_path):
    build_scores(Joe_Biden=[1, 0.5, 0], Donald_Trump=[-1, -0.5, 1]).to_csv(tmp_path / "s.csv")
    (tmp_path / "shares.csv").write_text("community;liberal_share\n2;10%\n1;90%\n3;50%\n")
    one, three = (
        run_evaluate_command(tmp_path / "s.csv", "--shares", tmp_path / "shares.csv", "--top", top)
        for top in (1, 3)
    )
    assert one.iloc[0].equals(three.iloc[0])
    assert one["spearman"][1] == -1
    assert one["spearman_sd"].isna().all()
    assert three["defined"][1] == 3


@pytest.mark.parametrize("seed", range(5))
def test_correlations_match_scipy_with_ties_and_missing_cells_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    cells = build_scores(a=rng.integers(0, 4, 12), b=rng.integers(0, 4, 12)).astype(
        {"stance": float}
    )
    truth = cells[["community", "target"]].assign(truth=rng.integers(0, 5, 24))
    cells.loc[[3, 5], "stance"] = np.nan
    shuffled = cells.drop(index=5).sample(frac=1, random_state=seed)
    actual = compute_correlations(shuffled, truth).set_index("unit").loc["a"]
    pairs = cells["stance"][:12], truth["truth"][:12]
    assert actual["spearman"] == pytest.approx(stats.spearmanr(*pairs, nan_policy="omit")[0])
    assert actual["kendall"] == pytest.approx(stats.kendalltau(*pairs, nan_policy="omit")[0])
    assert (actual["cells"], actual["empty"]) == (10, 2)


def test_undefined_correlations_are_counted_and_not_averaged_as_zero():
    cells = build_scores(Joe_Biden=[1, -1, 0], Donald_Trump=[0, 0, 0], feminists=[None, 1, None])
    row = get_ranking_summary(evaluate_scores(cells, SHARES, Survey()))
    assert (row["spearman"], row["defined"], row["undefined"], row["empty_cells"]) == (1, 1, 2, 2)


def test_equal_side_ratings_give_undefined_correlation(tmp_path):
    (tmp_path / "s.csv").write_text("target,liberal,conservative\ntea,61.7,61.7\n")
    shares = SHARES.assign(liberal_share=[0.13, 0.77, 0.31])
    result = evaluate_scores(
        build_scores(tea=[1, 2, 3]), shares, Survey(file=str(tmp_path / "s.csv"))
    )
    assert get_ranking_summary(result)["undefined"] == 1


def test_a_share_from_few_posts_gives_no_rating(tmp_path):
    SHARES.assign(sided_share=[0.9, 0.4, 0.1]).to_csv(tmp_path / "shares.csv", index=False)
    shares = read_shares(tmp_path / "shares.csv")
    scores = build_scores(joe_biden=[1, -1, 9]).astype({"community": shares["community"].dtype})
    assert get_ranking_summary(evaluate_scores(scores, shares, Survey()))["spearman"] == 1
    with pytest.raises(SurveyNotApplicableError, match="a third of its posts"):
        evaluate_scores(scores, shares.assign(sided_share=0.1), Survey())


def test_unrated_targets_and_communities_are_excluded_and_listed():
    shares = SHARES.assign(liberal_share=[0.9, 0.1, None])
    result = evaluate_scores(build_scores(joe_biden=[1, -1, 9], tea=[0, 1, 2]), shares, Survey())
    assert set(result.truth["target"]) == {"joe biden"}
    assert get_ranking_summary(result)["spearman"] == 1
    assert [note.rpartition(": ")[2] for note in result.notes] == ["tea.", "3."]


@pytest.mark.parametrize(
    ("target", "poles", "reason"),
    [
        ("tea", ["liberal", "conservative"], "none of this study's targets"),
        ("Joe_Biden", [], "no sides"),
        ("Joe_Biden", ["Labour", "Tory"], "Labour and Tory"),
    ],
)
def test_inapplicable_survey_raises_with_reason(target, poles, reason):
    with pytest.raises(SurveyNotApplicableError, match=reason):
        evaluate_scores(build_scores(**{target: [1, 2, 3]}), SHARES, Survey(), poles)


def test_liberal_share_refers_to_first_pole():
    result = evaluate_scores(
        build_scores(Joe_Biden=[1, -1, 0]), SHARES, Survey(), ["Republican", "Democrat"]
    )
    assert get_ranking_summary(result)["spearman"] == -1


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_shares, "community,liberal_share\n1,45\n", "line 2: liberal_share is 45"),
        (read_shares, "community,liberal_share\n1,.4\n1.0,.5\n", "line 3, repeats community 1"),
        (read_scores, "community,target,stance\n1,a,0\n1,A,1\n", "line 3, repeats"),
        (read_scores, "community,target,stance\n,a,0\n", "line 2, has no community"),
        (read_scores, "community,target,stance\n", "no rows"),
    ],
)
def test_invalid_files_raise_specific_errors(tmp_path, read, text, message):
    (tmp_path / "file.csv").write_text(text)
    with pytest.raises(StancemapError, match=message):
        read(tmp_path / "file.csv")
