"""Personal names among a corpus's phrases, and the evidence that a person is a public figure."""

from collections.abc import Iterator

from stancemap.languages.word_lists import AMBIGUOUS_NAMES, GIVEN_NAMES
from stancemap.targets.discovery.phrases import Phrase, is_public_role
from stancemap.targets.discovery.vocabulary import Vocabulary

MIN_TITLING_AUTHORS = 3
"""A person is public if this many authors put an office or a public role before the name."""

_MIN_CAPITALIZED_SHARE = 0.8
_MAX_ARTICLE_SHARE = 0.2
_MIN_FULL_NAME_SHARE = 0.1


def find_public_figures(vocabulary: Vocabulary) -> Iterator[list[Phrase]]:
    """Yield each public figure's phrases: the full name if there is one, then the surname."""
    names_by_surname: dict[str, list[Phrase]] = {}
    for phrase in vocabulary.phrases.values():
        if _is_name_shaped(phrase, vocabulary) and not is_fragment(phrase, vocabulary, left=False):
            names_by_surname.setdefault(phrase.word_keys[-1], []).append(phrase)
    for key, names in names_by_surname.items():
        surname = vocabulary.phrases.get(key)
        full_names = [
            name
            for name in names
            if len(name.word_keys) > 1 and not is_fragment(name, vocabulary)
            if name.word_keys[0] in GIVEN_NAMES
            or name.titling_authors
            or (surname and name.count >= _MIN_FULL_NAME_SHARE * surname.count)
        ]
        phrases = full_names[:1]
        is_distinctive = key not in AMBIGUOUS_NAMES
        if surname in names and (is_distinctive or _is_dominant(phrases, surname)):
            is_inflected = is_distinctive and not vocabulary.has_word_lists
            phrases += vocabulary.find_inflections(surname) if is_inflected else [surname]
        authors = {author for phrase in phrases for author in phrase.titling_authors}
        if len(authors) >= MIN_TITLING_AUTHORS:
            yield phrases


def is_fragment(phrase: Phrase, vocabulary: Vocabulary, *, left: bool = True) -> bool:
    """Return whether one adjacent word accompanies most occurrences: "Supreme", "Coney Barrett"."""
    neighbors = [phrase.next_words, phrase.previous_words][: 1 + left]
    return any(
        count > 0.6 * phrase.count
        and key
        and key not in vocabulary.stop_words
        and not is_title(key, vocabulary)
        for counts in neighbors
        for key, count in counts.most_common(1)
    )


def _is_name_shaped(phrase: Phrase, vocabulary: Vocabulary) -> bool:
    word_lists = vocabulary.word_lists
    return (
        phrase.capitalized_share >= _MIN_CAPITALIZED_SHARE
        and len(phrase.word_keys) <= 3
        and phrase.get_share(phrase.previous_words, word_lists.articles) < _MAX_ARTICLE_SHARE
        and all(word[0].isupper() and not word.isupper() for word in phrase.name.split())
        and not any(
            is_title(key, vocabulary) or key in word_lists.generic_words - GIVEN_NAMES
            for key in phrase.word_keys
        )
    )


def _is_dominant(full_names: list[Phrase], surname: Phrase) -> bool:
    return bool(full_names) and full_names[0].count >= 0.5 * surname.count


def is_title(key: str, vocabulary: Vocabulary) -> bool:
    """Return whether `key` is an honorific, an office or a public role."""
    return key in vocabulary.word_lists.titles or is_public_role(key, vocabulary.word_lists)
