"""Communities listed in the table `communities.file`."""

from pathlib import Path

from stancemap.communities.source import Partition, Source
from stancemap.config import Config
from stancemap.ideology.authors import match_authors, read_author_file
from stancemap.io.database import Database

COLUMN_ALIASES = ("group", "cluster", "modularity_class")


def partition_authors(db: Database, config: Config) -> Partition:
    """Label each author with the `community` column of `communities.file`."""
    assert config.communities.file
    path = Path(config.communities.file)
    rows = read_author_file(path, "community", COLUMN_ALIASES)
    groups, notes = match_authors(db, rows, path.name)
    return Partition(groups, notes=notes)


SOURCE = Source("the file given", partition_authors)
