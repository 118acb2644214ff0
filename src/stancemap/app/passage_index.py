"""An in-memory snapshot of a study's passages, for filtering, search and the labelling queue."""

import unicodedata
from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, Literal

import msgspec

from stancemap.io.database import Database
from stancemap.labeling.labels import CLASS_THRESHOLD
from stancemap.labeling.sampling import create_sampling_frame

type Row = dict[str, Any]

PAGE_SIZE = 50
MAX_OFFSET = 10_000
_CLASS_CONDITIONS = {
    "favor": f"stance > {CLASS_THRESHOLD}",
    "none": f"abs(stance) <= {CLASS_THRESHOLD}",
    "against": f"stance < -{CLASS_THRESHOLD}",
    "scored": "stance IS NOT NULL",
    "unscored": "stance IS NULL",
}
_SORT_KEYS = {
    "random": "shuffle_key",
    "highest": "(-coalesce(stance, -2), shuffle_key)",
    "lowest": "(coalesce(stance, 2), shuffle_key)",
    "newest": "(-coalesce(epoch(time), -1e18), shuffle_key)",
    "oldest": "(coalesce(epoch(time), 1e18), shuffle_key)",
}


class PassageQuery(msgspec.Struct):
    """Filters, order and offset of a page of passages. A field that is None does not filter."""

    target: str | None = None
    community: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] | None = None
    side: str | None = None
    kind: str | None = None
    predicted: Literal["favor", "none", "against", "scored", "unscored"] | None = None
    since: date | None = None
    until: date | None = None
    search: Annotated[str, msgspec.Meta(max_length=200)] = ""
    order: Literal["random", "highest", "lowest", "newest", "oldest"] = "random"
    offset: Annotated[int, msgspec.Meta(ge=0, le=MAX_OFFSET)] = 0


class PassageIndex:
    """Copies the views of `connect_passages` into tables. Its methods are thread-safe."""

    def __init__(self, db: Database) -> None:
        self._db = db
        create_sampling_frame(db)
        # `shuffle_key` puts the scored passages first, in an order independent of their scores.
        db.execute("""
            CREATE TABLE snapshot AS
            SELECT row_number() OVER () AS row_id,
                   (stance IS NULL)::INT + hash(post_id, target) / 2 ** 64 AS shuffle_key,
                   passage_id, target, text, nullif(sentence, text) AS sentence, post_id, author_id,
                   time, kind, community, side, stance, p_favor, p_against, p_none,
                   lower(nfc_normalize(text)) AS search_text
            FROM passages;

            CREATE UNIQUE INDEX snapshot_rows ON snapshot (row_id);

            CREATE TABLE queue AS
            SELECT draw_order, sampling_frame.passage_id, target, row_id
            FROM sampling_frame JOIN snapshot USING (target, post_id) ORDER BY draw_order;

            DROP TABLE sampling_frame
        """)

    def list_filter_values(self) -> Row:
        """Return the distinct targets, sides and kinds, and the number of passages."""
        lists = ", ".join(
            f"coalesce(list(DISTINCT {name} ORDER BY {name}) FILTER ({name} IS NOT NULL), []) "
            f"AS {name}s"
            for name in ("target", "side", "kind")
        )
        return self._fetch_rows(f"SELECT count(*) AS total, {lists} FROM snapshot", [])[0]

    def search_passages(self, query: PassageQuery) -> Row:
        """Return the `total` number of matches and one page of them, in a single scan."""
        filters = [
            ("target = ?", query.target),
            ("community = ?", query.community),
            ("side = ?", query.side),
            ("kind = ?", query.kind),
            ("time >= ?::TIMESTAMPTZ", query.since),
            ("time < ?::TIMESTAMPTZ + INTERVAL 1 DAY", query.until),
        ]
        terms = unicodedata.normalize("NFC", query.search).split()
        filters += [("contains(search_text, lower(?))", term) for term in terms]
        filters = [(condition, value) for condition, value in filters if value is not None]
        conditions = [condition for condition, _ in filters]
        conditions.append(_CLASS_CONDITIONS[query.predicted] if query.predicted else "true")
        [matches] = self._fetch_rows(
            f"""
            SELECT count(*) AS total,
                   min_by(row_id, {_SORT_KEYS[query.order]}, {query.offset + PAGE_SIZE}) AS row_ids
            FROM snapshot WHERE {" AND ".join(conditions)}
            """,
            [value for _, value in filters],
        )
        row_ids = (matches["row_ids"] or [])[query.offset :]
        return {"total": matches["total"], "passages": self.get_passages(row_ids)}

    def get_passages(self, row_ids: list[int]) -> list[Row]:
        """Return the passages with these row ids, in that order. An unknown id is ignored."""
        rows = self._fetch_rows(
            f"""
            SELECT * EXCLUDE (search_text, shuffle_key) REPLACE (
                coalesce(sentence, text) AS sentence, strftime(time, '%Y-%m-%d %H:%M') AS time
            )
            FROM snapshot WHERE row_id IN ({", ".join(f"{row_id:d}" for row_id in [-1, *row_ids])})
            """,
            [],
        )
        return sorted(rows, key=lambda row: row_ids.index(row["row_id"]))

    def find_next_passage(self, labelled_ids: Collection[str], target: str | None) -> Row | None:
        """Return the first passage of the random sample that is not in `labelled_ids`.

        The row has no score, author, community or side, so the coder is blind to them.
        """
        rows = self._fetch_rows(
            f"""
            SELECT row_id FROM (
                FROM queue WHERE $1 IS NULL OR target = $1
                ORDER BY draw_order LIMIT {len(labelled_ids) + 1}
            )
            WHERE passage_id NOT IN (SELECT unnest(string_split($2, ' ')))
            ORDER BY draw_order LIMIT 1
            """,
            [target, " ".join(labelled_ids)],
        )
        if not rows:
            return None
        [passage] = self.get_passages([rows[0]["row_id"]])
        return {key: passage[key] for key in ("passage_id", "target", "sentence", "text")}

    def _fetch_rows(self, query: str, parameters: list[Any]) -> list[Row]:
        with self._db.cursor() as cursor:
            cursor.execute("SET TimeZone = 'UTC'").execute(query, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
