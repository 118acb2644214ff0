"""Settings of the estimate stage."""

import math
from typing import Literal

from pydantic import Field

from stancemap.config.section import Section, UserFile

MIN_DEFAULT_BUDGET = 6000
DEFAULT_BUDGET_COEFFICIENT = 45


def compute_default_budget(passage_count: float) -> float:
    """Return the default `score.mentions`, which grows as the square root of `passage_count`."""
    return max(MIN_DEFAULT_BUDGET, DEFAULT_BUDGET_COEFFICIENT * math.sqrt(passage_count))


class Estimate(Section):
    """How scored texts become each community's stance."""

    by: Literal["week", "month"] | None = Field(
        None, description="Also estimate stances per week or month."
    )
    labels: UserFile | None = Field(
        None,
        description="A filled-in file from `stancemap labels`, to check and correct the scorer.",
    )
    language_model: bool = Field(
        False,
        description="Let `combined` also borrow from the responses of `shared`, which must be one "
        "of the methods.",
    )
