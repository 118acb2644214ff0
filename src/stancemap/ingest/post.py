"""The definitions of a format, and the raw post that formats pass to the shared cleaning."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pyarrow as pa

Id = str | int | float | None
Record = dict[str, Any]

NOT_A_POST = "not a post"
MISSING_CELLS = frozenset(
    ["", "NA", "N/A", "#N/A", "nan", "NaN", "None", "null", "NULL", "<NA>", "NaT", "-", "[]", "{}"]
)


class Schema(msgspec.Struct, gc=False):
    """The fields of a JSON object that are used. The decoder skips all others."""


class Post(Schema):
    """A post as its platform returns it, with HTML-escaped text that still contains its URLs."""

    post_id: Id
    author_id: Id
    handle: str | None
    time: Id
    text: str | None
    urls: list[str] | None
    is_full_text: bool = True
    """Whether the text is known not to be truncated."""
    kind: str = "original"
    source_post_id: Id = None
    source_author_id: Id = None
    source_handle: str | None = None
    language: str | None = None
    followers: Id = None
    country: str | None = None
    location: str | None = None
    seen: Id = None
    local_id: Id = None
    edited: Id = None
    edit_history: str | None = None
    """The comma-separated ids of all versions of a post that has several."""
    drop_reason: str | None = None

    def set_source(self, kind: str, post_id: Id, author_id: Id, handle: str | None = None) -> Post:
        """Make this post a repost of, a quote of or a reply to another post."""
        self.kind, self.source_post_id = kind, post_id
        self.source_author_id, self.source_handle = author_id, handle
        return self

    def set_embedded_source(self, kind: str, source: Post) -> Post:
        """Refer to an embedded post. A repost takes its text and URLs."""
        if kind == "repost" and (source.text or source.urls):
            self.text, self.urls, self.is_full_text = source.text, source.urls, source.is_full_text
            self.language = source.language or self.language
        return self.set_source(kind, source.post_id, source.author_id, source.handle)

    def set_edit_history(self, ids: Sequence[Id] | None) -> None:
        """Record the ids of this post's versions, so that the earlier ones are dropped."""
        if ids and len(ids) > 1:
            self.edit_history = ",".join(map(str, ids))


def make_deletion(post_id: Id, seen: Id = None) -> Post:
    """Build the record of a deletion, which removes copies of `post_id` seen up to then."""
    return Post(post_id, None, None, None, None, None, kind="deletion", seen=seen)


@dataclass(frozen=True)
class Format:
    """A type of JSON record."""

    name: str
    matches: Callable[[Record], object]
    schema: Any
    """The type to decode. Its required fields must reject the records of other formats."""
    parse_posts: Callable[[Any], Iterable[Post | None]]
    """Returns a record's posts, with None for each item that is not a post, such as a like."""
    is_notice: bool = False
    """Whether such records occur between those of another format."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A type of table or flat JSON object. Headings are written as in `DEFAULT_HEADINGS`."""

    name: str
    signature: str
    """The space-separated headings that identify it. `a|b` means either."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A field's headings, in place of the defaults. New field names are inputs to `sql`."""
    sql: Mapping[str, str] = field(default_factory=dict)
    """DuckDB expressions over the fields, each of which replaces a field."""
    convert_text: Callable[[str], str] | None = None
    parses_objects: bool = True
    """Whether cells that contain serialized objects are expanded into columns."""


def to_string_array(values: Sequence[object]) -> pa.Array:
    """Convert any JSON values to strings. Integers stay exact."""
    try:
        return pa.array(values, pa.string())
    except pa.ArrowException, UnicodeError:
        if set(map(type, values)) <= {int, type(None)}:
            with suppress(OverflowError):
                return pa.array(values, pa.int64()).cast(pa.string())
        texts = [v if v is None or isinstance(v, str) else _serialize_value(v) for v in values]
        # Text that was truncated inside an emoji contains half of a surrogate pair.
        return pa.array([text and text.encode(errors="ignore") for text in texts], pa.string())


def _serialize_value(value: object) -> str | None:
    if type(value) in (int, float):
        return str(value) if value == value else None
    return json.dumps(value, ensure_ascii=False, default=_serialize_object)


def _serialize_object(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def to_string_list_array(values: Sequence[Sequence[object] | None]) -> pa.Array:
    """Convert lists of JSON values to lists of strings."""
    try:
        return pa.array(values, pa.list_(pa.string()))
    except pa.ArrowException, UnicodeError:
        lists = [to_string_array(items or ()).to_pylist() for items in values]
        return pa.array(lists, pa.list_(pa.string()))


def to_table(posts: Sequence[Post]) -> pa.Table:
    """Convert posts of one class to columns, omitting those without any value."""
    columns = zip(*map(msgspec.structs.astuple, posts), strict=True)
    table = {}
    for name, values in zip(posts[0].__struct_fields__, columns, strict=True):
        if values[0] is None and values.count(None) == len(values):
            continue
        if name == "urls":
            table[name] = to_string_list_array(values)
        elif name.startswith("is_"):
            table[name] = pa.array(values, pa.bool_())
        else:
            table[name] = to_string_array(values)
    return pa.table(table)
