"""The network of reposts between communities."""

import pandas as pd

from stancemap.io.database import Database


def build_repost_network(db: Database) -> pd.DataFrame:
    """Return rows of `source` (the reposting community), `target`, `reposts` and `weight`.

    Only plain reposts between members of communities count. Each source's weights sum to 1, and a
    community that reposts no member has a loop of weight 1.
    """
    network: pd.DataFrame = db.sql(
        """
        WITH counted AS (
            SELECT a.community AS source, b.community AS target, count(*) AS reposts
            FROM posts JOIN membership a USING (author_id)
                JOIN membership b ON source_author_id = b.author_id
            WHERE kind = 'repost' GROUP BY ALL
        )
        SELECT *, reposts / sum(reposts) OVER (PARTITION BY source) AS weight FROM counted
        UNION ALL
        SELECT DISTINCT community, community, 0, 1 FROM membership
        WHERE community NOT IN (SELECT source FROM counted)
        ORDER BY source, target
        """
    ).df()
    return network
