"""Evaluation of a score table against a survey."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from stancemap.config.survey import Survey
from stancemap.evaluation.rankings import (
    DEFAULT_TOP_COUNT,
    compute_correlations,
    compute_reference_ratings,
)
from stancemap.evaluation.ratings import SIDES, Ratings
from stancemap.evaluation.surveys import SurveyNotApplicableError, load_survey
from stancemap.ideology.sides import MIN_SIDED_SHARE


@dataclass(frozen=True)
class SurveyEvaluation:
    """The survey ratings, the reference rating per cell, and the rank correlations."""

    ratings: Ratings
    truth: pd.DataFrame
    correlations: pd.DataFrame
    notes: list[str]
    """Messages that list the excluded targets and communities."""


def evaluate_scores(
    scores: pd.DataFrame,
    shares: pd.DataFrame,
    survey: Survey,
    poles: Sequence[str] = SIDES,
    top_count: int = DEFAULT_TOP_COUNT,
) -> SurveyEvaluation:
    """Compute rank correlations between `scores` and the ratings of `survey`.

    `shares` must be sorted by descending community size. A `liberal_share` is ignored where the
    optional `sided_share` is below `MIN_SIDED_SHARE`. Raises `SurveyNotApplicableError` if the
    survey rates no cell of `scores`.
    """
    targets = list(scores["target"].unique())
    ratings = load_survey(survey, poles, targets)
    shares = shares[shares["community"].isin(scores["community"])]
    if "sided_share" in shares:
        is_thin = shares["sided_share"] < MIN_SIDED_SHARE
        shares = shares.assign(liberal_share=shares["liberal_share"].mask(is_thin))
    if ratings.by_side and shares["liberal_share"].isna().all():
        raise SurveyNotApplicableError(
            "The survey is split by side, and no community has a liberal_share that rests on a "
            "third of its posts."
        )
    truth = compute_reference_ratings(ratings, shares, targets)
    if truth.empty:
        cells = "targets" if ratings.by_side else "pairs of community and target"
        raise SurveyNotApplicableError(
            f"The survey rates none of this study's {cells}; its targets include "
            f"{_format_names(ratings.table['target'].unique())}."
        )
    notes = []
    for column, label in (("target", "Targets"), ("community", "Communities")):
        if len(unrated_names := scores[column][~scores[column].isin(truth[column])].unique()):
            notes.append(f"{label} excluded (no survey rating): {_format_names(unrated_names)}.")
    largest_communities = list(shares["community"][:top_count])
    return SurveyEvaluation(
        ratings, truth, compute_correlations(scores, truth, largest_communities), notes
    )


def _format_names(names: object, limit: int = 6) -> str:
    name_list = pd.Series(names).astype(str).tolist()
    more = f" and {len(name_list) - limit} more" if len(name_list) > limit else ""
    return ", ".join(name_list[:limit]) + more
