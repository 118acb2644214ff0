"""The choice among a field's candidate columns, from a sample of their values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa

from stancemap.ingest.formats.default_headings import VALUE_PATTERNS
from stancemap.ingest.headings import HeadingMatch, to_key, to_keys
from stancemap.ingest.post import MISSING_CELLS
from stancemap.ingest.times import ParsedTimes, TimeOptions, parse_times
from stancemap.ingest.zones import resolve_zone
from stancemap.io.database import Database

SAMPLE_ROWS = 1000
MIN_VALID_RATE = 0.9
"""The fraction of a column's values that must fit a field."""
MIN_RELATIVE_VARIETY = 0.7
"""A text column with fewer distinct values than this, relative to another, is the thread's."""
MAX_SHARED_RATE = 0.3
"""A title or link that more of the rows share with a different text is the thread's."""
MAX_ZONE_DIFFERENCE = np.timedelta64(38, "h")
"""Two columns hold the same time if they differ by no more than a day and a zone offset."""
_ROUNDED = r"\d([.,]\d+)?[eE]\+\d+$|\d{16,}\.0$"
_NUMERIC_DATE = r"\d+[/.-]\d+[/.-]\d"
_REPOST_FIELDS = {"kind", "is_repost", "repost_post_id", "repost_author_id", "repost_handle"}

type Values = Sequence[str | None]


@dataclass
class ColumnPlan:
    """For each field, the columns whose first non-missing value a row takes, or a constant."""

    headings: dict[str, list[str]]
    constants: dict[str, str | bool] = field(default_factory=dict)


