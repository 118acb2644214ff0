"""Conversion of a table's own columns to the raw fields of a post."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from stancemap.ingest.headings import ColumnOverrides, HeadingMatch, match_headings, to_key
from stancemap.ingest.objects import expand_object_columns
from stancemap.ingest.post import MISSING_CELLS, NOT_A_POST, Layout, to_string_array
from stancemap.ingest.selection import ColumnPlan, ColumnSelector
from stancemap.ingest.statistics import ReadStatistics
from stancemap.ingest.text import decode_bytes_literal
from stancemap.io.database import Database

_FALLBACK_FIELDS = {"full_text": "text", "repost_time": "time"}
"""A row takes the value of the first field of each pair in preference to the second."""


class TableConverter:
    """Converts the batches of one table. The first batch decides which columns are used."""

    def __init__(
        self, db: Database, overrides: ColumnOverrides, statistics: ReadStatistics
    ) -> None:
        self.db, self.overrides, self.statistics = db, overrides, statistics
        self.plan = ColumnPlan({})
        self.candidates: dict[str, list[str]] = {}

    def convert(
        self, headings: Sequence[str], columns: Mapping[str, pa.Array], row_count: int
    ) -> list[pa.Table]:
        """Convert and count a batch, given all `headings` and the columns of `select_headings`.

        Returns one table, or none if the batch has no text or no author.
        """
        if not row_count:
            return []
        columns = {heading: _cast_column(column) for heading, column in columns.items()}
        match = match_headings(tuple(headings), self.overrides)
        if not match or match.layout.parses_objects:
            columns = expand_object_columns(columns, self.overrides)
            match = match_headings(tuple(dict.fromkeys([*headings, *columns])), self.overrides)
        if not match or not columns:
            self.statistics.count_skipped_rows(NOT_A_POST, row_count)
            return []
        self._update_plan(match, columns)
        fields = {
            name: _combine_columns(name, {h: columns[h] for h in used})
            for name, used in self.plan.headings.items()
        }
        fields |= {name: pa.repeat(value, row_count) for name, value in self.plan.constants.items()}
        fields.setdefault("text", pa.nulls(row_count, pa.string()))
        self.statistics.post_count += row_count
        self.statistics.format = self.statistics.format or _get_format_name(match.layout, self.plan)
        self.statistics.headings = sorted({*self.statistics.headings, *map(to_key, columns)})
        return [self._apply_layout(match.layout, _merge_fields(fields))]

    def _update_plan(self, match: HeadingMatch, columns: Mapping[str, pa.Array]) -> None:
        """Plan again if the columns have changed, and keep the choices for unchanged fields."""
        candidates = {f: [h for h in hs if h in columns] for f, hs in match.candidates.items()}
        if candidates == self.candidates:
            return
        plan = ColumnSelector(self.db, match, columns).plan_columns()
        for name, used in self.plan.headings.items():
            if columns.keys() >= set(used) and candidates.get(name) == self.candidates.get(name):
                plan.headings[name] = used
        self.plan, self.candidates = plan, candidates

    def _apply_layout(self, layout: Layout, fields: dict[str, pa.Array]) -> pa.Table:
        if layout.convert_text:
            texts = fields["text"].to_pylist()
            fields["text"] = to_string_array([text and layout.convert_text(text) for text in texts])
        if layout.sql:
            if "urls" in layout.sql and "urls" in fields:
                fields["urls"] = _to_strings(fields["urls"])
            names = set(re.findall(r"\b[a-z_]+\b(?!\()", " ".join(layout.sql.values())))
            nulls = pa.nulls(len(fields["text"]), pa.string())
            inputs = pa.table({name: fields.get(name, nulls) for name in sorted(names | {"text"})})
            expressions = ", ".join(f"{sql} AS {name}" for name, sql in layout.sql.items())
            result = self.db.from_arrow(inputs).project(expressions).to_arrow_table()
            fields |= {name: result[name] for name in layout.sql}
        if "urls" in fields and not pa.types.is_list(fields["urls"].type):
            fields["url_cell"] = fields.pop("urls")
        if "time" in fields and pa.types.is_timestamp(time_type := fields["time"].type):
            fields["utc_time" if time_type.tz else "local_time"] = fields.pop("time")
        return pa.table(fields)


def drop_filler_rows(table: pa.Table) -> pa.Table:
    """Drop empty rows, and repetitions of the header in concatenated files."""
    masks = []
    for name in table.column_names:
        cells = pc.utf8_trim(table[name], " \ufeff")
        if not pc.any(is_short := pc.less_equal(pc.utf8_length(cells), len(name))).as_py():
            return table
        normalized = pc.replace_substring(pc.ascii_lower(cells), " ", "_")
        masks.append(pc.and_(is_short, pc.is_in(normalized, pa.array(["", name]))))
        if not pc.any(reduce(pc.and_, masks)).as_py():
            return table
    return table.filter(pc.invert(reduce(pc.and_, masks)))


def _get_format_name(layout: Layout, plan: ColumnPlan) -> str:
    return "Reddit table" if "is_reddit" in plan.constants and not layout.signature else layout.name


def _merge_fields(fields: dict[str, pa.Array]) -> dict[str, pa.Array]:
    if "clock" in fields and "time" in fields:
        days = pc.utf8_rtrim_whitespace(_to_strings(fields["time"]))
        days = pc.replace_substring_regex(days, r" 00:00:00[.0]*$", "")
        fields["time"] = pc.binary_join_element_wise(days, fields.pop("clock").fill_null(""), " ")
    for preferred, name in _FALLBACK_FIELDS.items():
        if preferred in fields:
            values = fields.pop(preferred)
            fields[name] = _coalesce([values, fields[name]]) if name in fields else values
    return fields


def _combine_columns(name: str, columns: Mapping[str, pa.Array]) -> pa.Array:
    """Combine the columns of the field `name` into strings, URL lists or timestamps."""
    first, *others = columns.values()
    is_native = {"urls": pa.types.is_list, "time": pa.types.is_timestamp}.get(name)
    if not others:
        return first if is_native and is_native(first.type) else _to_strings(first)
    if not name.endswith("urls"):
        return _coalesce(list(columns.values()))
    # Headings that differ only by a list index, such as urls/0 and urls/1, form one cell.
    groups = [
        [_to_strings(columns[heading]).fill_null("") for heading in group]
        for _, group in groupby(columns, to_key)
    ]
    cells = [pc.binary_join_element_wise(*group, " ") for group in groups]
    return _coalesce([pc.utf8_trim_whitespace(cell) for cell in cells])


def _coalesce(columns: Sequence[pa.Array]) -> pa.Array:
    *preferred, last = map(_to_strings, columns)
    missing = pa.array(sorted(MISSING_CELLS))
    return pc.coalesce(*(pc.if_else(pc.is_in(c, missing), None, c) for c in preferred), last)


def _to_strings(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return pc.binary_join(column, " ")
    return column.cast(pa.string())


def _cast_column(column: pa.Array) -> pa.Array:
    """Cast a column to strings, lists of strings or timestamps in microseconds."""
    data_type = column.type
    if pa.types.is_timestamp(data_type):
        return column.cast(pa.timestamp("us", data_type.tz and "UTC"), safe=False)
    is_list = pa.types.is_list(data_type) or pa.types.is_large_list(data_type)
    if is_list and not pa.types.is_nested(data_type.value_type):
        return column.cast(pa.list_(pa.string()))
    if pa.types.is_nested(data_type):
        return to_string_array(column.to_pylist())
    if pa.types.is_floating(data_type):
        return _format_floats(column)
    column = column.cast(pa.string())
    if any(cell and cell.startswith(("b'", 'b"')) for cell in column[:3].to_pylist()):
        return to_string_array([cell and decode_bytes_literal(cell) for cell in column.to_pylist()])
    return column


def _format_floats(column: pa.Array) -> pa.Array:
    """Format exact integers as such, and others with an exponent, which marks an id as rounded."""
    is_exact = pc.less(pc.abs(column), 2.0 ** (24 if column.type == pa.float32() else 53))
    is_exact = pc.and_(is_exact, pc.equal(pc.floor(column), column))
    integers = pc.if_else(is_exact, column, None).cast(pa.int64()).cast(pa.string())
    others = pc.if_else(pc.or_(is_exact, pc.is_nan(column)), None, column).to_pylist()
    return pc.coalesce(integers, to_string_array([v and f"{v:.16e}" for v in others]))
