"""Settings of the scorer, and of how many mentions it reads."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stancemap.config.endpoint import validate_endpoint
from stancemap.config.section import ModelName, Section

Hypothesis = Annotated[str, Field(pattern=r"\{\}")]

BUNDLED_SCORER = "bundled"

PRESETS = {
    "full": {"mentions": 300_000},
    "paper": {
        "model": "cardiffnlp/twitter-roberta-base-sentiment-latest",
        "hard_labels": True,
        "languages": ["en"],
    },
}


class Score(Section):
    """How a text's stance on a target is read."""

    model: ModelName = Field(
        BUNDLED_SCORER,
        min_length=1,
        description="bundled (the default), a directory from `train-scorer`, or an "
        "entailment or sentiment model: a directory, a hub name or name@revision.",
    )
    mentions: int | None = Field(
        None,
        ge=1,
        description="How many different passages are scored, spread evenly over communities and "
        "targets. More gives narrower intervals. By default it grows with the study.",
    )
    languages: tuple[Annotated[str, Field(pattern="^[a-z]{2,3}$")], ...] = Field(
        (),
        description='The languages to score, such as ["en"]; mentions in others are left out and '
        "counted. Unset: those that the scorer was trained for, or all if it does not say.",
    )
    supports: Hypothesis = Field(
        "The author supports {}.",
        description="What an entailment model is asked for a stance of 1; {} is the target.",
    )
    opposes: Hypothesis = Field("The author opposes {}.", description="The same for -1.")
    label_values: dict[str, Annotated[float, Field(ge=-1, le=1)]] = Field(
        {},
        description="The stance of each label, for a classifier whose labels are not negative, "
        "neutral and positive.",
    )
    hard_labels: bool = Field(
        False, description="Take a classifier's likeliest label instead of its expected value."
    )
    max_tokens: int = Field(256, ge=32, le=4096, description="Longer texts are cut to this length.")
    engine: Literal["auto", "transformers"] = Field(
        "auto",
        description="auto runs DeBERTa-v3 models in int8 on a CPU; transformers never quantizes.",
    )
    endpoint: str | None = Field(
        None,
        description="Base URL of an OpenAI-compatible chat API that scores instead of `model`. "
        "The passages are sent to it.",
    )
    endpoint_model: str | None = Field(None, description="The model name to request from it.")

    @model_validator(mode="after")
    def _validate_endpoint(self) -> Self:
        validate_endpoint(self.endpoint, self.endpoint_model)
        return self
