"""Word-sense rules for the aliases of built-in targets, from `data/homographs.toml`."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files

from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import WordLists
from stancemap.mentions.context import WORD, get_clause_words, get_context, has_political_context

_CUE_DISTANCE = 60


@dataclass(frozen=True)
class Homograph:
    """The evidence for the other sense of a word. The data file describes the fields."""

    cues: frozenset[str]
    within: tuple[str, ...]
    lowercase: bool
    verb: bool


_HOMOGRAPHS = {
    key: Homograph(
        cues=frozenset(fold_text(entry.get("cues", "")).split()),
        within=tuple(entry.get("within", "").split()),
        lowercase=entry.get("lowercase", False),
        verb=entry.get("verb", False),
    )
    for key, entry in tomllib.loads(
        (files("stancemap") / "data" / "homographs.toml").read_text(encoding="utf-8")
    ).items()
}
_PHRASES = [key for key in _HOMOGRAPHS if " " in key]
_MAX_PHRASE_LENGTH = max(map(len, _PHRASES))


def is_other_sense(text: str, start: int, end: int, word_lists: WordLists) -> bool:
    """Return whether `text[start:end]` is a homograph used in its non-political sense."""
    surface, key = text[start:end], fold_text(text[start:end])
    homograph = _find_homograph(text, start, end)
    if homograph is None:
        return False
    if key in word_lists.non_name_words:  # German "dem"
        return True
    is_lowercase = surface.islower() and text[start - 1 : start] != "#"
    if homograph.verb:
        if is_lowercase and _is_certain_verb(text, start, end, word_lists):
            return True
        if not is_lowercase and text[start - 1 : start] == "#":
            return False
    nearby_words = WORD.findall(get_context(text, start, end, _CUE_DISTANCE))
    has_evidence = (
        (is_lowercase and homograph.lowercase)
        or (is_lowercase and homograph.verb and _is_probable_verb(text, start, end, word_lists))
        or ((is_lowercase or not homograph.verb) and not homograph.cues.isdisjoint(nearby_words))
    )
    return has_evidence and not has_political_context(text, start, end, word_lists)


def is_inside_longer_word(key: str, prefix: str, suffix: str) -> bool:
    """Return whether `key`, between the letters `prefix` and `suffix`, is part of another word."""
    longer_words = _HOMOGRAPHS[key].within if key in _HOMOGRAPHS else ()
    return any(
        prefix.endswith(before) and suffix.startswith(after)
        for before, _, after in (word.partition(key) for word in longer_words)
    )


def _find_homograph(text: str, start: int, end: int) -> Homograph | None:
    key = fold_text(text[start:end])
    if " " not in key:
        return _HOMOGRAPHS.get(key) or _HOMOGRAPHS.get(key.removesuffix("s"))
    window = fold_text(text[max(0, start - _MAX_PHRASE_LENGTH) : end]).replace("&", "and")
    return next((_HOMOGRAPHS[phrase] for phrase in _PHRASES if phrase in window), None)


def _is_certain_verb(text: str, start: int, end: int, word_lists: WordLists) -> bool:
    """Detect "nothing can trump it" and "that trumps the rest", but not "why can trump lie"."""
    before, after = get_clause_words(text, start, end)
    has_object = bool(after) and (
        after[0] in word_lists.determiners - {"that", "this"}
        or re.fullmatch(r"(?:any|every)thing", after[0]) is not None
    )
    if text[end - 1] == "s":
        return bool(before) and has_object
    if before[-1:] == ["to"]:
        return has_object and after[0] not in ("a", "all", "his")
    if before[-1:] in (["always"], ["never"], ["not"], ["ever"]):
        before = before[:-1]
    has_subject = len(before) > 1 and word_lists.clause_openers.isdisjoint(before[-4:-1])
    return has_subject and before[-1] in word_lists.modals and not _is_question(text, end)


def _is_probable_verb(text: str, start: int, end: int, word_lists: WordLists) -> bool:
    """Detect "safety trumps profit" and "facts trump feelings": a noun on each side."""
    before, after = get_clause_words(text, start, end)
    if not (before and after) or after[0] in word_lists.auxiliaries | word_lists.modals:
        return False
    subject = before[-1]
    if text[end - 1] == "s":
        if subject in word_lists.stop_words or subject in word_lists.hashtag_words:
            return subject in ("always", "it", "nothing", "which")
        return not subject.endswith(("ed", "s"))
    is_plural_noun = (
        re.fullmatch(r"\w{3,}[^su]s", subject) and subject not in word_lists.non_name_words
    )
    return bool(is_plural_noun) and len(before) == 1 and not after[0].endswith("ed")


def _is_question(text: str, position: int) -> bool:
    terminator = re.compile(r"[.!?\n]").search(text, position, position + 200)
    return terminator is not None and terminator[0] == "?"
