"""Settings that filter posts and map table columns to fields."""

import re
from datetime import date
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from stancemap.config.section import Section

Column = Literal[
    "post_id",
    "author_id",
    "handle",
    "text",
    "title",
    "time",
    "kind",
    "urls",
    "source_post_id",
    "source_author_id",
    "source_handle",
    "language",
    "followers",
    "country",
    "location",
    "forum",
]


class Posts(Section):
    """Filters on posts, all off by default, and settings for tables with unusual columns."""

    since: date | None = Field(None, description="Keep posts made on or after this day (UTC).")
    before: date | None = Field(
        None, description="Keep posts made, and seen by the collector, before this day (UTC)."
    )
    min_followers: int | None = Field(
        None, ge=0, description="Keep posts whose author had at least this many followers."
    )
    languages: tuple[str, ...] = Field((), description='Keep these languages, such as ["en"].')
    countries: tuple[str, ...] = Field((), description='Keep these country codes, such as ["US"].')
    location: str | None = Field(
        None,
        description="Keep posts with no country code whose author's location matches this "
        "regular expression, in any letter case.",
    )
    columns: dict[Column, str] = Field(
        default_factory=dict,
        description='Your column for each field of a post, such as {text = "message"}.',
    )
    time_format: str | None = Field(
        None, description='How a table writes times that are not ISO, such as "%d/%m/%Y %H:%M".'
    )
    time_zone: str | None = Field(
        None, description='The zone of times that state none, such as "Europe/Berlin". Else UTC.'
    )
    synthetic: bool = Field(False, description="Label the study as made from synthetic posts.")

    @field_validator("languages", "countries", mode="before")
    @classmethod
    def _split_codes(cls, value: object) -> object:
        return re.findall(r"[\w-]+", value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_date_range(self) -> Self:
        if self.since and self.before and self.since >= self.before:
            raise ValueError("posts.since must be earlier than posts.before")
        return self
