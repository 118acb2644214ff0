"""How strongly a phrase predicts the other words of its posts."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stancemap.targets.discovery.phrases import Phrase

# The weight of a phrase's own context distribution in its mixture with the corpus's.
_CONTEXT_WEIGHT = 0.3


def compute_topicality(
    phrases: Sequence[Phrase], vocabulary: Sequence[Phrase], authors: Sequence[str]
) -> NDArray[np.float64]:
    """Return each phrase's log-likelihood gain per context word, cross-validated over authors.

    The gain is near or below 0 for a word such as "really", and 0.1 to 0.5 for a topic.
    """
    posts_by_phrase = _build_incidence_matrix(phrases, len(authors))  # (phrases, posts)
    words_by_post = _build_incidence_matrix(vocabulary, len(authors)).T  # (posts, words)
    word_counts = words_by_post.sum(axis=0)
    background = word_counts / word_counts.sum()
    is_context_word = np.array(
        [[word.key not in phrase.key for word in vocabulary] for phrase in phrases]
    )
    folds = np.array([zlib.crc32(author.encode()) % 2 for author in authors])
    first, second = (
        (posts_by_phrase.multiply(folds == fold) @ words_by_post).toarray() * is_context_word
        for fold in (0, 1)
    )
    gain = np.zeros(len(phrases))
    for train, test in ((first, second), (second, first)):
        lift = train / (train.sum(axis=1, keepdims=True) + 1) / background
        gain += (test * np.log(1 - _CONTEXT_WEIGHT + _CONTEXT_WEIGHT * lift)).sum(axis=1)
    return np.asarray(gain / ((first + second).sum(axis=1) + 1))


def _build_incidence_matrix(phrases: Sequence[Phrase], post_count: int) -> sparse.csr_array:
    columns = [np.unique(phrase.post_indexes) for phrase in phrases]
    indices = np.concatenate(columns)
    offsets = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array((np.ones(len(indices)), indices, offsets), (len(phrases), post_count))
