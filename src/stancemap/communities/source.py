"""The interface of a community source.

To add a source, write `sources/NAME.py` with a `SOURCE`, and add NAME to `SourceName` in
`config/communities.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

import pandas as pd

from stancemap.communities.clustering import Labels
from stancemap.config import Config
from stancemap.io.database import Database


@dataclass(frozen=True)
class Partition:
    """The groups that a source assigns, before size limits and numbering."""

    groups: pd.DataFrame
    """Columns `author_id` and `label`: a name, or an integer if `algorithm` is set."""
    algorithm: str | None = None
    modularity: float | None = None
    runs: list[Labels] = field(default_factory=list)
    """For each seeded run of `algorithm`, the label of each row of `groups`."""
    fold_groups: pd.DataFrame | None = None
    """If labels depend on the text of posts: `author_id`, `fold` and the `label` from that fold."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    """A criterion for grouping authors."""

    description: str
    """Completes the sentence "Communities come from ..."."""
    partition_authors: Callable[[Database, Config], Partition]
    """Reads the tables `posts`, `links`, `positions` and `authors`."""
    coverage_query: str | None = None
    """SQL for the `author_id` values that the source would group; required for `auto`."""


def load_source(name: str) -> Source:
    """Return the `SOURCE` of the module `sources/{name}.py`."""
    source: Source = import_module(f"stancemap.communities.sources.{name}").SOURCE
    return source
