"""Multi-target search of a post, which returns a passage for each target mentioned."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from stancemap.config.target import Target
from stancemap.languages.normalization import normalize_text
from stancemap.languages.spelling import fold_text, is_word_character
from stancemap.languages.word_lists import WordLists, get_word_lists
from stancemap.mentions.hashtags import expand_hashtags, is_inside_hashtag
from stancemap.mentions.passages import (
    QUOTATION_PLACEHOLDER,
    count_words,
    render_passage,
    select_passage_spans,
)
from stancemap.mentions.patterns import AliasMatch, AliasPattern
from stancemap.mentions.quotations import find_enclosing_quotation, strip_quoted_text
from stancemap.mentions.replies import split_reply
from stancemap.mentions.target_rules import TargetRules

MIN_UNQUOTED_WORDS = 5
"""A passage with fewer words besides the target's name keeps the text of its quotations."""

_HANDLE_PREFIX = re.compile(r"@[\w.-]*$")
_DOMAIN_SUFFIX = re.compile(r"\.[a-z]{2,}\b|@\w")
_NON_WORDS = re.compile(r"@user|[^\w\s]")

type MatchesByTarget = dict[int, list[AliasMatch]]


class MentionMatcher:
    """Searches for all targets in one pass. The result for one is independent of the others."""

    def __init__(self, targets: Sequence[Target]) -> None:
        """Statements in `targets` are ignored: `retrieval` finds their passages."""
        named_targets = [target for target in targets if target.kind != "statement"]
        self._rules = [TargetRules(index, target) for index, target in enumerate(named_targets)]
        patterns: dict[str, list[AliasPattern]] = defaultdict(list)
        for rules in self._rules:
            for spelling, pattern in rules.patterns:
                patterns[spelling].append(pattern)
        self._patterns = list(patterns.values())
        self._automaton = AhoCorasick(list(patterns), implementation=Implementation.DFA)
        self._find_matches: Callable[[str], MatchesByTarget] = lru_cache(4)(self._search_text)

    def find_mentions(self, text: str, language: str | None = None) -> list[tuple[str, str]]:
        """Return (target name, passage) for each target that the author of `text` mentions.

        `language` is the ISO 639-1 code that selects the word lists; None selects English.
        """
        text = normalize_text(text)
        word_lists = get_word_lists(language)
        mentions = []
        for target_index, matches in sorted(self._find_matches(text).items()):
            own_text = self._prepare_text(text, target_index, matches, word_lists)
            if passage := self._extract_passage(own_text, target_index, word_lists):
                mentions.append((self._rules[target_index].target.name, passage))
        return mentions

    def _search_text(self, text: str) -> MatchesByTarget:
        """Return the whole-word and in-hashtag matches in `text`, leftmost longest first."""
        matches: MatchesByTarget = {}
        occurrences = self._automaton.find_matches_as_indexes(fold_text(text), overlapping=True)
        for index, start, end in sorted(occurrences, key=lambda each: (each[1], -each[2])):
            is_whole_word = _is_whole_word(text, start, end)
            if is_whole_word or ("#" in text and is_inside_hashtag(text, start, end)):
                for pattern in self._patterns[index]:
                    if is_whole_word != bool(pattern.embedded_alias):
                        match = AliasMatch(start, end, pattern)
                        matches.setdefault(pattern.target_index, []).append(match)
        return matches

    def _prepare_text(
        self, text: str, target_index: int, matches: list[AliasMatch], word_lists: WordLists
    ) -> str:
        """Split hashtags that contain the target, and remove reply handles other than its own."""
        expanded_text = text
        if embedded_matches := [match for match in matches if match.pattern.embedded_alias]:
            is_person = self._rules[target_index].target.kind == "person"
            expanded_text = expand_hashtags(text, embedded_matches, is_person=is_person)
        reply = split_reply(expanded_text, word_lists)
        for start, end, pattern in matches:
            if start in reply.addressee_starts and not pattern.is_exclusion:
                return f"{text[start:end]}, {reply.body}"
        return reply.body

    def _extract_passage(
        self, text: str, target_index: int, word_lists: WordLists, *, keep_quotations: bool = False
    ) -> str | None:
        """Return the passage on one target, or None if `text` mentions it only in quotations."""
        rules = self._rules[target_index]
        own_text, quotations = strip_quoted_text(text, keep_inline=keep_quotations)
        matches = self._find_matches(own_text).get(target_index, [])
        mentions, replacements = {}, {}
        for span, pattern in rules.filter_matches(own_text, matches, word_lists).items():
            if not (quotation := find_enclosing_quotation(own_text, span, quotations)):
                mentions[span] = pattern
            elif not keep_quotations:
                replacements[quotation] = QUOTATION_PLACEHOLDER
        if not mentions:
            return None
        spans = select_passage_spans(own_text, list(mentions), word_lists)
        replacements |= rules.spell_mentions(own_text, mentions)
        passage = render_passage(own_text, spans, replacements)
        if QUOTATION_PLACEHOLDER in passage and not keep_quotations:
            remainder = render_passage(own_text, spans, dict.fromkeys(replacements, ""))
            if count_words(_NON_WORDS.sub("", remainder)) < MIN_UNQUOTED_WORDS:
                return self._extract_passage(text, target_index, word_lists, keep_quotations=True)
        return passage


def _is_whole_word(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is whole words, outside any other handle or address."""
    if end < len(text) and is_word_character(text[end]) and is_word_character(text[end - 1]):
        return False
    previous_character = text[start - 1] if start else " "
    if is_word_character(previous_character) and (
        is_word_character(text[start]) or text[start] == "@"
    ):
        return False
    if previous_character in "@.-" and _HANDLE_PREFIX.search(text, max(0, start - 64), start):
        return text[start] == "@"
    return not _DOMAIN_SUFFIX.match(text, end)
