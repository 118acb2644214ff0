"""Tokenization of posts, and packing into fixed-length blocks without padding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stancemap.errors import ModelError

Ints = NDArray[np.int64]
IGNORE_INDEX = -100


def encode_texts(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """Tokenize each text as one line after the start token. Special tokens are not parsed."""
    if tokenizer.eos_token_id is None:
        raise ModelError(
            "The tokenizer of train.model has no end-of-text token, which delimits posts. "
            "Set train.model to a causal model such as openai-community/gpt2."
        )
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    lines = [" ".join(text.split()) for text in texts]
    encoded = tokenizer(
        lines, add_special_tokens=False, split_special_tokens=True, return_attention_mask=False
    )
    return [[start, *ids] for ids in encoded["input_ids"]]


@dataclass(frozen=True)
class Batch:
    """Packed posts. Each array is [blocks, block_size]."""

    tokens: Ints
    positions: Ints
    """Position ids. They reset at each post, which also restricts attention to that post."""
    labels: Ints
    communities: Ints


class TokenizedCorpus:
    """Tokenized posts, concatenated in `tokens` and delimited by `offsets`."""

    def __init__(
        self, tokenizer: Any, text_batches: Iterable[Sequence[str]], communities: Ints | None = None
    ) -> None:
        """`communities` has the community of each post, which only a shared model uses."""
        tokens, lengths = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
        for texts in text_batches:
            posts = encode_texts(tokenizer, texts)
            tokens.append(np.fromiter(chain.from_iterable(posts), np.int32))
            lengths.append(np.fromiter(map(len, posts), np.int64))
        self.tokens = np.concatenate(tokens)
        self.offsets = np.concatenate(lengths).cumsum()
        self.communities = np.zeros_like(self.offsets[1:]) if communities is None else communities
        self.end_token: int = tokenizer.eos_token_id


class Epoch:
    """One shuffled pass over a corpus, split into blocks of `block_size` tokens.

    A post that is truncated at a block boundary restarts in the next block, so every token is
    trained with its full prefix. With `without_overlap`, it continues and each token occurs once.
    """

    def __init__(
        self,
        corpus: TokenizedCorpus,
        block_size: int,
        seed: Sequence[int],
        without_overlap: bool = False,
    ) -> None:
        self._corpus, self._block_size = corpus, block_size
        self._order = np.random.default_rng(seed).permutation(len(corpus.offsets) - 1)
        self._offsets = np.append(0, np.diff(corpus.offsets)[self._order].cumsum())
        starts, start = [], 0
        while start < self._offsets[-1]:
            starts.append(start)
            post_start = self._offsets[self._offsets.searchsorted(start + block_size, "right") - 1]
            start = (
                int(post_start)
                if post_start > start and not without_overlap
                else start + block_size
            )
        self.starts = np.array(starts, dtype=np.int64)

    def get_batch(self, blocks: slice) -> Batch:
        """Return the slice `blocks`. Only the epoch's last block contains padding."""
        starts = self.starts[blocks, None]
        indices = starts + np.arange(self._block_size)
        is_padding = indices >= self._offsets[-1]
        clipped_indices = np.minimum(indices, self._offsets[-1] - 1)
        post_indices = self._offsets.searchsorted(clipped_indices, "right") - 1
        source_indices = (
            self._corpus.offsets[self._order[post_indices]]
            + clipped_indices
            - self._offsets[post_indices]
        )
        is_last_token = clipped_indices + 1 == self._offsets[post_indices + 1]
        labels = np.where(
            is_last_token,
            self._corpus.end_token,
            self._corpus.tokens.take(source_indices + 1, mode="clip"),
        )
        return Batch(
            self._corpus.tokens[source_indices].astype(np.int64),
            indices - np.maximum(self._offsets[post_indices], starts),
            np.where(is_padding, IGNORE_INDEX, labels).astype(np.int64),
            self._corpus.communities[self._order[post_indices]],
        )
