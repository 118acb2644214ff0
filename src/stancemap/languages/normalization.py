"""Unicode normalisation of posts, and segmentation of hashtags into words."""

import re
import unicodedata
from functools import cache, lru_cache

from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import AMBIGUOUS_NAMES, get_all_word_lists, get_word_lists

MAX_HASHTAG_LENGTH = 100

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_SPACES = re.compile("  +")
_HASHTAG = re.compile(r"#\w+")
_LOWER, _UPPER = "a-zß-ÿа-я", "A-ZÀ-ÞА-Я"
# Mixed-case acronyms such as "AfD" and "PhD" have no boundary before their last letter.
_WORD_BOUNDARY = re.compile(
    rf"(?<=[{_LOWER}])(?<!Mc)(?=[{_UPPER}])(?!(?<=[A-Z][fh])[A-Z](?![a-z]))"
    r"|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[A-Z])|_+"
)
_ACRONYM_AND_TAIL = re.compile(rf"(?<![A-Z])([A-Z]{{2,}})([{_LOWER}]{{2,}})")
_MAX_WORD_LENGTH = 16


def normalize_text(text: str) -> str:
    """Apply NFC, collapse spaces and split hashtags: `#VoteBlue2020` is `#Vote Blue 2020`."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    if "  " in text:
        text = _SPACES.sub(" ", text)
    return _HASHTAG.sub(lambda match: _split_hashtag(match[0]), text) if "#" in text else text


@lru_cache(maxsize=65_536)
def segment_words(letters: str) -> tuple[str, ...] | None:
    """Split `letters` into the fewest known words, or return None if that is impossible."""
    if len(letters) > MAX_HASHTAG_LENGTH:
        return None
    vocabulary, folded = _build_vocabulary(), fold_text(letters)
    segmentations: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(1, len(letters) + 1):
        candidates = [
            (*segmentations[start], letters[start:end])
            for start in range(max(0, end - _MAX_WORD_LENGTH), end)
            if start in segmentations and folded[start:end] in vocabulary
        ]
        if candidates:
            segmentations[end] = min(candidates, key=len)
    return segmentations.get(len(letters))


@lru_cache(maxsize=65_536)
def _split_hashtag(hashtag: str) -> str:
    return _ACRONYM_AND_TAIL.sub(_split_acronym, _WORD_BOUNDARY.sub(" ", hashtag))


def _split_acronym(match: re.Match[str]) -> str:
    """Decide whether the last capital begins a word (`GOPTax`) or ends an acronym (`GAsen`)."""
    capitals, tail = match.groups()
    word = capitals[-1] + tail
    if fold_text(word) not in _build_vocabulary():
        tail_words = segment_words(tail) or ("",)
        if len(tail_words[0]) > 2 and tail_words[0] in get_all_word_lists().hashtag_words:
            return " ".join([capitals, *tail_words])
        if len(tail) == 2 or tail == "ers" or (len(capitals) == 2 and capitals[0] not in "AI"):
            return match[0]
    return f"{capitals[:-1]} {word}"


@cache
def _build_vocabulary() -> frozenset[str]:
    all_lists = get_all_word_lists()
    words = get_word_lists().stop_words | all_lists.titles | AMBIGUOUS_NAMES
    return all_lists.hashtag_words | {word for word in words if len(word) > 2}
