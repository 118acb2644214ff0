import pandas as pd
import pytest

import stancemap
from stancemap.config.survey import Survey
from stancemap.errors import InputError
from stancemap.evaluation.applicability import check_default_survey, validate_survey_file
from stancemap.evaluation.ratings import load_anes2020
from stancemap.evaluation.surveys import SurveyNotApplicableError


def check_corpus(times, target_count, name="auto"):
    posts = pd.DataFrame({"time": pd.to_datetime(times, utc=True)})
    scores = load_anes2020()[["target"]].assign(stance=pd.Series([0.5] * target_count))
    check_default_survey(Survey(name=name), posts, scores)


@pytest.mark.parametrize(
    ("times", "target_count", "message"),
    [
        (["2020-04-01", "2024-08-01", "2024-08-02"], 30, "August 2024"),
        ([None], 30, "no dates"),
        (["2020-10-01"], 3, "rates 3 of the targets"),
    ],
)
def test_default_survey_requires_matching_dates_and_targets(times, target_count, message):
    with pytest.raises(SurveyNotApplicableError, match=message):
        check_corpus(times, target_count)
    check_corpus(times, target_count, name="anes2020")
    check_corpus(["2009-01-01", "2020-10-01", "2020-10-02"], 10)


def test_side_names_are_validated_once_the_sides_are_known(tmp_path):
    (path := tmp_path / "survey.csv").write_text("target,labour,tory\ntea,1,2\n")
    survey = Survey(file=str(path))
    validate_survey_file(survey, None, ["tea"])
    validate_survey_file(survey, ["Labour", "Tory"], ["tea"])
    with pytest.raises(InputError, match="target, left and right"):
        validate_survey_file(survey, ["left", "right"], ["tea"])


def test_invalid_survey_file_stops_a_run_before_any_stage(study_inputs, tmp_path):
    (path := tmp_path / "survey.csv").write_text("target,liberal,conservative\ntea,1,2\ntea,3,4\n")
    settings = study_inputs.settings | {"survey": str(path)}
    with pytest.raises(InputError, match="line 3, repeats target tea"):
        stancemap.run(study_inputs.posts, tmp_path / "study", settings=settings)
    assert not (tmp_path / "study").exists()
