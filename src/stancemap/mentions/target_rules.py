"""Per-target rules: which matches refer to the target, and how the passage spells them."""

import re
from collections.abc import Mapping, Sequence

from stancemap.config.target import Target
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import WordLists, get_word_lists
from stancemap.mentions.homographs import is_other_sense
from stancemap.mentions.namesakes import PersonName
from stancemap.mentions.passages import Span
from stancemap.mentions.patterns import AliasMatch, AliasPattern, generate_patterns
from stancemap.targets.aliases import get_core_name
from stancemap.targets.registry import find_builtin_target

_STEM_LENGTH = 5
_MAX_COORDINATION_LENGTH = 80
_COORDINATION = re.compile(r"((?:, \w+)*),? (\w+|&) (\w+) (\w+)")


class TargetRules:
    """The patterns of one target and the filters for their matches."""

    def __init__(self, target_index: int, target: Target) -> None:
        self.target = target
        self.patterns = list(dict.fromkeys(generate_patterns(target_index, target)))
        self._core_name = get_core_name(target.name)
        self._is_builtin = find_builtin_target(target.name) is not None
        words = fold_text(self._core_name).replace("#", "").split() or [target.name]
        people_nouns = get_word_lists().people_nouns
        content_words = [word for word in words if word not in people_nouns and len(word) > 2]
        self._stems = [word[:_STEM_LENGTH] for word in content_words or words]
        self._person = None
        if target.kind == "person":
            aliases = " ".join(
                spelling
                for spelling, pattern in self.patterns
                if not (pattern.is_exclusion or pattern.is_tag or pattern.embedded_alias)
            )
            surname = words[-1] if len(words) > 1 else ""
            self._person = PersonName(words[0], surname, frozenset(re.findall(r"\w+", aliases)))

    def filter_matches(
        self, text: str, matches: Sequence[AliasMatch], word_lists: WordLists
    ) -> dict[Span, AliasPattern]:
        """Return the leftmost longest `matches` that refer to the target."""
        mentions: dict[Span, AliasPattern] = {}
        covered_end = excluded_end = 0
        has_namesake = False
        for match in sorted(matches, key=lambda m: (m.start, -m.end, not m.pattern.is_exclusion)):
            start, end, pattern = match
            if pattern.is_exclusion:
                excluded_end = max(excluded_end, end)
            if start < covered_end or pattern.is_exclusion or pattern.embedded_alias:
                continue
            if pattern.head_noun and not (end := _find_head_noun_end(text, match, word_lists)):
                continue
            if pattern.capital_count and not text[start : start + pattern.capital_count].isupper():
                continue
            if word_lists.capitalizes_nouns and _is_lowercased_noun(text, match):
                continue
            person = None if pattern.is_tag else self._person
            if not (person and person.has_shared_surname(text, match, word_lists)):
                if end <= excluded_end:
                    continue
                if self._is_builtin and is_other_sense(text, start, end, word_lists):
                    continue
                if person and person.is_namesake(text, match, word_lists):
                    has_namesake = True
                    continue
            mentions[start, end] = pattern
            covered_end = end
        # After "Andy Harris", "Harris" refers to Andy.
        if has_namesake and all(pattern.is_ambiguous for pattern in mentions.values()):
            return {}
        return mentions

    def spell_mentions(self, text: str, mentions: Mapping[Span, AliasPattern]) -> dict[Span, str]:
        """Return the text for each of `mentions`, such that the first one names the target."""
        spellings: dict[Span, str] = {}
        for (start, end), pattern in mentions.items():
            spelling = text[start:end].removeprefix("#")
            if pattern.is_tag:
                before = text[max(0, start - 8) : start].lower()
                needs_article = self.target.name.lower().startswith("the ") and not before.endswith(
                    ("the ", "a ", "senate ", "house ")
                )
                spelling = self.target.name if needs_article else self._core_name
            elif not spellings and not any(stem in fold_text(spelling) for stem in self._stems):
                spelling = f"{spelling} ({self._core_name})"
            spellings[start, end] = spelling
        return spellings


def _is_lowercased_noun(text: str, match: AliasMatch) -> bool:
    """Detect the German adjective "grünen" or verb "steuern" in a post that uses capitals."""
    return (
        match.pattern.is_capitalized_word
        and text[match.start].islower()
        and text[match.start - 1 : match.start] != "#"
        and not text[1:].islower()
    )


def _find_head_noun_end(text: str, match: AliasMatch, word_lists: WordLists) -> int:
    """Return the end of "Black and white people", given the match "Black"; 0 if there is none."""
    following_text = fold_text(text[match.end : match.end + _MAX_COORDINATION_LENGTH])
    coordination = _COORDINATION.match(following_text)
    if not coordination:
        return 0
    listed_modifiers, conjunction, last_modifier, head_noun = coordination.groups()
    is_coordinated = (
        head_noun == match.pattern.head_noun
        and conjunction in word_lists.conjunctions
        and word_lists.group_modifiers >= {last_modifier, *re.findall(r"\w+", listed_modifiers)}
    )
    return match.end + coordination.end() if is_coordinated else 0
