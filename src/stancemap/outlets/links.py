"""Link counts per author and outlet."""

from pathlib import Path

import pyarrow as pa

from stancemap.io.database import Database
from stancemap.outlets.registry import OutletRegistry

# Leans are summed as integers, because a parallel sum of floats differs from run to run.
LEAN_UNITS = 10_000
MIN_PUBLICATION_PAGES = 8
"""An unlisted site may be personal unless this many authors link to different pages of it."""
MAX_AUTHOR_LINK_SHARE = 1 / 3
"""An unlisted site may be personal if one author has more than this fraction of its links."""

_OUTLET_SCHEMA = pa.schema(
    {
        "host": pa.string(),
        "domain": pa.string(),
        "name": pa.string(),
        "lean": pa.float64(),
        "listed": pa.bool_(),
        "public": pa.bool_(),
        "is_blog": pa.bool_(),
    }
)


def write_links(
    db: Database, registry: OutletRegistry, min_authors: int, output_path: Path
) -> None:
    """Write a row for each author and outlet in the view `posts`.

    `links` counts all links, `own` those outside reposts and `rated` those with a lean; `lean` is
    the sum of those leans. `name`, `public` and `is_publication` (false if it may be a personal
    site) describe the outlet.
    """
    db.execute(
        """
        CREATE TEMP TABLE hosts AS
        SELECT author_id, CASE
                WHEN contains(url, 'google.') AND contains(url, '/amp/s/')
                    THEN split_part(split_part(url, '/amp/s/', 2), '/', 1)
                WHEN contains(url[:8], '://') THEN split_part(url, '/', 3)
                ELSE split_part(url, '/', 1)
            END AS host, count(*) AS links, count_if(kind <> 'repost') AS own,
            min(hash(split_part(url, '?', 1))) AS page_hash
        FROM (SELECT author_id, kind, unnest(urls) AS url FROM posts)
        WHERE url IS NOT NULL GROUP BY ALL
        """
    )
    hosts = db.sql("SELECT DISTINCT host FROM hosts").fetchall()
    rows = [{"host": h, **outlet._asdict()} for (h,) in hosts if (outlet := registry.get_outlet(h))]
    db.register("outlets", pa.Table.from_pylist(rows, _OUTLET_SCHEMA))
    db.sql(
        f"""
        WITH kept AS (
            SELECT domain, name, public, listed OR (
                NOT is_blog AND count(DISTINCT page_hash) >= {MIN_PUBLICATION_PAGES}
                AND max(links) <= {MAX_AUTHOR_LINK_SHARE} * sum(links)
            ) AS is_publication
            FROM hosts JOIN outlets USING (host) GROUP BY domain, name, public, listed, is_blog
            HAVING listed OR count(DISTINCT author_id) >= {min_authors}
        ), shared AS (
            SELECT author_id, domain, sum(links)::BIGINT AS links, sum(own)::BIGINT AS own,
                sum(if(lean IS NULL, 0, links))::BIGINT AS rated,
                sum(links * round(coalesce(lean, 0) * {LEAN_UNITS})::BIGINT)::BIGINT AS lean
            FROM hosts JOIN outlets USING (host) GROUP BY ALL
        )
        SELECT author_id, domain AS outlet, name, public, links, own, rated, lean, is_publication
        FROM shared JOIN kept USING (domain) ORDER BY author_id, outlet
        """
    ).write_parquet(str(output_path))
    db.execute("DROP TABLE hosts")
