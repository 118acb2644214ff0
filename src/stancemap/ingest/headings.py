"""The candidate columns for each field of a post, from a table's headings alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from stancemap.errors import InputError
from stancemap.ingest.formats.default_headings import (
    DEFAULT_HEADINGS,
    REDDIT_HEADINGS,
    ROW_PREFIXES,
    SOURCE_PREFIXES,
    TIME_HEADING_PATTERN,
)
from stancemap.ingest.formats.layouts import DEFAULT_LAYOUT, LAYOUTS
from stancemap.ingest.post import Layout
from stancemap.ingest.statistics import NotPostsError
from stancemap.io.tables import normalize_heading

type ColumnOverrides = tuple[tuple[str, str], ...]
"""The (field, heading) pairs of the setting `posts.columns`."""

TEXT_FIELDS = ("full_text", "text", "selftext")
AUTHOR_FIELDS = ("author_id", "handle")
_SOURCE_FIELDS = {name: (name,) for name in ("post_id", *AUTHOR_FIELDS)}
_REPOST_FIELDS = _SOURCE_FIELDS | {"text": TEXT_FIELDS, "title": ("title",), "urls": ("urls",)}
_IGNORED = re.compile(r"[./]\d+(?=[./]|$)|\[\d+\]|(?<=.)\(.*\)\s*$|[\W_]")


@dataclass(frozen=True)
class HeadingMatch:
    """A table's layout, and its candidate headings for each field in order of preference."""

    layout: Layout
    candidates: Mapping[str, list[str]]
    fixed_fields: frozenset[str]
    """Fields whose headings the layout or the user specified, which need no check of values."""
    has_comment_prefix: bool
    has_reddit_heading: bool


@lru_cache(1 << 14)
def to_key(heading: str) -> str:
    """Remove letter case, separators, list indexes and a parenthesized suffix from a heading."""
    return _IGNORED.sub("", heading.lower())


@cache
def to_keys(headings: str) -> tuple[str, ...]:
    """Apply `to_key` to headings separated by spaces or bars."""
    return tuple(map(to_key, headings.replace("|", " ").split()))


@lru_cache(256)
def match_headings(headings: tuple[str, ...], overrides: ColumnOverrides) -> HeadingMatch | None:
    """Match `headings` to a layout. Return None unless they include a text and an author."""
    overridden = {
        field: found for field, name in overrides if (found := _find_heading(headings, name))
    }
    keys = set(map(to_key, headings))
    prefix = _find_row_prefix(keys)
    all_keys = {key.removeprefix(prefix) for key in keys} | keys
    layout = next(each for each in LAYOUTS if _has_signature(each, all_keys))
    free = sorted((h for h in headings if h not in overridden.values()), key=len)
    candidates = _find_candidates(layout, {h: to_key(h) for h in free})
    if prefix:
        # The row's own columns replace those of its thread or envelope.
        prefixed = [h for h in free if to_key(h).startswith(prefix)]
        own = _find_candidates(layout, {h: to_key(h)[len(prefix) :] or prefix for h in prefixed})
        for group in (AUTHOR_FIELDS, ("text", "full_text")):
            if own.keys() & group:
                candidates = {f: found for f, found in candidates.items() if f not in group}
        candidates |= own
    if "text" in overridden:
        candidates = {f: h for f, h in candidates.items() if f not in (*TEXT_FIELDS, "title")}
    candidates |= {field: [heading] for field, heading in overridden.items()}
    has_reddit_heading = not all_keys.isdisjoint(to_keys(REDDIT_HEADINGS))
    has_text = candidates.keys() & TEXT_FIELDS or candidates.keys() >= {"title", "time"}
    has_author = candidates.keys() & {*AUTHOR_FIELDS, "profile"}
    if not has_text or not has_author:
        return None
    if "time" not in candidates and (guesses := [h for h in free if _may_be_time(to_key(h))]):
        candidates["guessed_time"] = guesses
    fixed_fields = frozenset({*layout.columns, *overridden})
    return HeadingMatch(layout, candidates, fixed_fields, prefix == "comment", has_reddit_heading)


def select_headings(headings: Sequence[str], overrides: ColumnOverrides) -> list[str]:
    """List the headings to read: the candidates, and those that may contain nested objects."""
    match = match_headings(tuple(headings), overrides)
    candidates = {h for found in match.candidates.values() for h in found} if match else set()
    parses_objects = not match or match.layout.parses_objects
    parents = get_parent_keys(overrides) if parses_objects else frozenset()
    return [h for h in dict.fromkeys(headings) if h in candidates or to_key(h) in parents]


def make_header_predicate(overrides: ColumnOverrides) -> Callable[[list[str]], bool]:
    """Build the function that tells whether a row is the header of a table of posts."""
    return lambda cells: match_headings(tuple(cells), overrides) is not None


def validate_unique_headings(
    headings: Sequence[str], overrides: ColumnOverrides, name: str
) -> None:
    """Raise `InputError` if the preferred heading of a field occurs twice."""
    match = match_headings(tuple(headings), overrides)
    for preferred, *_ in match.candidates.values() if match else ():
        if headings.count(preferred) > 1:
            raise InputError(f"{name} has two columns called {preferred}. Remove one.")


