import numpy as np
import pandas as pd
import pyreadstat
import pytest

from stancemap.config.survey import Survey
from stancemap.errors import StancemapError
from stancemap.evaluation.rankings import compute_reference_ratings
from stancemap.evaluation.surveys import load_survey

POLES = ("Left", "Right")
RESPONDENTS = pd.DataFrame(
    {
        "Party": [1, 1, 1, 2, 2, 3],
        "wt": [3, 1, 5, 1, 1, 9],
        "q1": [80, 40, 999, 10, 30, 100],
        "q2": [50, None, 50, 60, 70, 0],
    }
)
SETTINGS = {
    "side_column": "Party",
    "sides": {"left": [1], "right": [2]},
    "weight_column": "wt",
    "missing": [999],
    "columns": {"tea": "q1", "coffee": "Q2"},
}
EXPECTED_MEANS = [["tea", 70, 20], ["coffee", 50, 65]]


def load_survey_file(path, targets=(), **settings):
    return load_survey(Survey(file=str(path), **settings), POLES, targets)


def write_survey_file(frame, path, **labels):
    writers = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav}
    if path.suffix in writers:
        writers[path.suffix](frame, str(path), **labels)
    else:
        frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("name", "column", "sides"),
    [
        ("anes2020", "pid1r", {"liberal": [2], "conservative": [1]}),
        ("anes2020-ideology", "lcself", {"liberal": [1, 2, 3], "conservative": [5, 6, 7]}),
    ],
)
def test_anes_respondents_reproduce_built_in_means(data, name, column, sides):
    file = str(data / "anes2020" / "respondents.csv")
    actual = load_survey(Survey(file=file, side_column=column, sides=sides, missing=[999])).table
    pd.testing.assert_frame_equal(actual, load_survey(Survey(name=name)).table, atol=1e-6, rtol=0)
    if name == "anes2020":
        published = pd.read_csv(data / "paper" / "ratings.csv")[actual.columns]
        pd.testing.assert_frame_equal(actual, published, atol=1e-9, rtol=0)


@pytest.mark.parametrize("suffix", ["csv", "dta", "sav"])
def test_respondents_are_weighted_and_missing_codes_excluded(tmp_path, suffix):
    path = write_survey_file(RESPONDENTS, tmp_path / f"survey.{suffix}")
    assert load_survey_file(path, **SETTINGS).table.to_numpy().tolist() == EXPECTED_MEANS


def test_unmatched_side_values_are_logged(tmp_path, capsys):
    (tmp_path / "survey.csv").write_text("party,tea\nLeft,80\nLeft.,0\nRight,10\n,50\n")
    ratings = load_survey_file(tmp_path / "survey.csv", ["tea"], side_column="party")
    assert ratings.table.to_numpy().tolist() == [["tea", 80, 10]]
    assert "party: 'Left.' (1). To include" in " ".join(capsys.readouterr().err.split())


def test_fullwidth_digits_are_parsed(tmp_path):
    (tmp_path / "survey.csv").write_text("target,left,right\ntea,\uff16\uff16\uff0e5,24\n", "utf-8")
    assert load_survey_file(tmp_path / "survey.csv").table.to_numpy().tolist() == [
        ["tea", 66.5, 24]
    ]


def test_spss_labels_and_missing_codes_are_applied(tmp_path):
    path = write_survey_file(
        RESPONDENTS,
        tmp_path / "survey.sav",
        column_labels={"q1": "Tea", "q2": "Coffee"},
        variable_value_labels={"Party": {1: "left", 2: "RIGHT", 3: "other"}},
        missing_ranges={"q1": [999]},
    )
    ratings = load_survey_file(
        path, ["tea", "coffee", "cocoa"], side_column="party", weight_column="wt"
    )
    assert ratings.table.to_numpy().tolist() == EXPECTED_MEANS


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"missing": []}, "line 4: q1 is 999, outside the scale"),
        ({"sides": {"left": [1], "right": [7]}}, "No respondent has 7 in Party"),
        ({"sides": {"left": [1, "Grean"], "right": [2]}}, "No respondent has 'Grean'"),
        ({"sides": {"left": [1, 2], "right": [2]}}, "on both sides"),
        ({"sides": {"liberal": [1], "conservative": [2]}}, "sides are Left and Right"),
        ({"columns": {"tea": "q9"}}, "no column called q9"),
        ({"columns": {}}, "survey.columns"),
        ({"side_column": ""}, "survey.side_column"),
    ],
)
def test_invalid_settings_raise_specific_errors(tmp_path, overrides, message):
    with pytest.raises(StancemapError, match=message):
        load_survey_file(
            write_survey_file(RESPONDENTS, tmp_path / "survey.csv"), **SETTINGS | overrides
        )


def test_a_missing_code_on_a_short_scale_is_not_averaged(tmp_path):
    path = write_survey_file(
        RESPONDENTS.assign(q1=[1, 2, 9, 3, 4, 5], q2=3), tmp_path / "survey.csv"
    )
    with pytest.raises(StancemapError, match="9 may be a missing-value code"):
        load_survey_file(path, **SETTINGS)
    assert load_survey_file(path, **SETTINGS | {"missing": [9]}).table["liberal"][0] == 1.25


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_corrupt_statistical_file_is_rejected(tmp_path, suffix):
    (path := tmp_path / f"survey.{suffix}").write_bytes(np.random.default_rng(0).bytes(900))
    with pytest.raises(StancemapError, match="not a readable Stata or SPSS file"):
        load_survey_file(path, **SETTINGS)


def test_means_are_read_by_pole_name_from_utf16_semicolon_csv(tmp_path):
    text = "Wave 2\r\nTarget;RIGHT;Left\r\ntea;20,0;70,0\r\ncocoa;;5,5\r\ncoffee;65,0;50,0\r\n"
    (path := tmp_path / "means.csv").write_bytes(text.encode("utf-16"))
    assert load_survey_file(path).table.to_numpy().tolist() == EXPECTED_MEANS


def test_means_with_mismatched_side_names_are_rejected(tmp_path):
    (path := tmp_path / "means.csv").write_text("target,liberal,conservative\ntea,1,2\n")
    with pytest.raises(StancemapError, match="target, left and right"):
        load_survey_file(path)


def test_ratings_per_community_need_no_sides_and_match_by_number_or_name(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("community,target,rating\n2.0,Tea,7\nbrewers,tea,3\n9,tea,1\n")
    communities = pd.DataFrame({"community": [1, 2], "name": ["Brewers", "x"]})
    ratings = load_survey(Survey(file=str(path)), [])
    truth = compute_reference_ratings(ratings, communities, ["tea"])
    assert truth.to_numpy().tolist() == [[2, "tea", 7], [1, "tea", 3]]
    path.write_text("community,target,rating\n1,tea,7\nbrewers,tea,3\n")
    with pytest.raises(StancemapError, match="by its number and by its name"):
        compute_reference_ratings(load_survey(Survey(file=str(path)), []), communities, ["tea"])
