"""Frequent phrases of a corpus, with counts of the contexts in which they occur."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.languages.word_lists import OFFICE_PREFIXES, WordLists
from stancemap.targets.discovery.tokens import HAN_CHARACTER, Token, make_key

MAX_PHRASE_TOKENS = 4
MAX_KEY_LENGTH = 40
MAX_PHRASES = 6000
_SENTENCE_ENDS = frozenset(["", "\n", ".", "!", "?", ":", '"', "“", "„", "(", "…", " - "])
_MIN_HEADLINE_CAPITAL_SHARE = 0.6
_MIN_COMPOUND_HEAD_LENGTH = 8
_MAX_STOP_WORD_LENGTH = 4
_MIN_STOP_WORD_POST_SHARE = 0.03


@dataclass(eq=False)
class Phrase:
    """The occurrences of one phrase, in any case, spacing or hashtag form."""

    key: str
    post_indexes: list[int] = field(default_factory=list)
    """One entry per occurrence."""
    surfaces: Counter[str] = field(default_factory=Counter)
    """Spellings at positions where the case is the author's choice."""
    hashtag_count: int = 0
    previous_words: Counter[str] = field(default_factory=Counter)
    next_words: Counter[str] = field(default_factory=Counter)
    governing_words: Counter[str] = field(default_factory=Counter)
    """Previous words, skipping a determiner."""
    titling_authors: set[str] = field(default_factory=set)
    """The authors who put a public office or role before it."""

    @property
    def count(self) -> int:
        return len(self.post_indexes)

    @cached_property
    def name(self) -> str:
        """The most frequent spelling."""
        return self.surfaces.most_common(1)[0][0]

    @cached_property
    def word_keys(self) -> list[str]:
        return [make_key(word) for word in self.name.split()]

    @cached_property
    def capitalized_share(self) -> float:
        """The share of `surfaces` whose first and last words are capitalised."""
        capitalized_count = sum(
            count
            for surface, count in self.surfaces.items()
            if not (surface[0].islower() or surface.split()[-1][0].islower())
            and not surface.islower()
            and surface.lower() != surface
        )
        return capitalized_count / self.surfaces.total()

    def get_share(self, counts: Counter[str], words: frozenset[str]) -> float:
        """Return the share of occurrences whose entry in `counts` is one of `words`."""
        return sum(counts[word] for word in counts.keys() & words) / self.count


@lru_cache(maxsize=65_536)
def is_public_role(key: str, word_lists: WordLists) -> bool:
    """Return whether `key` is a public office or role, alone or as the head of a compound."""
    roles = (word_lists.titles - word_lists.honorifics) | word_lists.public_roles
    compound_heads = tuple(role for role in roles if len(role) >= _MIN_COMPOUND_HEAD_LENGTH)
    return key in roles or key.startswith(OFFICE_PREFIXES) or key.endswith(compound_heads)


def infer_stop_words(posts: Sequence[list[Token]]) -> frozenset[str]:
    """Return short, frequent lower-case words, for a language without a list of stop words."""
    counts = Counter(key for post in posts for key in {t.key for t in post if t.surface.islower()})
    return frozenset(
        key
        for key, count in counts.items()
        if len(key) <= _MAX_STOP_WORD_LENGTH and count > _MIN_STOP_WORD_POST_SHARE * len(posts)
    )


def collect_phrases(
    posts: Sequence[list[Token]],
    authors: Sequence[str],
    word_lists: WordLists,
    stop_words: frozenset[str],
) -> dict[str, Phrase]:
    """Return the most frequent phrases that `MIN_AUTHORS` authors use, by key."""
    counts = Counter(key for post in posts for key, _, _ in _generate_ngrams(post, stop_words))
    phrases = {
        key: Phrase(key)
        for key, count in counts.most_common(MAX_PHRASES)
        if count >= MIN_AUTHORS and len(key) <= MAX_KEY_LENGTH
    }
    del counts
    for post_index, (tokens, author) in enumerate(zip(posts, authors, strict=True)):
        is_headline = _is_headline(tokens)
        for key, start, end in _generate_ngrams(tokens, stop_words):
            if not (phrase := phrases.get(key)):
                continue
            previous = tokens[start - 1]
            phrase.post_indexes.append(post_index)
            phrase.previous_words[previous.key] += 1
            phrase.next_words[tokens[end].key] += 1
            is_determiner = previous.key in word_lists.determiners
            phrase.governing_words[tokens[start - 1 - is_determiner].key] += 1
            if is_public_role(previous.key, word_lists):
                phrase.titling_authors.add(author)
            phrase.hashtag_count += tokens[start].is_hashtag
            is_inline = not tokens[start].is_hashtag or (previous.key and not previous.is_hashtag)
            if is_inline and not is_headline and previous.surface not in _SENTENCE_ENDS:
                separator = "" if HAN_CHARACTER.match(key) else " "
                phrase.surfaces[separator.join(token.surface for token in tokens[start:end])] += 1
    return {
        key: phrase
        for key, phrase in phrases.items()
        if phrase.surfaces and len({authors[i] for i in phrase.post_indexes}) >= MIN_AUTHORS
    }


def _generate_ngrams(
    tokens: list[Token], stop_words: frozenset[str]
) -> Iterator[tuple[str, int, int]]:
    """Yield (key, start, end) of each n-gram that neither starts nor ends with a stop word."""
    for start, (_, key, is_hashtag) in enumerate(tokens):
        if not key or key in stop_words or key.isdigit():
            continue
        yield key, start, start + 1
        if is_hashtag:
            continue
        for end in range(start + 1, start + MAX_PHRASE_TOKENS):
            token = tokens[end]
            if not token.key or token.is_hashtag:
                break
            key += token.key
            if token.key not in stop_words:
                yield key, start, end + 1
            elif end > start + 1:
                break


def _is_headline(tokens: list[Token]) -> bool:
    """Return whether a post is in title case or upper case, so that its capitals mean nothing."""
    initials = [token.surface[0] for token in tokens if token.key and not token.is_hashtag]
    return sum(map(str.isupper, initials)) > max(3, _MIN_HEADLINE_CAPITAL_SHARE * len(initials))