def make_missing_columns_error(headings: Sequence[str], name: str) -> Exception:
    """Build the error for a table without a text or an author. It is fatal given text and time."""
    if not headings:
        return NotPostsError("it contains no records")
    preview = ", ".join(heading.strip() for heading in headings)[:100]
    reason = (
        f"it needs a column of text and one of authors, but starts with {preview!r}; name other "
        "columns with the settings posts.columns.text and posts.columns.author_id"
    )
    fields = _find_candidates(DEFAULT_LAYOUT, {h: to_key(h) for h in headings}).keys()
    if fields & TEXT_FIELDS and "time" in fields:
        return InputError(f"Cannot read posts from {name}: {reason}.")
    return NotPostsError(reason)


@cache
def get_known_keys(overrides: ColumnOverrides) -> frozenset[str]:
    """Return the keys of all headings from which any layout reads a field."""
    return frozenset(map(to_key, _iterate_known_headings(overrides)))


@cache
def get_parent_keys(overrides: ColumnOverrides) -> frozenset[str]:
    """Return the keys that identify a layout, or in which a known heading may be nested."""
    paths = {
        heading[: separator.start()]
        for heading in _iterate_known_headings(overrides)
        for separator in re.finditer(r"[._]", heading)
    }
    signatures = to_keys(" ".join(layout.signature for layout in LAYOUTS))
    return frozenset({*map(to_key, paths), *signatures, "snippet", "comment"} - {""})


def is_known_key(key: str, overrides: ColumnOverrides) -> bool:
    """Tell whether `key` is known, with or without a row prefix."""
    known = get_known_keys(overrides)
    prefixes = ("", *to_keys(ROW_PREFIXES))
    return any(key.removeprefix(prefix) in known for prefix in prefixes) or _may_be_time(key)


def _may_be_time(key: str) -> bool:
    return len(key) < 100 and bool(re.match(TIME_HEADING_PATTERN, key))


def _iterate_known_headings(overrides: ColumnOverrides) -> Iterator[str]:
    yield from (heading for _, heading in overrides)
    for headings in _expand_headings(DEFAULT_LAYOUT).values():
        yield from headings
    for layout in LAYOUTS:
        yield from " ".join(layout.columns.values()).split()


def _has_signature(layout: Layout, keys: set[str]) -> bool:
    return all(keys.intersection(to_keys(names)) for names in layout.signature.split())


def _find_heading(headings: Sequence[str], name: str) -> str | None:
    for normalize in (normalize_heading, to_key):
        if matches := [h for h in headings if normalize(h) == normalize(name)]:
            return matches[0]
    return None


def _find_row_prefix(keys: Iterable[str]) -> str:
    """Find the prefix of the row's own headings: `comment`, or the one that the text has."""
    present = set(keys)
    text_keys = to_keys(" ".join(DEFAULT_HEADINGS[field] for field in TEXT_FIELDS))
    comment_keys = (*text_keys, "id", *to_keys(DEFAULT_HEADINGS["handle"]))
    if any(f"comment{key}" in present for key in comment_keys):
        return "comment"
    prefixes = to_keys(ROW_PREFIXES)
    if not present.isdisjoint(set(text_keys) - set(prefixes)):
        return ""
    return next((p for p in prefixes if any(p + k in present for k in (*text_keys, "title"))), "")


def _find_candidates(layout: Layout, keys: Mapping[str, str]) -> dict[str, list[str]]:
    ranked: dict[str, list[tuple[int, str]]] = defaultdict(list)
    index = _index_headings(layout)
    for heading, key in keys.items():
        for field, rank in index.get(key, {}).items():
            ranked[field].append((rank, heading))
    return {f: [h for _, h in sorted(pairs, key=lambda p: p[0])] for f, pairs in ranked.items()}


@cache
def _index_headings(layout: Layout) -> dict[str, dict[str, int]]:
    """Map each key to the fields that it can hold, with its rank among their headings."""
    index: dict[str, dict[str, int]] = defaultdict(dict)
    for field, headings in _expand_headings(layout).items():
        for rank, heading in enumerate(headings):
            index[to_key(heading)].setdefault(field, rank)
    return index


@cache
def _expand_headings(layout: Layout) -> dict[str, list[str]]:
    """List the headings of each field, including those derived from `SOURCE_PREFIXES`."""
    headings = {f: names.split() for f, names in {**DEFAULT_HEADINGS, **layout.columns}.items()}
    for kind, prefixes in SOURCE_PREFIXES.items():
        for name, fields in (_REPOST_FIELDS if kind == "repost" else _SOURCE_FIELDS).items():
            if (field := f"{kind}_{name}") not in layout.columns:
                # Without this exception, `retweeted_tweet` would be the text of `retweeted`.
                suffixes = [
                    s for each in fields for s in headings[each] if s not in ("tweet", "post")
                ]
                derived = [f"{prefix}.{s}" for prefix in prefixes.split() for s in suffixes]
                headings[field] = [*derived, *headings.get(field, ())]
    return headings
