"""Checks that a survey is readable and that it matches a study."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import pandas as pd

from stancemap.config.survey import Survey
from stancemap.evaluation.ratings import SIDES, SurveyMismatchError, load_anes2020, normalize_name
from stancemap.evaluation.surveys import SurveyNotApplicableError, load_survey
from stancemap.io.database import Table, connect_database

ANES_DATE = date(2020, 4, 15)
MAX_DAYS_FROM_SURVEY = 365
MIN_SHARED_TARGETS = 10
_OVERRIDE_HINT = "Pass --survey anes2020 to evaluate against it regardless."


def validate_survey_file(
    settings: Survey, poles: Sequence[str] | None, targets: Sequence[str]
) -> None:
    """Raise `InputError` if `settings.file` is set and invalid.

    `poles=None` means that the study's sides are not yet known, so that a mismatch of names is
    not an error.
    """
    if settings.file is None:
        return
    ignored_errors: list[type[Exception]] = [SurveyNotApplicableError]
    if poles is None:
        ignored_errors.append(SurveyMismatchError)
        poles = list(settings.sides) if len(settings.sides) == len(SIDES) else SIDES
    with suppress(*ignored_errors):
        load_survey(settings, poles, targets)


def check_default_survey(settings: Survey, posts: Table, scores: pd.DataFrame) -> None:
    """Raise `SurveyNotApplicableError` if `auto` is selected and ANES 2020 does not match.

    The median post must be within `MAX_DAYS_FROM_SURVEY` of the survey, and `MIN_SHARED_TARGETS`
    of the survey's targets must have an estimate in `scores`.
    """
    if settings.file is not None or settings.name != "auto":
        return
    with connect_database(posts=posts) as database:
        [(median_date,)] = database.execute("SELECT median(time::DATE)::DATE FROM posts").fetchall()
    if median_date is None or abs((median_date - ANES_DATE).days) > MAX_DAYS_FROM_SURVEY:
        description = (
            f"are mostly from around {median_date:%B %Y}" if median_date else "have no dates"
        )
        raise SurveyNotApplicableError(
            f"ANES 2020 is from {ANES_DATE:%B %Y}, and the posts {description}. {_OVERRIDE_HINT}"
        )
    estimated_targets = set(map(normalize_name, scores.dropna(subset="stance")["target"].unique()))
    shared_count = len(estimated_targets & set(map(normalize_name, load_anes2020()["target"])))
    if shared_count < MIN_SHARED_TARGETS:
        raise SurveyNotApplicableError(
            f"ANES 2020 rates {shared_count} of the targets that have estimates; the default "
            f"check needs {MIN_SHARED_TARGETS}. {_OVERRIDE_HINT}"
        )
