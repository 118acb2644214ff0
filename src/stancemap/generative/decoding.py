"""The decoder protocol and top-k token sampling, shared by the local decoders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class SamplingParameters:
    """Top-k sampling parameters, and the token ids that terminate a response."""

    top_k: int
    temperature: float
    stop_token_ids: tuple[int, ...]


class Decoder(Protocol):
    def __call__(
        self, prompts: Sequence[list[int]], uniform_samples: NDArray[np.float64]
    ) -> list[list[int]]:
        """Return the continuation of each prompt, including its stop token.

        `uniform_samples` is [prompts, max new tokens], in [0, 1). It is the only source of
        randomness, so a response is independent of its batch, shard and decoder.
        """


def sample_tokens(
    logits: NDArray[np.float32],
    tokens: NDArray[np.int64],
    uniform_samples: NDArray[np.float64],
    parameters: SamplingParameters,
) -> NDArray[np.int64]:
    """Sample one token per row by inverse CDF. `logits` must be in descending order."""
    cumulative_weights = np.exp(
        (logits.astype(np.float64) - logits[:, :1]) / parameters.temperature
    ).cumsum(axis=1)
    rank = (cumulative_weights < uniform_samples[:, None] * cumulative_weights[:, -1:]).sum(axis=1)
    return np.asarray(tokens[np.arange(len(tokens)), rank])


def find_stop_tokens(tokenizer: Any) -> tuple[int, ...]:
    """Return the ids of the BOS and EOS tokens and of every token that contains a newline."""
    pieces = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    newline_token_ids = {token for token, piece in enumerate(pieces) if "\n" in piece}
    return tuple(
        sorted(newline_token_ids | {tokenizer.eos_token_id, tokenizer.bos_token_id} - {None})
    )
