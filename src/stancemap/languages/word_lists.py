"""Per-language word lists. To add a language, add `data/languages/CODE.toml`."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import stopwordsiso

from stancemap.languages.spelling import fold_text

DEFAULT_LANGUAGE = "en"

_DATA_DIRECTORY = files("stancemap") / "data"
_NAMES = tomllib.loads((_DATA_DIRECTORY / "names.toml").read_text(encoding="utf-8"))
GIVEN_NAMES = frozenset(_NAMES["given"].split())
ORDINARY_WORD_NAMES = frozenset(_NAMES["ordinary"].split())
AMBIGUOUS_NAMES = GIVEN_NAMES | ORDINARY_WORD_NAMES | frozenset(_NAMES["common"].split())
OFFICE_PREFIXES = tuple(fold_text(_NAMES["office_prefixes"]).split())


@dataclass(frozen=True, eq=False)
class WordLists:
    """The folded word lists of a language. Each field is an optional key of its data file."""

    capitalizes_nouns: bool
    """Whether common nouns are capitalised, so that a capital does not indicate a name."""
    stop_words: frozenset[str]
    """Those of stopwordsiso, plus the file's `stop_words`, minus its `content_words`."""
    titles: frozenset[str]
    """Offices and forms of address that precede a person's name."""
    place_prefixes: frozenset[str]
    """Words before a person's name that make it the name of a place."""
    place_suffixes: frozenset[str]
    """Words after a person's name that make it the name of a place, institution or relative."""
    non_name_words: frozenset[str]
    """Words that may be capitalised next to a name without being part of it."""
    political_prefixes: frozenset[str]
    """Prefixes of words that indicate a political context."""
    collective_nouns: frozenset[str]
    """Singular head nouns of a group's name."""
    people_nouns: frozenset[str]
    """Plural head nouns of a group's name."""
    group_modifiers: frozenset[str]
    """Adjectives that can share a head noun: "Black and Latino voters"."""
    hashtag_words: frozenset[str]
    """Words frequent in hashtags, other than stop words of three or more letters."""
    articles: frozenset[str]
    """Definite articles that can begin a target's name."""
    determiners: frozenset[str]
    conjunctions: frozenset[str]
    second_person: frozenset[str]
    plural_addresses: frozenset[str]
    """Phrases by which a reply addresses several accounts."""
    third_person: frozenset[str]
    auxiliaries: frozenset[str]
    modals: frozenset[str]
    clause_openers: frozenset[str]
    numbers: frozenset[str]
    abbreviations: frozenset[str]
    """Words other than titles whose full stop does not end a sentence."""
    stance_cues: frozenset[str]
    """Words whose object is something that people are for or against."""
    locative_prepositions: frozenset[str]
    verb_markers: frozenset[str]
    """Words that precede a verb or a predicative adjective."""
    honorifics: frozenset[str]
    """Those of `titles` that private people have too."""
    public_roles: frozenset[str]
    """Words other than `titles` that precede the name of a public figure."""
    target_suffixes: frozenset[str]
    """Suffixes of the names of issues and groups."""
    generic_words: frozenset[str]
    """Frequent words that are too general to be a target."""
    inflection_suffixes: frozenset[str]

    @cached_property
    def political_pattern(self) -> re.Pattern[str]:
        """A regular expression for `political_prefixes` in folded text."""
        return re.compile(rf"\b(?:{'|'.join(sorted(self.political_prefixes))})")


def get_stop_words(languages: Iterable[str]) -> frozenset[str]:
    """Return the lower-case, unfolded stop words of the ISO 639-1 codes in `languages`."""
    return frozenset().union(*map(_load_stop_words, languages))


@cache
def get_word_lists(*languages: str | None) -> WordLists:
    """Return the union of the English word lists and those of `languages`."""
    codes = {DEFAULT_LANGUAGE, *filter(None, languages)}
    tables = [_load_language_files().get(code, {}) for code in codes]
    lists = {
        field.name: {entry for table in tables for entry in _split_entries(table, field.name)}
        for field in fields(WordLists)
        if field.type is not bool
    }
    lists["stop_words"] |= get_stop_words(codes)
    lists["non_name_words"] |= get_stop_words(codes - {DEFAULT_LANGUAGE})
    return WordLists(
        capitalizes_nouns=any(table.get("capitalizes_nouns") for table in tables),
        **{name: frozenset(map(fold_text, entries)) for name, entries in lists.items()},
    )


def get_topics(language: str) -> list[list[str]]:
    """Return the `topics` of the data file of `language`: public issues, each with its synonyms."""
    entries = _split_entries(_load_language_files().get(language, {}), "topics")
    return [entry.split("|") for entry in entries]


def get_all_word_lists() -> WordLists:
    """Return the union over all data files, for text of unknown language such as a name."""
    return get_word_lists(*_load_language_files())


@cache
def _load_stop_words(language: str) -> frozenset[str]:
    table = _load_language_files().get(language, {})
    stop_words = stopwordsiso.stopwords(language) | set(_split_entries(table, "stop_words"))
    return frozenset(stop_words - set(_split_entries(table, "content_words")))


@cache
def _load_language_files() -> dict[str, dict[str, Any]]:
    return {
        path.name.removesuffix(".toml"): tomllib.loads(path.read_text(encoding="utf-8"))
        for path in (_DATA_DIRECTORY / "languages").iterdir()
        if path.name.endswith(".toml")
    }


def _split_entries(table: dict[str, Any], key: str) -> list[str]:
    entries = table.get(key, [])
    return entries.split() if isinstance(entries, str) else list(entries)
