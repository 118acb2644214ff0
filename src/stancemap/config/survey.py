"""Settings of the survey evaluation."""

from typing import Literal, get_args

from pydantic import Field

from stancemap.config.section import Section, UserFile

SurveyName = Literal["auto", "anes2020", "anes2020-ideology", "none"]


class Survey(Section):
    """A built-in survey or a survey file. It is used for evaluation only."""

    name: SurveyName = Field(
        default="auto",
        description="Built-in survey: anes2020 (split by party), anes2020-ideology (by "
        "self-placement), or none. auto uses anes2020 where the posts' dates and targets match "
        "it. A file takes precedence.",
    )
    file: UserFile | None = Field(
        default=None,
        description="Your own survey: means by side, ratings per community, or a row per "
        "respondent (CSV, Stata or SPSS).",
    )
    date: str = Field(
        default="", description="When your survey was taken, as the report should print it."
    )
    side_column: str = Field(
        default="",
        description="For a row per respondent: the column that holds the respondent's side.",
    )
    sides: dict[str, tuple[int | float | str, ...]] = Field(
        default={},
        description="The codes or labels of each side in that column, such as "
        "{liberal = [1, 2, 3], conservative = [5, 6, 7]}. By default, the sides' own names.",
    )
    weight_column: str = Field(
        default="", description="The column of respondents' weights, if any."
    )
    missing: tuple[int | float | str, ...] = Field(
        default=(), description="Codes that stand for no answer, such as [998, 999]."
    )
    scale: tuple[float, float] | None = Field(
        default=None, description="The lowest and highest valid answer. By default, 0 and 100."
    )
    columns: dict[str, str] = Field(
        default={},
        description='The column of each target, such as {"Joe Biden" = "q7"}. By default, the '
        "column that has the target as its name or label, or its ANES 2020 name.",
    )


def parse_survey_option(survey: str) -> dict[str, str]:
    """Convert the value of `--survey NAME|FILE` to `Survey` settings."""
    return {"name" if survey in get_args(SurveyName) else "file": survey}
