"""A single community of all authors."""

from stancemap.communities.source import Partition, Source
from stancemap.config import Config
from stancemap.io.database import Database


def partition_authors(db: Database, config: Config) -> Partition:
    """Give every author the same label."""
    query = "SELECT author_id, 'All authors' AS label FROM authors ORDER BY author"
    return Partition(db.sql(query).df())


SOURCE = Source("a single group of all authors", partition_authors)
