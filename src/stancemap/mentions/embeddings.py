"""Static word embeddings in the Model2Vec format, and similarity search over texts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import Tokenizer

from stancemap.errors import ModelError

Vectors = NDArray[np.float32]

MIN_WORD_SIMILARITY = 0.4
"""The cosine below which a word contributes nothing to the coverage of a term."""
FULL_WORD_SIMILARITY = 0.85
"""The cosine from which a word covers a term entirely, as its inflected forms do."""
_WORD_SEPARATOR = r"[^\pL\pM\pN]+"


class WordEmbedder:
    """Maps a word to the sum of its tokens' vectors. Frequent words have short vectors."""

    def __init__(self, model_directory: Path) -> None:
        """Raises `ModelError` if `model_directory` has no Model2Vec table of token vectors."""
        weights_path = model_directory / "model.safetensors"
        tensors = load_file(weights_path) if weights_path.is_file() else {}
        if set(tensors) != {"embeddings"}:
            raise ModelError(
                f"statements.model must be a Model2Vec model whose only tensor is `embeddings`, "
                f"but {model_directory.name} has {len(tensors)} tensors."
            )
        self._token_vectors = tensors["embeddings"].astype(np.float32, copy=False)
        tokenizer_json = (model_directory / "tokenizer.json").read_bytes()
        self.tokenizer_digest = hashlib.blake2b(tokenizer_json).digest()
        self._tokenizer = Tokenizer.from_buffer(tokenizer_json)
        self._tokenizer.no_padding()

    def embed_words(self, words: Sequence[str]) -> Vectors:
        """Return an array of shape (words, dimensions)."""
        return self.embed_tokens(self.count_tokens(words))

    def embed_tokens(self, token_counts: sparse.csr_array) -> Vectors:
        """Return the vector of each row of `count_tokens`."""
        return np.asarray(token_counts @ self._token_vectors, np.float32)

    def count_tokens(self, words: Sequence[str]) -> sparse.csr_array:
        """Return a matrix of shape (words, tokens of the vocabulary)."""
        encodings = self._tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
        token_ids = [encoding.ids for encoding in encodings]
        offsets = np.cumsum([0, *map(len, token_ids)])
        indices = np.fromiter(chain.from_iterable(token_ids), np.int64)
        return sparse.csr_array(
            (np.ones(len(indices), np.float32), indices, offsets),
            shape=(len(words), len(self._token_vectors)),
        )


@dataclass(frozen=True)
class Query:
    """The content words of a statement."""

    term_vectors: Vectors
    """Unit vectors, of shape (terms, dimensions)."""
    term_weights: Vectors
    """They sum to 1."""


class WordCounts(NamedTuple):
    """Tokenized texts. Their embeddings are one sparse product away."""

    words: sparse.csc_array
    """Of shape (texts, distinct words)."""
    tokens: sparse.csr_array
    """Of shape (distinct words, tokens of the vocabulary)."""


def tokenize_texts(texts: pa.Array, embedder: WordEmbedder) -> WordCounts:
    """Split `texts` into lower-case words, and tokenize each distinct word once."""
    word_lists = pc.split_pattern_regex(pc.utf8_lower(texts), _WORD_SEPARATOR)
    words = pc.dictionary_encode(pc.list_flatten(word_lists))
    rows = pc.list_parent_indices(word_lists).to_numpy().astype(np.int32)
    word_counts = sparse.csc_array(
        (np.ones(len(rows), np.float32), (rows, words.indices.to_numpy())),
        shape=(len(texts), len(words.dictionary)),
    )
    return WordCounts(word_counts, embedder.count_tokens(words.dictionary.to_pylist()))


class TextIndex:
    """A sparse matrix of texts by words, with one embedding per distinct word."""

    def __init__(self, counts: WordCounts, embedder: WordEmbedder) -> None:
        self._counts = counts.words
        self._word_vectors = embedder.embed_tokens(counts.tokens)
        self._unit_word_vectors = normalize_rows(self._word_vectors)

    def compute_coverage(self, query: Query) -> Vectors:
        """Return per text the weighted mean, over terms, of the best match among its words."""
        cosines = query.term_vectors @ self._unit_word_vectors.T  # (terms, words)
        matches = (cosines - MIN_WORD_SIMILARITY) / (FULL_WORD_SIMILARITY - MIN_WORD_SIMILARITY)
        coverage = np.zeros(self._counts.shape[0], np.float32)
        for weight, term_matches in zip(query.term_weights, matches.clip(max=1), strict=True):
            word_indices = np.flatnonzero(term_matches > 0)
            columns = self._counts[:, word_indices]
            best_matches = np.zeros_like(coverage)
            values = np.repeat(term_matches[word_indices], np.diff(columns.indptr))
            np.maximum.at(best_matches, columns.indices, values)
            coverage += weight * best_matches
        return coverage

    def embed_texts(self) -> Vectors:
        """Return the unit vector of each text: the direction of the sum of its words' vectors."""
        return normalize_rows(self._counts.tocsr() @ self._word_vectors)


def normalize_rows(vectors: Vectors) -> Vectors:
    """Scale each row to unit length. A zero row stays zero."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)
