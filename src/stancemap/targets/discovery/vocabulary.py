"""The phrases of a sample of posts, with the word lists that apply to them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from stancemap.languages.word_lists import get_stop_words, get_topics, get_word_lists
from stancemap.targets.discovery.phrases import Phrase, collect_phrases, infer_stop_words
from stancemap.targets.discovery.tokens import make_key, tokenize_post

# "communism" and "communists" share a stem, as do "anarchy" and "anarchism".
_IDEOLOGY_OR_ADHERENT = re.compile(r"(?:is[mt](?:us|en|[aeo]?s?)|(?<=arian)s?|(?<=arch)y)$")
_MIN_STEM_LENGTH = 4
_MAX_UNLISTED_SUFFIX_LENGTH = 3


class Vocabulary:
    """Phrase statistics of one corpus. `languages` lists its main language first."""

    def __init__(self, texts: Sequence[str], authors: Sequence[str], languages: Sequence[str]):
        self.authors, self.languages = authors, languages
        self.word_lists = get_word_lists(languages[0])
        self.has_word_lists = bool(get_topics(languages[0]))
        posts = [tokenize_post(text) for text in texts]
        self.stop_words = frozenset(map(make_key, get_stop_words(languages)))
        if not get_stop_words(languages[:1]):
            self.stop_words |= infer_stop_words(posts)
        self.phrases = collect_phrases(posts, authors, self.word_lists, self.stop_words)
        self._phrases_by_stem: dict[str, list[Phrase]] = {}
        for phrase in self.phrases.values():
            for stem in self._list_stems(phrase.key):
                self._phrases_by_stem.setdefault(stem, []).append(phrase)

    def find_phrases(self, names: Iterable[str]) -> list[Phrase]:
        """Return the phrases that equal any of `names`, ignoring case and spacing."""
        keys = dict.fromkeys(map(make_key, names))
        return [self.phrases[key] for key in keys if key in self.phrases]

    def find_inflections(self, phrase: Phrase) -> list[Phrase]:
        """Return `phrase`, followed by the phrases that differ from it only by a suffix."""
        stems = self._list_stems(phrase.key)
        if not self.has_word_lists:  # Two truncated forms would share unrelated words.
            stems = stems[:2]
        variants = (variant for stem in stems for variant in self._phrases_by_stem[stem])
        word_count = len(phrase.word_keys)
        return list(
            dict.fromkeys([phrase, *(v for v in variants if len(v.word_keys) == word_count)])
        )

    def compute_reach(self, phrases: Iterable[Phrase]) -> float:
        """Return `compute_reach` of the posts that contain any of `phrases`."""
        post_indexes = {index for phrase in phrases for index in phrase.post_indexes}
        return compute_reach(self.authors[index] for index in post_indexes)

    def _list_stems(self, key: str) -> list[str]:
        if self.has_word_lists:
            stems = [key.removesuffix(suffix) for suffix in self.word_lists.inflection_suffixes]
            stems = [*sorted(stems), _IDEOLOGY_OR_ADHERENT.sub("ism", key)]
        else:
            stems = [key[: len(key) - length] for length in range(_MAX_UNLISTED_SUFFIX_LENGTH + 1)]
        min_length = _MIN_STEM_LENGTH + (not self.has_word_lists)
        return list(dict.fromkeys([key, *(stem for stem in stems if len(stem) >= min_length)]))


def compute_reach(post_authors: Iterable[str]) -> float:
    """Sum log2(1 + posts) over authors: the author count, with diminishing credit for repeats."""
    return math.fsum(math.log2(1 + count) for count in Counter(post_authors).values())
