"""The settings of one target: a person, group, issue or statement."""

from typing import Literal

from pydantic import Field

from stancemap.config.section import Section


class Target(Section):
    """A target and the aliases by which posts refer to it."""

    name: str = Field(min_length=1)
    aliases: tuple[str, ...] = ()
    plural: bool = False
    kind: Literal["person", "group", "issue", "statement"] = "issue"
