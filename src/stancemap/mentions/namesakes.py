"""Rules that distinguish a person from other people and places with the same name."""

import re
from dataclasses import dataclass

from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import GIVEN_NAMES, WordLists, get_word_lists
from stancemap.mentions.context import get_clause_words, has_political_context
from stancemap.mentions.patterns import AliasMatch

_LOOKBEHIND_LENGTH = 32
# The word before a name, skipping a middle initial; a full stop may end an abbreviation.
_PREVIOUS_WORD = re.compile(r"(?<![\w'’])(#?[^\W_]+)(\.?)(?: [A-Z]\.)?([ -])#?$")
_NEXT_WORD = re.compile(r"(,? |-)([^\W\d_]+)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\W*$")
_COORDINATED_NAMES = re.compile(r"(\w+)(?:, \w+)*,? (\w+|&) (?:dr\.? )?\w+\.? $")


@dataclass(frozen=True)
class PersonName:
    """A person's folded names, and all words of their aliases."""

    first_name: str
    surname: str
    alias_words: frozenset[str]

    def has_shared_surname(self, text: str, match: AliasMatch, word_lists: WordLists) -> bool:
        """Return whether `match` is the surname in a phrase such as "Joe and Jill Biden"."""
        if fold_text(text[match.start : match.end]) != self.surname:
            return False
        before = fold_text(text[max(0, match.start - 2 * _LOOKBEHIND_LENGTH) : match.start])
        position = before.rfind(self.first_name)
        if position < 0 or before[position - 1 : position].isalpha():
            return False
        names = _COORDINATED_NAMES.match(before, position)
        return bool(names and names[1] == self.first_name and names[2] in word_lists.conjunctions)

    def is_namesake(self, text: str, match: AliasMatch, word_lists: WordLists) -> bool:
        """Return whether `match` refers to another person, a place or a common noun."""
        start, end, _ = match
        # Outside politics, "Warren" or "Haley" is most often somebody's first name.
        if fold_text(text[start:end]) == self.surname in GIVEN_NAMES and not has_political_context(
            text, start, end, word_lists
        ):
            return True
        return self._continues_other_name(text, match, word_lists) or (
            match.pattern.is_single_name and self._follows_other_name(text, match, word_lists)
        )

    def _continues_other_name(self, text: str, match: AliasMatch, word_lists: WordLists) -> bool:
        """Check the word after `match`: "Harris County", "Warren Buffett", "Warren, MI"."""
        next_word = _NEXT_WORD.match(text, match.end)
        if not next_word:
            return False
        separator, word = next_word.groups()
        key = fold_text(word)
        is_place = key in word_lists.place_suffixes and (word[0].isupper() or key == "county")
        if key in ("jr", "sr") or (separator == " " and is_place):
            return True
        if not match.pattern.is_ambiguous:
            return False
        if separator == ", ":
            return len(word) == 2 and word.isupper() and key not in word_lists.titles
        return _is_case_informative(text, match, word_lists) and self._is_other_name(
            word, word_lists
        )

    def _follows_other_name(self, text: str, match: AliasMatch, word_lists: WordLists) -> bool:
        """Check the word before `match`: "Hunter Biden", "Santa Cruz", "50 pence"."""
        start, end, pattern = match
        name = text[start:end]
        previous_word = _PREVIOUS_WORD.search(text, max(0, start - _LOOKBEHIND_LENGTH), start)
        if not previous_word:
            return False
        word, full_stop, separator = previous_word.groups()
        is_hashtag, word = word.startswith("#"), word.removeprefix("#")
        key = fold_text(word)
        if key == "the" and fold_text(name) == f"{self.surname}s":  # the Bidens
            return True
        is_abbreviation = key in word_lists.titles or key in word_lists.place_prefixes
        if key in self.alias_words or (full_stop and not is_abbreviation):
            return False
        if (key.isdigit() and len(key) < 4) or key in word_lists.numbers:
            return name.islower() and (key.isdigit() or not _is_subject(text, match, word_lists))
        if separator == " " and (key in GIVEN_NAMES or key in word_lists.place_prefixes):
            return word[0].isupper() or name.islower()
        if not pattern.is_ambiguous or is_hashtag or fold_text(name) == self.first_name:
            return False
        if key in word_lists.titles:  # The aliases list the English titles that apply.
            return bool(self.alias_words & word_lists.titles) and key in get_word_lists().titles
        if key in ("in", "near"):
            return True
        if not (
            _is_case_informative(text, match, word_lists) and self._is_other_name(word, word_lists)
        ):
            return False
        # The first word of a sentence is capitalised whether or not it is a name.
        word_start = previous_word.start()
        if _SENTENCE_START.search(text[max(0, word_start - _LOOKBEHIND_LENGTH) : word_start]):
            is_known_word = key in word_lists.stop_words or key in word_lists.hashtag_words
            return not (is_known_word or has_political_context(text, start, end, word_lists))
        return True

    def _is_other_name(self, word: str, word_lists: WordLists) -> bool:
        key = fold_text(word)
        return (
            word[0].isupper()
            and key not in self.alias_words
            and key not in word_lists.non_name_words
        )


def _is_case_informative(text: str, match: AliasMatch, word_lists: WordLists) -> bool:
    """Return whether a capitalised word next to `match` indicates a longer name."""
    return (
        text[match.start : match.end].istitle()
        and text[match.start - 1 : match.start] != "#"
        and not word_lists.capitalizes_nouns
    )


def _is_subject(text: str, match: AliasMatch, word_lists: WordLists) -> bool:
    """Distinguish "on day one trump signed it" from "fifty pence"."""
    before, after = get_clause_words(text, match.start, match.end)
    return before[-1:] == ["one"] or (
        bool(after) and (after[0].endswith("ed") or after[0].startswith(("supporter", "voter")))
    )