class ColumnSelector:
    """Checks candidate columns for fill rate, uniqueness and the form of their values."""

    def __init__(self, db: Database, match: HeadingMatch, columns: Mapping[str, pa.Array]) -> None:
        self.db, self.match, self.columns = db, match, columns
        self.row_count = min(SAMPLE_ROWS, len(next(iter(columns.values()))))
        self.get_values = cache(self._sample_column)
        self.headings = {
            name: [h for h in candidates if h in columns and self._has_expected_values(name, h)]
            for name, candidates in match.candidates.items()
        }
        self.constants: dict[str, str | bool] = {}

    def plan_columns(self) -> ColumnPlan:
        """Choose the columns of every field."""
        self._select_authors()
        self._select_text()
        self._select_time()
        self._detect_reddit()
        self._select_post_id()
        self._detect_thread_columns()
        return ColumnPlan({name: h for name, h in self.headings.items() if h}, self.constants)

    def _sample_column(self, heading: str) -> Values:
        values = self.columns[heading][:SAMPLE_ROWS].to_pylist()
        cells = [None if value is None else str(value).strip() for value in values]
        return [None if cell in MISSING_CELLS else cell for cell in cells]

    def _get_field(self, *names: str) -> Values:
        """Return each row's first non-missing value among the columns of the fields `names`."""
        columns = [self.get_values(h) for name in names for h in self.headings.get(name, ())]
        rows = zip(*columns, strict=True) if columns else [()] * self.row_count
        return [next(filter(None, row), None) for row in rows]

    def _get_open_candidates(self, name: str) -> list[str]:
        return [] if name in self.match.fixed_fields else self.headings.get(name, [])

    def _matches_pattern(self, heading: str, pattern: str, default: bool = False) -> bool:
        """Tell whether nearly all values match `pattern`, or return `default` if there are none."""
        matches = [bool(re.match(pattern, v)) for v in filter(None, self.get_values(heading))]
        return sum(matches) >= MIN_VALID_RATE * len(matches) if matches else default

    def _count_distinct(self, heading: str) -> int:
        return len(set(self.get_values(heading)) - {None})

    def _has_expected_values(self, name: str, heading: str) -> bool:
        return name in self.match.fixed_fields or all(
            self._matches_pattern(heading, pattern, default=True)
            for names, pattern in VALUE_PATTERNS.items()
            if to_key(heading) in to_keys(names)
        )

    def _prefer(self, name: str, primary: str) -> None:
        """Keep `primary`, then the candidates that are filled only in rows where it is not."""
        values = self.get_values(primary)
        self.headings[name] = [primary] + [
            other
            for other in self.headings[name]
            if other != primary
            and not any(map(all, zip(values, self.get_values(other), strict=True)))
        ]

    def _select_authors(self) -> None:
        ids, handles = self._get_open_candidates("author_id"), self._get_open_candidates("handle")
        ids.sort(key=self._has_rounded_values)
        if not self.headings.get("author_id") and len(handles) > 1:
            # Beside an optional username, a column such as `author` or `user` may hold the id.
            ids = [h for h in handles if self._matches_pattern(h, r"-?\d+(\.0)?$|did:")][:1]
            self.headings |= {"author_id": ids, "handle": [h for h in handles if h not in ids]}
        elif ids:
            # An id that many handles share is that of a page, a thread or the collector.
            handle_values = self._get_field("handle")
            self.headings["author_id"] = [
                h
                for h in ids
                if self._has_rounded_values(h)
                or _compute_key_rate(self.get_values(h), handle_values) > 0.5
            ]
        handles = self._get_open_candidates("handle")
        if all(self._get_field("author_id")) and handles:
            self._prefer("handle", next(filter(self._count_distinct, handles), handles[0]))

    def _has_rounded_values(self, heading: str) -> bool:
        return any(re.match(_ROUNDED, v) for v in filter(None, self.get_values(heading)))

    def _select_text(self) -> None:
        if len(candidates := self._get_open_candidates("text")) > 1:
            variety = {
                h: 0 if self._matches_pattern(h, r"[\d.]+$") else self._count_distinct(h)
                for h in candidates
            }
            threshold = MIN_RELATIVE_VARIETY * max(variety.values())
            self._prefer("text", next(h for h in candidates if variety[h] >= threshold))

    def _select_time(self) -> None:
        if guesses := self.headings.pop("guessed_time", None):
            self.headings["time"] = list(filter(self._contains_times, guesses))
        candidates = self._get_open_candidates("time")
        clocks = [
            h
            for h in self.headings.get("time", ())
            if self._matches_pattern(h, r"(?i)\d\d?:[\d:.]+ ?([AP]M)?$")
        ]
        days = [h for h in self.headings.pop("day", ()) if h not in clocks]
        if clocks and days and not self._matches_pattern(days[0], r".*\d:\d\d"):
            self.headings["clock"] = clocks[:1]
            candidates = [days[0] if h == clocks[0] else h for h in self.headings["time"]]
        candidates = [h for h in dict.fromkeys(candidates) if h not in clocks]
        if candidates:
            self.headings["time"] = candidates
            self._prefer("time", self._choose_time(candidates))
            if self.headings["time"][0] not in days:
                self.headings.pop("clock", None)
        self.headings["zone"] = [
            h
            for h in self.headings.get("zone", ())
            if np.mean([bool(v and resolve_zone(v)) for v in self.get_values(h)]) >= MIN_VALID_RATE
        ]
        for heading in self.headings.get("time", ())[:1]:
            zone = "UTC" if "utc" in heading.lower() else None
            suffix = re.search(r"\((.+)\)$", heading)
            if zone := suffix[1] if suffix and resolve_zone(suffix[1]) else zone:
                self.constants["zone"] = zone

    def _parse_times(self, heading: str) -> ParsedTimes:
        sample = pa.table({"time": self.columns[heading][:SAMPLE_ROWS]})
        return parse_times(self.db, sample, TimeOptions())

    def _contains_times(self, heading: str) -> bool:
        if self._matches_pattern(heading, _NUMERIC_DATE):
            return True
        is_short_number = self._matches_pattern(heading, r"[\d.]{1,8}$")
        return not is_short_number and bool(np.isnat(self._parse_times(heading).utc).mean() < 0.5)

    def _choose_time(self, candidates: list[str]) -> str:
        """Take the first readable post time, or an equivalent column with a zone or a clock."""
        if len(candidates) == 1:
            return candidates[0]
        authors = self._get_field("author_id", "handle")
        parsed = {heading: self._parse_times(heading) for heading in candidates}
        counts = {h: np.count_nonzero(~np.isnat(parsed[h].utc)) for h in candidates}
        readable = [h for h in candidates if counts[h] >= max(counts.values()) * MIN_VALID_RATE]
        if not max(counts.values()):
            return max(candidates, key=lambda h: self._matches_pattern(h, _NUMERIC_DATE))
        # A time that never varies within an author is the account's creation time.
        varying = [h for h in readable if _compute_key_rate(authors, self.get_values(h)) < 1]
        reference = parsed[(varying or readable)[0]].utc

        def rank_column(heading: str) -> tuple[bool, bool, bool]:
            times = parsed[heading]
            is_equivalent = np.mean(np.abs(times.utc - reference) <= MAX_ZONE_DIFFERENCE) > 0.5
            has_zone = "utc" in heading.lower() or np.mean(times.has_zone) > 0.5
            has_clock = np.any(times.utc > times.utc.astype("datetime64[D]")) or (
                "clock" in self.headings and to_key(heading) in ("date", "day")
            )
            return bool(is_equivalent), bool(has_zone and has_clock), bool(has_clock)

        return max([(varying or readable)[0], *readable], key=rank_column)

    def _detect_reddit(self) -> None:
        names = ("post_id", "reply_post_id", "thread_id", "permalink", "forum")
        pattern = r"t[13]_[a-z0-9]+$|/?r/\w+|https?://(\w+\.)?reddit\.com/r/"
        headings = [h for name in names for h in self.headings.get(name, ())]
        if self.match.has_reddit_heading or any(
            self._matches_pattern(h, pattern) for h in headings
        ):
            self.constants["is_reddit"] = True

    def _select_post_id(self) -> None:
        if not (candidates := self._get_open_candidates("post_id")):
            return
        if "is_reddit" in self.constants:
            candidates.sort(key=lambda h: to_key(h) == "postid")
        exact = [h for h in candidates if not self._has_rounded_values(h)] or candidates
        counts = {h: self._count_distinct(h) for h in exact}
        best = max(exact, key=lambda h: counts[h])
        if len(exact) > 1 and counts[exact[0]] and self._compute_post_key_rate(exact[0]) == 1:
            best = exact[0] if counts[exact[0]] >= 0.5 * counts[best] else best
        self._prefer("post_id", best)
        self.headings["thread_id"] = [h for h in self.headings.get("thread_id", ()) if h != best]
        if self._compute_post_key_rate(best) >= MIN_VALID_RATE or self._has_rounded_values(best):
            return
        if (
            self.headings.get("forum")
            and self._compute_post_key_rate(best, "forum") >= MIN_VALID_RATE
        ):
            self.headings["id_scope"] = self.headings["forum"]
        elif not self.headings.keys() & _REPOST_FIELDS or "is_reddit" in self.constants:
            # Reposts may carry the id of their original; otherwise this is the thread's id.
            self.headings["thread_id"].append(best)
            del self.headings["post_id"]

    def _compute_post_key_rate(self, heading: str, *scope: str) -> float:
        """Compute how nearly `heading` determines a row's author and time, or else its text."""
        rows = zip(
            self._get_field("author_id", "handle"), self._get_field("time", "text"), strict=True
        )
        ids = zip(self.get_values(heading), self._get_field(*scope), strict=True)
        return _compute_key_rate([key if key[0] else None for key in ids], list(rows))

    def _detect_thread_columns(self) -> None:
        """Decide whether the title and link belong to the row's author or to the thread's."""
        if self.headings.get("urls"):
            self.headings.pop("link", None)
        has_title = bool(self.headings.get("title"))
        text_keys = {to_key(h) for h in self.headings.get("text", ())[:1]}
        is_reddit_body = text_keys == {"body"} and "is_reddit" in self.constants
        if (
            self.match.has_comment_prefix
            or text_keys == {"comment"}
            or (is_reddit_body and (self.headings.get("selftext") or not has_title))
            or self._is_shared("title" if has_title else "link")
        ):
            self.constants["is_comment_text"] = True

    def _is_shared(self, name: str) -> bool:
        columns = map(self._get_field, (name, "text", "reply_post_id"))
        pairs = {
            (value, text)
            for value, text, parent in zip(*columns, strict=True)
            if value and value != "Comment" and text and not parent and not text.startswith("[")
        }
        counts = Counter(value for value, _ in pairs)
        shared_count = sum(count for count in counts.values() if count > 1)
        return shared_count > (MAX_SHARED_RATE if name == "title" else MIN_VALID_RATE) * len(pairs)


def _compute_key_rate(keys: Sequence[object], values: Sequence[object]) -> float:
    """Divide the number of distinct keys by that of distinct (key, value) pairs."""
    pairs = {(key, value) for key, value in zip(keys, values, strict=True) if key and value}
    return len({key for key, _ in pairs}) / len(pairs) if pairs else 1.0
