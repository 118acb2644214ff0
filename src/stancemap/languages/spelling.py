"""Case and accent folding, and word boundaries, for any script."""

import re
import unicodedata
from functools import cache

# Scripts that put no space between a name and the next word or particle: Thai to Myanmar, Khmer,
# Chinese, Japanese and Korean.
UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_APOSTROPHES = "‘’ʼ´′＇"
_CYRILLIC_START = "\u0400"


def fold_text(text: str) -> str:
    """Lower-case `text` and remove accents, hyphens and slashes, preserving character offsets."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda match: _fold_character(match[0]), text)
    return text.lower().replace("-", " ").replace("/", " ")


@cache
def _fold_character(character: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    if character in "\u2010\u2011\u2013":
        return "-"
    base = unicodedata.normalize("NFKD", character)[0]
    # Outside Latin and Greek, a combining mark produces a different letter.
    is_foldable = base < _CYRILLIC_START and (character.isalpha() or character.isspace())
    return (base if is_foldable else character).casefold()[0]


def is_word_character(character: str) -> bool:
    """Return whether `character` continues an adjacent word."""
    if character.isascii():
        return character.isalnum() or character == "_"
    return unicodedata.category(character)[0] in "LMN" and not (
        UNSPACED_SCRIPT.match(character) or character == "\ufe0f" or character in _APOSTROPHES
    )
