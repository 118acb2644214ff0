"""Inference of a target's kind, grammatical number and aliases from its name."""

import re
from typing import Literal

from stancemap.languages.normalization import normalize_text
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import (
    AMBIGUOUS_NAMES,
    GIVEN_NAMES,
    ORDINARY_WORD_NAMES,
    get_all_word_lists,
    get_word_lists,
)

Kind = Literal["person", "group", "issue", "statement"]

# An alias with this prefix is a phrase that does not refer to the target.
EXCLUSION_PREFIX = "!"

_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "la", "le", "van", "von"}
_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
_PEOPLE_ENDINGS = re.compile(
    r"(ists|ers|ians|cans|ants|(?<!m)ents|crats|ives|als|ees|ims|ors|aires|inos|jews)$"
)
_INANIMATE_PLURALS = re.compile(
    r"(\bborder|\border|center|voucher|cancer|power|paper|water|number|plant|grant|\brent|fee|tree"
    r"|animal|hospital|chemical|deal|claim)s$"
)
_ISSUE_ENDINGS = re.compile(r"(ism|tion|care|gate)$|^(act|bill|laws?|plan|tax|trial|protests?)$")
# Given names and titles that also begin noun phrases, such as "gene editing" or "Bill Payments".
_ADJECTIVE_NAMES = {"chip", "christian", "gene", "general", "justice", "marine"}
_NOUN_NAMES = {"bill", "frank", "hunter", "jordan", "lance", "mark", "max", "pat", "ray", "rod"}
_NOUN_ENDINGS = re.compile(r"(s|ing|ment|ance|ence|ity|ure)$")
_PREFIX_HYPHEN = re.compile(r"\b(anti|pro|non|neo|co|de|re|e)-", re.IGNORECASE)
# Shorter words ("the left", "the wall") refer to the target only with their article.
_MIN_DISTINCTIVE_LENGTH = 7


def get_core_name(name: str) -> str:
    """Return `name` without its leading article or titles."""
    words = name.split()
    # A capitalised foreign article is part of the name: "El Salvador", "Los Angeles".
    if len(words) > 1 and (words[0].lower() == "the" or words[0] in get_all_word_lists().articles):
        return " ".join(words[1:])
    untitled_words = words
    while len(untitled_words) > 2 and _is_title(untitled_words[0]):
        untitled_words = untitled_words[1:]
    return " ".join(untitled_words if _is_given_name(untitled_words[0]) else words)


def infer_kind(name: str) -> Kind:
    """Classify `name` as a person's or a group's, with `issue` as the default."""
    last = fold_text(name.split()[-1])
    word_lists = get_all_word_lists()
    if last in word_lists.collective_nouns or last in word_lists.people_nouns:
        return "group"
    if _is_personal_name(name):
        return "person"
    return (
        "group" if _PEOPLE_ENDINGS.search(last) and not _INANIMATE_PLURALS.search(last) else "issue"
    )


def _is_personal_name(name: str) -> bool:
    """Require a known given name or title, as a false positive makes a common noun an alias."""
    words = get_core_name(name).split()
    first, last = fold_text(words[0]), fold_text(words[-1])
    name_words = [
        word for word in words if fold_text(word).rstrip(".") not in _PARTICLES | _SUFFIXES
    ]
    if (
        not 2 <= len(name_words) <= 3
        or fold_text(name).startswith("the ")
        or _ISSUE_ENDINGS.search(last)
    ):
        return False
    is_place = last in get_all_word_lists().place_suffixes - _SUFFIXES
    if is_place or (first in _ADJECTIVE_NAMES and len(words) == 2):
        return False
    is_capitalized = all(word[0].isupper() for word in name_words)
    if _is_title(first) or first in _NOUN_NAMES:
        return is_capitalized and not _NOUN_ENDINGS.search(last)
    return _is_given_name(first) and (is_capitalized or (name.islower() and len(name_words) == 2))


def infer_plural(name: str, kind: Kind) -> bool:
    """Return whether `name` takes a plural verb."""
    if kind == "person":
        return False
    phrase = re.split(r" (?:of|for|in|on|with) ", get_core_name(name))[0]
    head = phrase.split()[-1]
    if fold_text(head) in get_word_lists().people_nouns:
        return True
    if head == name and head[0].isupper() and re.search("(?<!in)[ao]s$", head):  # Texas, Hamas
        return False
    return bool(re.search(r"(?<![sui'])(?<!ic)(?<!new)s$", head)) or fold_text(head) == "catholics"


def get_distinctive_surname(name: str) -> str | None:
    """Return the surname in `name`, or None if it alone would not identify the person."""
    words = get_core_name(name).replace(",", "").split()
    if len(words) < 2 or fold_text(words[-1]).rstrip(".") in _SUFFIXES:
        return None
    start = next((i for i in range(1, len(words)) if fold_text(words[i]) in _PARTICLES), -1)
    surname = " ".join(words[start:])
    return surname if len(surname) >= 4 and fold_text(surname) not in AMBIGUOUS_NAMES else None


def derive_aliases(name: str, kind: Kind, plural: bool) -> list[str]:
    """Return other forms of `name`. Case, accents, hyphens and hashtags need no alias."""
    core = get_core_name(name)
    if kind == "person":
        words = core.split()
        name_without_initials = " ".join(word for word in words if not re.fullmatch(r"\w\.?", word))
        return [
            core,
            *([name_without_initials] if " " in name_without_initials else []),
            *filter(None, [get_distinctive_surname(name)]),
        ]
    if re.fullmatch(r"#\w+", name):  # "#MeToo" or "#Resist" without the sign is an ordinary phrase.
        phrase = normalize_text(name)[1:]
        return [phrase] if phrase.isupper() or phrase.count(" ") >= 2 else []
    if acronym := re.fullmatch(r"(.+) \(([A-Z]{2,})\)", core):
        return [acronym[1], acronym[2]]
    is_acronym = sum(map(str.isupper, core)) > 1
    is_distinctive = " " in core or is_acronym or plural or len(core) >= _MIN_DISTINCTIVE_LENGTH
    if core != name and not is_distinctive:
        return []
    inflected_form = _singularize_phrase(core) if plural else _pluralize_phrase(core)
    forms = [core] if fold_text(inflected_form) in ORDINARY_WORD_NAMES else [core, inflected_form]
    return forms + [_PREFIX_HYPHEN.sub(r"\1", form) for form in forms]


def _singularize_phrase(phrase: str) -> str:
    for ending, singular_ending in (
        ("people", "person"),
        ("men", "man"),
        ("children", "child"),
        (r"(?<=\w[^v])ies", "y"),
        (r"(?:(?<=x)|(?<=ss)|(?<=[cs]h))es", ""),
        (r"(?<=\w{3})s", ""),
    ):
        singular_phrase, substitution_count = re.subn(f"{ending}$", singular_ending, phrase)
        if substitution_count:
            return singular_phrase
    return phrase


def _pluralize_phrase(phrase: str) -> str:
    head = phrase.split()[-1]
    if not re.fullmatch(r"[a-z]{3,}(?<!s)(?<!ing)(?<!ism)", head):
        return phrase
    if re.search(r"[^aeiou]y$", head):
        return f"{phrase[:-1]}ies"
    return phrase + ("es" if head.endswith(("x", "ch", "sh")) else "s")


def _is_title(word: str) -> bool:
    return fold_text(word).rstrip(".") in get_all_word_lists().titles | {"prime", "vice"}


def _is_given_name(word: str) -> bool:
    return fold_text(word).partition(" ")[0] in GIVEN_NAMES
