"""Settings for how authors get a side."""

from typing import Literal, Self

from pydantic import Field, model_validator

from stancemap.config.section import Section, UserFile

DEFAULT_CONFIDENCE = {"links": 0.6, "stances": 0.75}
"""Stances get a higher threshold, as most authors placed by them have a single passage."""

PRESETS = {"paper": {"method": "seeds", "passages": 0, "confidence": 0.55}}


class Ideology(Section):
    """How each author's side is found."""

    source: Literal["auto", "file", "none"] = Field(
        default="auto",
        description="auto takes the file if given, else estimates sides from the posts; "
        "none runs the study without sides.",
    )
    file: UserFile | None = Field(
        default=None, description="A table (author_id or handle, side) of sides that you know."
    )
    method: Literal["scale", "seeds"] = Field(
        default="scale",
        description="scale places authors on a continuous scale from all evidence; seeds is the "
        "paper's classifier, trained on the authors whose links lean most.",
    )
    passages: int | None = Field(
        default=None,
        ge=0,
        description="Passages scored to place authors where links are too few. Unset: 10,000 if "
        "communities come from stances, else 5,000. With 0, these stages load no model.",
    )
    min_links: int = Field(
        default=3, ge=1, description="Rated links from which an author's mean lean is reliable."
    )
    seed_share: float = Field(
        default=0.3,
        gt=0,
        le=0.5,
        description="For seeds: the largest share of those authors, at each end, used as seeds.",
    )
    confidence: float | None = Field(
        default=None,
        ge=0.5,
        lt=1,
        description="The probability that an author needs for a side, or a community from stances. "
        "Unset: 0.6 on a scale from links, 0.75 on one from stances.",
    )

    def get_confidence(self, evidence: str) -> float:
        """Return `confidence`, or its default for the `evidence` that measures positions."""
        return self.confidence or DEFAULT_CONFIDENCE[evidence]

    @model_validator(mode="after")
    def _validate_file_source(self) -> Self:
        if self.source != "auto" and (self.source == "file") != (self.file is not None):
            raise ValueError('source = "file" and file go together: set both or neither')
        return self
