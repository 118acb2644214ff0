"""Tokenisation of posts for phrase extraction."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from stancemap.languages.spelling import fold_text

HAN_CHARACTER = re.compile("[\u3400-\u9fff]")

# `\w` excludes the combining marks of Hebrew, Arabic and Indic scripts. Chinese characters are
# tokens by themselves, a run of katakana is a word, and hiragana separates words.
_LETTER = r"(?:[^\W_\u3040-\u9fff]|[\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"""(?:@|\b/?[ur]/)[\w.-]* | (?i:anti|pro)(?=-) | \b[ldLD](?=['’]\w)
    | \#?{_LETTER}+(?:-{_LETTER}+|['’](?!s\b)[a-z]{{1,2}}\b)* | ['’]s\b
    | [\u30a1-\u30ff]+ | [^\s'’-] | \s-\s | \n""",
    re.VERBOSE,
)
_BLOCK_QUOTE = re.compile(r"^[ \t]*>.*$", re.MULTILINE)
_ABBREVIATION_STOP = re.compile(r"\b(Sen|Rep|Gov|Pres|Dr|Mr|Mrs|Ms|[A-Z])\.(?= [A-Z])")
_HIRAGANA = re.compile("[\u3040-\u309f]")


class Token(NamedTuple):
    """A word, or a boundary if `key` is empty."""

    surface: str
    key: str
    """`surface` folded, without hyphens or the sign of a hashtag."""
    is_hashtag: bool


BOUNDARY = Token("", "", False)


def tokenize_post(text: str) -> list[Token]:
    """Return the tokens of `text`, with two boundaries before them and one after."""
    text = unicodedata.normalize("NFC", _BLOCK_QUOTE.sub("", text) if ">" in text else text)
    surfaces = _TOKEN.findall(_ABBREVIATION_STOP.sub(r"\1", text))
    return [BOUNDARY, BOUNDARY, *map(_make_token, surfaces), BOUNDARY]


def make_key(phrase: str) -> str:
    """Fold `phrase` and join its words, so that "Health-care" equals "#healthcare"."""
    return fold_text(phrase).replace(" ", "").removeprefix("#")


@lru_cache(maxsize=131_072)
def _make_token(surface: str) -> Token:
    word = surface.removeprefix("#")
    if not word[:1].isalnum() or "/" in word or _HIRAGANA.match(word):
        return Token(surface, "", False)
    return Token(word, make_key(word), word != surface)
