"""Nested objects, from JSON records or from table cells, as columns with dotted headings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stancemap.ingest.formats.default_headings import ROW_PREFIXES
from stancemap.ingest.headings import (
    AUTHOR_FIELDS,
    TEXT_FIELDS,
    ColumnOverrides,
    get_parent_keys,
    is_known_key,
    match_headings,
    to_key,
    to_keys,
)
from stancemap.ingest.literals import parse_literal
from stancemap.ingest.post import Record, to_string_array, to_string_list_array

_OBJECT_START = r"""^(\[?(\{['"]|[A-Z]\w+\(\w+=)|\[<Ref)"""
_SAMPLE_SIZE = 5
MAX_FRAME_COLUMNS = 2000


def flatten_records(
    records: Sequence[Record], overrides: ColumnOverrides
) -> dict[str, list[Any] | None]:
    """Build a column for each known heading in `records`. That of a nested object is None."""
    columns: dict[str, list[Any] | None] = {}
    levels = [("", records)]
    for prefix, rows in levels:
        for name in dict.fromkeys(chain.from_iterable(rows)):
            is_known, is_parent = _classify_heading(heading := prefix + name, overrides)
            if not is_known and not is_parent:
                continue
            values: list[Any] = [row.get(name) for row in rows]
            types = set(map(type, values))
            if is_parent and list in types and not is_known:  # Only the first item is read.
                values = [v[0] if type(v) is list and v else v for v in values]
                types = set(map(type, values))
            if dict in types:
                if is_parent:
                    levels.append((f"{heading}.", [v if type(v) is dict else {} for v in values]))
                values = [None if type(v) is dict else v for v in values]
            columns[heading] = None if types <= {dict, type(None)} and dict in types else values
    return columns


@lru_cache(1 << 14)
def _classify_heading(heading: str, overrides: ColumnOverrides) -> tuple[bool, bool]:
    """Tell whether `heading` is known, and whether a known heading may be nested in it."""
    key, parents = to_key(heading), get_parent_keys(overrides)
    is_parent = any(key.removeprefix(prefix) in parents for prefix in ("", *to_keys(ROW_PREFIXES)))
    is_bounded = heading.count(".") < 8 and not re.search(r"(^|\.)[\W\d_]*$", heading)
    return is_known_key(key, overrides), is_parent and is_bounded


def to_arrow_column(values: list[Any]) -> pa.Array:
    """Convert JSON values to lists of strings if they all are, and to strings otherwise."""
    is_string_lists = (
        type(next((value for value in values if value is not None), None)) is list
        and set(map(type, values)) <= {list, type(None)}
        and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}
    )
    return to_string_list_array(values) if is_string_lists else to_string_array(values)


def expand_object_columns(
    columns: Mapping[str, pa.Array], overrides: ColumnOverrides
) -> dict[str, pa.Array]:
    """Replace each column of serialized objects with the known columns nested in it."""
    expanded = dict(columns)
    for heading, column in columns.items():
        is_known, is_parent = _classify_heading(heading, overrides)
        if is_parent and _contains_objects(column, accepts_lists=not is_known):
            cells = column.to_pylist()
            objects = {cell: cell and parse_literal(cell) for cell in dict.fromkeys(cells)}
            records = [{heading: objects[cell]} for cell in cells]
            del expanded[heading]
            for name, values in flatten_records(records, overrides).items():
                if values and name != heading:
                    expanded.setdefault(name, to_arrow_column(values))
    return expanded


def _contains_objects(column: pa.Array, accepts_lists: bool) -> bool:
    if not pa.types.is_string(column.type):
        return False
    first_cells = pc.indices_nonzero(pc.greater(pc.binary_length(column), 4))[:_SAMPLE_SIZE]
    values = [
        parse_literal(cell) if re.match(_OBJECT_START, cell) else None
        for cell in (column[index].as_py() for index in first_cells.to_pylist())
    ]
    accepted_types = (dict, list) if accepts_lists else dict
    return 2 * sum(isinstance(value, accepted_types) for value in values) > len(values)


def is_table_row(record: Record, overrides: ColumnOverrides) -> bool:
    """Tell whether `record` has a text and an author that are not themselves objects."""
    columns = flatten_records([record], overrides)
    if not (match := match_headings(tuple(columns), overrides)):
        return False
    return all(
        any(columns[heading] for name in names for heading in match.candidates.get(name, ()))
        for names in ((*TEXT_FIELDS, "title"), (*AUTHOR_FIELDS, "profile"))
    )


def attach_container(item: object, container: Record | None) -> object:
    """Give an array item the `id` and `name` of the object around it, such as a Telegram chat."""
    if not container or "name" not in container or not isinstance(item, dict):
        return item
    return item | {"container": {"id": container.get("id"), "name": container["name"]}}


def transpose_data_frame(record: Record, overrides: ColumnOverrides) -> list[Record]:
    """Return the rows of a table saved by column or with `orient="split"`; else an empty list."""
    match record:
        case {"columns": list(names), "data": list(rows)} if all(type(r) is list for r in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    first = next(iter(record.values()), None)
    if len(record) < 2 or not isinstance(first, dict | list) or len(record) > MAX_FRAME_COLUMNS:
        return []
    if any(
        type(column) is not type(first) or len(column) != len(first) for column in record.values()
    ):
        return []
    if isinstance(first, dict) and any(column.keys() != first.keys() for column in record.values()):
        return []
    has_row_numbers = isinstance(first, dict) and all(map(str.isdigit, first))
    if not has_row_numbers and not match_headings(tuple(record), overrides):
        return []
    indexes: Iterable[Any] = first if isinstance(first, dict) else range(len(first))
    return [{name: column[index] for name, column in record.items()} for index in indexes]


def extract_nested_comments(rows: Sequence[Record]) -> list[Record]:
    """List the objects in the rows' `comments` and `replies`, each with the id of its parent."""
    return [
        {"parent_id": row.get("comment_id") or row.get("id") or row.get("post_id")} | child
        for name in ("comments", "replies")
        for row in rows
        if name in row and type(row[name]) is list
        for child in row[name]
        if type(child) is dict
    ]


def remove_empty_members(value: object) -> object:
    """Remove the members that are `{}` or `[]`, which R writes for absent values of any type."""
    if isinstance(value, list):
        return list(map(remove_empty_members, value))
    if isinstance(value, dict):
        return {k: remove_empty_members(v) for k, v in value.items() if v not in ({}, [])}
    return value
