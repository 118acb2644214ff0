"""Aliases inside hashtags that mark no word boundaries, such as `#dumptrump`."""

import re
from collections.abc import Sequence

from stancemap.languages.normalization import MAX_HASHTAG_LENGTH, segment_words
from stancemap.languages.spelling import fold_text
from stancemap.mentions.homographs import is_inside_longer_word
from stancemap.mentions.patterns import AliasMatch

# Aliases at least this long rarely occur in another word by chance.
_MIN_DISTINCTIVE_NAME_LENGTH = 5
_MIN_DISTINCTIVE_PHRASE_LENGTH = 10
_MIN_UNKNOWN_WORD_LENGTH = 4
_HASHTAG_PREFIX = re.compile(r"#([^\W\d_]*)\Z")
_LETTERS = re.compile(r"[^\W\d_]*")
_DERIVATIONAL_SUFFIX = re.compile(r"(?:ian|is[mt]|ite|ster|o?mic|esque|ville|burg|land|ton)s?$")


def is_inside_hashtag(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is a proper part of the first word of a hashtag."""
    prefix = _HASHTAG_PREFIX.search(text, max(0, start - MAX_HASHTAG_LENGTH), start)
    return prefix is not None and (bool(prefix[1]) or text[end : end + 1].isalpha())


def expand_hashtags(text: str, matches: Sequence[AliasMatch], *, is_person: bool) -> str:
    """Split the hashtags around one target's embedded `matches` into capitalised words."""
    parts, position = [], 0
    for start, end, pattern in matches:
        prefix_start = text.rfind("#", 0, start) + 1
        if prefix_start < position:
            continue
        suffix_match = _LETTERS.match(text, end)
        prefix, suffix = text[prefix_start:start], suffix_match[0] if suffix_match else ""
        if is_inside_longer_word(fold_text(text[start:end]), fold_text(prefix), fold_text(suffix)):
            continue
        min_length = _MIN_DISTINCTIVE_NAME_LENGTH if is_person else _MIN_DISTINCTIVE_PHRASE_LENGTH
        is_distinctive = end - start >= min_length and not pattern.is_ambiguous
        alias, suffix_start = pattern.embedded_alias, 0
        is_possessive = is_person and suffix[:1] in ("s", "S") and not segment_words(suffix)
        if is_possessive and segment_words(suffix[1:]) is not None:
            alias, suffix_start = f"{alias}'s", 1
        prefix_words = _split_remainder(prefix, is_distinctive)
        suffix_words = _split_remainder(suffix[suffix_start:], is_distinctive)
        is_inflection = not is_person and 0 < len(suffix) <= 2  # "feminism" in "#Feminismus"
        if prefix_words is None or suffix_words is None or is_inflection:
            continue
        parts += [text[position:prefix_start], " ".join([*prefix_words, alias, *suffix_words])]
        position = end + len(suffix)
    return "".join([*parts, text[position:]])


def _split_remainder(letters: str, allow_unknown: bool) -> list[str] | None:
    """Return the words of `letters`, or None if they are probably part of the adjacent word."""
    words = segment_words(letters)
    if words is not None:
        return [word.capitalize() for word in words]
    if allow_unknown and len(letters) >= _MIN_UNKNOWN_WORD_LENGTH:
        return None if _DERIVATIONAL_SUFFIX.match(letters.lower()) else [letters.capitalize()]
    return None
