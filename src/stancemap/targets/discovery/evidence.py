"""The evidence that a phrase other than a personal name is a group or an issue."""

import re

from stancemap.languages.word_lists import GIVEN_NAMES
from stancemap.targets.discovery.people import is_fragment, is_title
from stancemap.targets.discovery.phrases import Phrase
from stancemap.targets.discovery.tokens import HAN_CHARACTER
from stancemap.targets.discovery.vocabulary import Vocabulary

_MIN_CAPITALIZED_SHARE = 0.7
_MIN_DETERMINER_SHARE = 0.15
_MAX_LOCATIVE_SHARE = 0.15
_MAX_VERB_SHARE = 0.15
_MIN_PHRASE_END_SHARE = 0.55
_MAX_HASHTAG_SHARE = 0.93
_PSEUDOCOUNT = 20
_IDEOLOGY_SUFFIX = re.compile(r"\w{3}(?:i[sz]m(?:[aeiou]|us)?|изм|ізм)$|[主义義]{2}$")


def compute_target_weight(phrase: Phrase, vocabulary: Vocabulary, topicality: float) -> float:
    """Return a weight from 0 (not a target) to 1, by which the phrase's reach is multiplied."""
    if not is_noun_phrase(phrase, vocabulary):
        return 0
    word_lists = vocabulary.word_lists
    if is_ideology(phrase) or is_organization(phrase, vocabulary):
        return 1
    is_capitalized = phrase.capitalized_share >= _MIN_CAPITALIZED_SHARE
    cue_share = _smooth(phrase.get_share(phrase.governing_words, word_lists.stance_cues), phrase)
    hashtag_share = _smooth(phrase.hashtag_count / phrase.count, phrase)
    weight = min(max(topicality, 0), 0.3) / 3 + 3 * cue_share + 0.6 * hashtag_share
    if is_acronym(phrase) or _has_target_suffix(phrase, vocabulary):
        weight += 0.4
    elif is_capitalized and (len(phrase.word_keys) > 1 or not word_lists.capitalizes_nouns):
        weight += 0.2
    return min(weight, 1)


def is_noun_phrase(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    """Return whether `phrase` is a complete, specific noun phrase that cannot name a person."""
    word_lists, words = vocabulary.word_lists, phrase.word_keys
    is_generic = words[-1] in word_lists.generic_words and not (
        len(words) > 1 and words[-1] in word_lists.collective_nouns
    )
    if (
        is_generic
        or len(phrase.key) < 2
        or (len(phrase.key) < 3 and not (is_acronym(phrase) or HAN_CHARACTER.match(phrase.key)))
        or phrase.key in word_lists.generic_words
        or phrase.key in word_lists.stance_cues
        or any(word in GIVEN_NAMES or is_title(word, vocabulary) for word in words)
        or phrase.hashtag_count > _MAX_HASHTAG_SHARE * phrase.count
        or is_fragment(phrase, vocabulary)
        or phrase.next_words["of"] > phrase.count / 2
        or phrase.get_share(phrase.previous_words, word_lists.locative_prepositions)
        > _MAX_LOCATIVE_SHARE
    ):
        return False
    is_capitalized = phrase.capitalized_share >= _MIN_CAPITALIZED_SHARE
    if is_capitalized and _may_name_person(phrase, vocabulary):
        return False
    if word_lists.capitalizes_nouns:
        return is_capitalized
    # An adjective is rarely the last word of its phrase.
    phrase_end_share = phrase.get_share(phrase.next_words, vocabulary.stop_words | {""})
    if is_capitalized:
        return phrase_end_share > _MIN_PHRASE_END_SHARE / 2 or not vocabulary.has_word_lists
    return (
        phrase.capitalized_share < 0.3
        and vocabulary.stop_words.isdisjoint(words)
        and not (vocabulary.languages[0] == "en" and phrase.key.endswith(("ly", "ed", "ing")))
        and phrase.get_share(phrase.previous_words, word_lists.verb_markers) < _MAX_VERB_SHARE
        and (phrase_end_share > _MIN_PHRASE_END_SHARE or not vocabulary.has_word_lists)
    )


def is_organization(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    """Return whether `phrase` is like "the Green Party" or "die FDP"."""
    *modifiers, head_noun = phrase.word_keys
    if modifiers and head_noun in vocabulary.word_lists.collective_nouns:
        return phrase.capitalized_share >= _MIN_CAPITALIZED_SHARE
    return is_acronym(phrase) and not modifiers and _takes_determiner(phrase, vocabulary)


def is_ideology(phrase: Phrase) -> bool:
    """Return whether `phrase` ends in a form of "-ism"."""
    return _IDEOLOGY_SUFFIX.search(phrase.key) is not None


def is_acronym(phrase: Phrase) -> bool:
    """Return whether the first word of `phrase` is like "NATO" or "AfD"."""
    word = phrase.name.split()[0]
    return word.isalpha() and len(word) <= 6 and word[0].isupper() and word[-1].isupper()


def _may_name_person(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    """Return whether a capitalised phrase lacks every sign of being something else."""
    word_lists = vocabulary.word_lists
    if phrase.get_share(phrase.previous_words, word_lists.honorifics | GIVEN_NAMES) > 0.02:
        return True
    is_common_noun_phrase = len(phrase.word_keys) > 1 and all(
        word.isdigit()
        or (word in vocabulary.phrases and vocabulary.phrases[word].capitalized_share < 0.9)
        for word in phrase.word_keys
    )
    return not (
        _takes_determiner(phrase, vocabulary)
        or (is_acronym(phrase) and len(phrase.key) > 2)
        or (is_common_noun_phrase and not word_lists.capitalizes_nouns)
        or phrase.word_keys[-1].isdigit()
        or _has_target_suffix(phrase, vocabulary)
        or is_ideology(phrase)
    )


def _takes_determiner(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    determiners = vocabulary.word_lists.determiners - {"that"}
    return phrase.get_share(phrase.previous_words, determiners) >= _MIN_DETERMINER_SHARE


def _has_target_suffix(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    return phrase.key[4:].endswith(tuple(vocabulary.word_lists.target_suffixes))


def _smooth(share: float, phrase: Phrase) -> float:
    return share * phrase.count / (phrase.count + _PSEUDOCOUNT)
