"""The spellings to search for, generated from a target's name and aliases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from stancemap.config.target import Target
from stancemap.languages.normalization import normalize_text
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import AMBIGUOUS_NAMES, ORDINARY_WORD_NAMES, get_word_lists
from stancemap.targets.aliases import EXCLUSION_PREFIX, get_core_name

_HANDLE_PREFIXES = ("", "real", "rep", "sen", "senator", "gov")
_MIN_EMBEDDED_LENGTH = 4


@dataclass(frozen=True)
class AliasPattern:
    """One spelling of a target, and the conditions that a match must satisfy."""

    target_index: int
    is_exclusion: bool = False
    is_tag: bool = False
    """A handle or hashtag, which the passage replaces by the target's name."""
    capital_count: int = 0
    """The number of leading letters that must be upper case."""
    is_single_name: bool = False
    """One word of a person's name."""
    is_ambiguous: bool = False
    """A single name that many people have."""
    is_capitalized_word: bool = False
    """An alias that is one word in title case, and so a noun in German."""
    embedded_alias: str = ""
    """If set, the pattern matches only inside a longer hashtag, and stands for this alias."""
    head_noun: str = ""
    """If set, the pattern is a modifier, and this noun must follow its coordinated modifiers."""


class AliasMatch(NamedTuple):
    """An occurrence of `pattern` at `text[start:end]`."""

    start: int
    end: int
    pattern: AliasPattern


def generate_patterns(target_index: int, target: Target) -> Iterator[tuple[str, AliasPattern]]:
    """Yield each folded spelling of `target` with its pattern."""
    is_person = target.kind == "person"
    default = AliasPattern(target_index)
    for entry in (target.name, *target.aliases):
        is_exclusion = entry.startswith(EXCLUSION_PREFIX) and entry != target.name
        alias = entry.removeprefix(EXCLUSION_PREFIX) if is_exclusion else entry
        key = fold_text(normalize_text(alias))
        is_tag = alias.startswith("@") or re.search(r"(?<!\w)#\w", alias) is not None
        is_single_name = is_person and key.isalpha()
        capital_count = int(alias.istitle() and key in ORDINARY_WORD_NAMES)
        if alias.isupper() and alias.isalpha():  # WHO is not who, but NATO is also Nato.
            capital_count = len(alias) if len(alias) <= 3 else 1
        is_ambiguous = is_single_name and key in AMBIGUOUS_NAMES
        pattern = AliasPattern(
            target_index, is_exclusion, is_tag, capital_count, is_single_name, is_ambiguous
        )
        if alias.istitle() and alias.isalpha() and not is_person:
            pattern = replace(pattern, is_capitalized_word=True)
        spellings = [key, fold_text(alias), key.replace(". ", " ").rstrip(".")]
        if alias.isalnum():  # Hashtag segmentation turns #DeSantis into #De Santis.
            hashtag = fold_text(normalize_text(f"#{alias}"))
            spellings.append(hashtag[1:] if is_person or " " not in hashtag else hashtag)
        yield from ((spelling, pattern) for spelling in spellings if spelling.strip())
        if is_exclusion or is_tag:
            continue
        if is_single_name and not (is_ambiguous or alias.isupper()):  # Bidens, for Biden's
            yield f"{key}s", replace(default, is_single_name=True)
        modifier, _, head_noun = key.partition(" ")
        if head_noun.isalpha() and not is_person and modifier in get_word_lists().group_modifiers:
            yield modifier, replace(default, head_noun=head_noun)
        joined = re.sub(r"[ .'#]", "", key)
        if not joined.isalnum():
            continue
        if len(joined) >= _MIN_EMBEDDED_LENGTH:
            yield joined, replace(default, embedded_alias=alias, is_ambiguous=is_ambiguous)
        if " " in key or capital_count:
            yield f"#{joined}", replace(default, is_tag=" " in key)
        if " " in key and alias in (target.name, get_core_name(target.name)):
            for prefix in _HANDLE_PREFIXES if is_person else [""]:
                yield f"@{prefix}{joined}", replace(default, is_tag=True)
