"""Settings for how authors are grouped."""

from typing import Literal, Self

from pydantic import Field, model_validator

from stancemap.config.section import Section, UserFile

SourceName = Literal[
    "outlets", "reposts", "replies", "stances", "forum", "country", "language", "file", "all"
]
"""The registry of community sources: each name is a module in `communities/sources`."""

PRESETS = {"paper": {"algorithm": "louvain", "weighting": "count"}}


class Communities(Section):
    """How authors are grouped into communities."""

    source: Literal["auto", SourceName] = Field(
        default="auto",
        description="What groups authors: outlets, reposts, replies, stances, a column (forum, "
        "country, language), file, or all (one community). auto takes the file if given, else "
        "outlets, forum or reposts if it covers a fifth of the authors, else stances.",
    )
    file: UserFile | None = Field(
        default=None, description="A table (author_id or handle, community) of your own groups."
    )
    algorithm: Literal["louvain", "leiden"] = Field(
        default="leiden",
        description="How a graph is partitioned: leiden, or louvain (slow on large graphs).",
    )
    weighting: Literal["log", "count"] = Field(
        default="log",
        description="An edge's weight: log is log(1 + count), with each author's total capped so "
        "that no account decides the partition; count is the raw count.",
    )
    resolution: float = Field(
        default=1.0, gt=0, description="Higher values give more and smaller communities."
    )
    runs: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="Seeded runs of the algorithm. They are combined and compared. "
        "Unset: 10, falling to 3 on large graphs.",
    )
    min_size: int = Field(
        default=10, ge=1, description="A community with fewer authors is not reported."
    )
    top: int = Field(default=20, ge=1, description="How many of the largest communities to keep.")

    @model_validator(mode="after")
    def _validate_file_source(self) -> Self:
        if self.source != "auto" and (self.source == "file") != (self.file is not None):
            raise ValueError('source = "file" and file go together: set both or neither')
        return self
