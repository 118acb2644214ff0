"""Community sources that group authors by a column of their posts."""

from stancemap.communities.source import Partition, Source
from stancemap.config import Config
from stancemap.io.database import Database


def build_column_source(description: str, column: str) -> Source:
    """Return a source that labels each author with the case-insensitive mode of `column`."""

    def partition_authors(db: Database, config: Config) -> Partition:
        groups = db.sql(
            f"""
            WITH counts AS (
                SELECT author_id, lower(trim({column})) AS value, min(trim({column})) AS spelling,
                    count(*) AS posts
                FROM posts WHERE value <> '' GROUP BY ALL
            )
            SELECT author_id, min(spelling) OVER (PARTITION BY value) AS label FROM counts
            QUALIFY row_number() OVER (
                PARTITION BY author_id ORDER BY posts DESC, md5(author_id || value)
            ) = 1
            ORDER BY author_id
            """
        ).df()
        return Partition(groups)

    # A column with a single value separates no authors.
    coverage_query = f"""
        SELECT author_id FROM posts WHERE {column} <> ''
        AND (SELECT min({column}) <> max({column}) FROM posts WHERE {column} <> '')
    """
    return Source(description, partition_authors, coverage_query)
