"""The words around a match."""

import re

from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import WordLists

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")

_CONTEXT_LENGTH = 280
_CLAUSE_LENGTH = 64
_PUNCTUATION = re.compile(r"[^\w\s'#]|\n")


def get_context(text: str, start: int, end: int, length: int = _CONTEXT_LENGTH) -> str:
    """Return up to `length` folded characters on each side of `text[start:end]`, without it."""
    return fold_text(f"{text[max(0, start - length) : start]} {text[end : end + length]}")


def has_political_context(text: str, start: int, end: int, word_lists: WordLists) -> bool:
    """Return whether a word near `text[start:end]`, other than the match, is political."""
    return bool(word_lists.political_pattern.search(get_context(text, start, end)))


def get_clause_words(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    """Return the folded words before and after `text[start:end]`, up to the next punctuation."""
    before = _PUNCTUATION.split(fold_text(text[max(0, start - _CLAUSE_LENGTH) : start]))[-1]
    after = _PUNCTUATION.split(fold_text(text[end : end + _CLAUSE_LENGTH]))[0]
    return WORD.findall(before), WORD.findall(after)
