"""A sample of the scored texts of each cell, for the private report only."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stancemap.io.database import connect_database

MAX_TEXTS_PER_CELL = 40
MAX_TEXTS_PER_PAGE = 60_000

# The union adds the columns that a table lacks: mentions have no `method` (nor `text`, in format
# 1), and responses have no `sentence`. Duplicates from reposts are listed once, with their count.
# Ordering by hash selects a random sample rather than the most extreme scores.
_SAMPLE_QUERY = """
    WITH texts AS (
        SELECT method, community, target, text, nullif(sentence, text) AS sentence,
               avg(stance) AS stance, count(*) AS copies
        FROM (
            FROM scored UNION ALL BY NAME
            SELECT NULL::TEXT AS method, NULL::TEXT AS text, NULL::TEXT AS sentence WHERE false
        )
        WHERE community IS NOT NULL AND isfinite(stance) GROUP BY ALL
    ), ranked AS (
        SELECT *, count(*) OVER cell AS total,
               row_number() OVER (cell ORDER BY md5(text), md5(sentence)) AS rank
        FROM texts WINDOW cell AS (PARTITION BY method, community, target)
    )
    SELECT method, community, target, any_value(total),
           list(struct_pack(text, sentence, stance := round(stance, 2), copies)
                ORDER BY stance DESC, rank)
    FROM ranked
    WHERE rank <= least($cell, ceil($page / (SELECT count(*) FROM ranked WHERE rank = 1)))
    GROUP BY ALL ORDER BY method, community, target
"""


def sample_evidence(*tables: Sequence[Path]) -> list[dict[str, Any]]:
    """Return a record per cell and `method` from the Parquet files of each scored table.

    `method` is None for real passages. Each of a record's `texts` has the `text` as posted or
    generated (None in format 1), and the `sentence` as scored where that differs.
    """
    limits = {"cell": MAX_TEXTS_PER_CELL, "page": MAX_TEXTS_PER_PAGE}
    cells = []
    for files in filter(None, tables):
        with connect_database(scored=files) as database:
            cells += database.execute(_SAMPLE_QUERY, limits).fetchall()
    fields = ("method", "community", "target", "total", "texts")
    return [dict(zip(fields, cell, strict=True)) for cell in cells]
