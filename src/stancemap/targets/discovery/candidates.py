"""Candidate targets: clusters of phrases, ranked by reach and free of duplicates."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from stancemap.config.target import Target
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import get_topics
from stancemap.targets.aliases import EXCLUSION_PREFIX, get_core_name
from stancemap.targets.discovery.evidence import (
    compute_target_weight,
    is_acronym,
    is_ideology,
    is_noun_phrase,
    is_organization,
)
from stancemap.targets.discovery.people import find_public_figures, is_fragment
from stancemap.targets.discovery.tokens import make_key
from stancemap.targets.discovery.topicality import compute_topicality
from stancemap.targets.discovery.vocabulary import Vocabulary
from stancemap.targets.registry import load_builtin_targets, resolve_target

MIN_WEIGHT = 0.04
_MAX_NOUN_PHRASES = 600
_MAX_CONTEXT_WORDS = 2000
_MIN_SUBSTRING_LENGTH = 5


@dataclass(frozen=True)
class Candidate:
    """A proposed target."""

    target: Target
    weight: float
    """The confidence, from 0 to 1, that the phrase is something to take a stance on."""
    reach: float
    is_listed_topic: bool = False
    is_impersonal: bool = False
    """An organisation or an ideology."""

    @cached_property
    def keys(self) -> set[str]:
        return list_alias_keys(self.target)


def propose_candidates(
    vocabulary: Vocabulary,
    count: int,
    find_member_names: Callable[[Collection[str]], Mapping[str, bool]],
) -> list[Candidate]:
    """Return up to `count` candidates that overlap neither each other nor a built-in target.

    `find_member_names` looks keys up in the authors' account names, as in `sample.py`.
    """
    candidates = [*_propose_topics(vocabulary), *_propose_people(vocabulary)]
    reserved_keys = {key for candidate in candidates for key in candidate.keys}
    candidates += [c for c in _propose_phrases(vocabulary) if c.keys.isdisjoint(reserved_keys)]
    member_names = find_member_names({key for candidate in candidates for key in candidate.keys})
    covered_keys = {key for target in load_builtin_targets() for key in list_alias_keys(target)}
    selected: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (-c.weight * c.reach, c.target.name)):
        is_member = _is_member(candidate, member_names)
        if not (is_member or _is_covered(candidate, covered_keys)):
            selected.append(candidate)
        # A member's name stays covered, so that no phrase that contains it is selected.
        if is_member or candidate in selected[-1:]:
            covered_keys |= candidate.keys
        if len(selected) == count:
            break
    return selected


def list_alias_keys(target: Target) -> set[str]:
    """Return the keys of the name and aliases of `target`."""
    aliases = (alias for alias in target.aliases if not alias.startswith((EXCLUSION_PREFIX, "@")))
    return {make_key(get_core_name(name)) for name in (target.name, *aliases)}


def _propose_topics(vocabulary: Vocabulary) -> Iterator[Candidate]:
    for name, *synonyms in get_topics(vocabulary.languages[0]):
        aliases = [get_core_name(name), *synonyms]
        if phrases := vocabulary.find_phrases(aliases):
            reach = vocabulary.compute_reach(phrases)
            yield Candidate(resolve_target(name, aliases), 1, reach, is_listed_topic=True)


def _propose_people(vocabulary: Vocabulary) -> Iterator[Candidate]:
    for phrases in find_public_figures(vocabulary):
        target = resolve_target(phrases[0].name, [p.name for p in phrases], kind="person")
        yield Candidate(target, 1, vocabulary.compute_reach(phrases))


def _propose_phrases(vocabulary: Vocabulary) -> Iterator[Candidate]:
    all_phrases = list(vocabulary.phrases.values())
    phrases = [p for p in all_phrases if is_noun_phrase(p, vocabulary)][:_MAX_NOUN_PHRASES]
    if not phrases:
        return
    words = [phrase for phrase in all_phrases if len(phrase.word_keys) == 1][:_MAX_CONTEXT_WORDS]
    topicalities = compute_topicality(phrases, words or phrases, vocabulary.authors)
    acronyms = {phrase.key: phrase for phrase in phrases if is_acronym(phrase)}
    for phrase, topicality in zip(phrases, topicalities, strict=True):
        weight = compute_target_weight(phrase, vocabulary, topicality)
        if weight < MIN_WEIGHT:
            continue
        variants = [
            variant
            for variant in vocabulary.find_inflections(phrase)
            if variant.key not in vocabulary.word_lists.generic_words
            and not is_fragment(variant, vocabulary)
            and abs(variant.capitalized_share - phrase.capitalized_share) < 0.7
        ]
        # Of "leftist" and "leftists", the plural is the noun.
        plurals = [variant for variant in variants if variant.key.endswith("ists")]
        head = phrase if "ism" in phrase.key else max(plurals or variants, key=lambda v: v.count)
        initials = "".join(word[0].lower() for word in phrase.name.split() if word[0].isupper())
        if len(initials) > 2 and initials in acronyms:
            variants.append(acronyms[initials])
        name = f"the {head.name}" if head.previous_words["the"] > head.count / 2 else head.name
        is_group = is_organization(phrase, vocabulary)
        aliases = [variant.name for variant in variants]
        target = resolve_target(name, aliases, kind="group" if is_group else None)
        reach = vocabulary.compute_reach(variants)
        yield Candidate(target, weight, reach, is_impersonal=is_group or is_ideology(phrase))


def _is_member(candidate: Candidate, member_names: Mapping[str, bool]) -> bool:
    """Return whether `candidate` may be an author of the corpus.

    An account called "FDP" does not make the party a member, nor does "Walz4President" a public
    figure. Any other phrase but an acronym is a member if it is a part of an account name.
    """
    if candidate.is_listed_topic or candidate.is_impersonal:
        return False
    if candidate.target.kind == "person" or candidate.target.name.split()[0].isupper():
        return any(member_names.get(key) for key in candidate.keys)
    return not candidate.keys.isdisjoint(member_names)


def _is_covered(candidate: Candidate, covered_keys: set[str]) -> bool:
    """Return whether `candidate` shares an alias with a selected target, or extends one."""
    if not covered_keys.isdisjoint(candidate.keys):
        return True
    if candidate.is_listed_topic:
        return False
    name = candidate.target.name
    return not covered_keys.isdisjoint(re.findall(r"[^\W\d]+", fold_text(name))) or any(
        len(key) >= _MIN_SUBSTRING_LENGTH and key in make_key(name) for key in covered_keys
    )
