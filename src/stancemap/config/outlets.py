"""Settings for which links count as news, and how they lean."""

from typing import Self

from pydantic import Field, model_validator

from stancemap.config.section import Section, UserFile


class Outlets(Section):
    """News outlets and their lean."""

    table: UserFile | None = Field(
        default=None,
        description="A table of outlets (domain, lean) to use in place of the built-in US one.",
    )
    poles: tuple[str, str] | None = Field(
        default=None,
        description="Names of the two sides: the one with negative leans, then the other. "
        "Unset: the two labels in your table, or liberal and conservative.",
    )
    include: tuple[str, ...] = Field(
        default=(),
        description="Domains to count as outlets although they are on the built-in non-news list.",
    )
    exclude: tuple[str, ...] = Field(default=(), description="Further domains that are not news.")
    min_authors: int = Field(
        default=3,
        ge=1,
        description="A domain that no table lists is an outlet once this many authors share it.",
    )

    @model_validator(mode="after")
    def _validate_poles(self) -> Self:
        if self.poles and len({pole.strip().casefold() for pole in self.poles} - {""}) != 2:
            raise ValueError("poles must be two different names")
        return self
