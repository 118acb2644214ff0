"""GPT-2 decoding on ONNX Runtime, with continuous batching and prefix sharing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stancemap.generative.decoding import SamplingParameters, sample_tokens
from stancemap.scoring.backends.onnx_graph import Floats

MAX_BATCH_SIZE = 192
MAX_CACHE_BYTES = 2**30


class _Branch(NamedTuple):
    """Requests with identical token sequences, which share one cache row."""

    tokens: tuple[int, ...]
    requests: list[int]


def _group_branches(texts: Iterable[tuple[int, tuple[int, ...]]]) -> list[_Branch]:
    requests = defaultdict(list)
    for request, tokens in texts:
        requests[tokens].append(request)
    return [_Branch(*pair) for pair in requests.items()]


class _ActiveBatch:
    """A key-value cache whose first `len(branches)` rows are active."""

    def __init__(self, cache: Floats, start_token: int) -> None:
        self.cache = cache
        self.branches: list[_Branch] = []
        self.tokens = np.full((cache.shape[1], cache.shape[3]), start_token, np.int64)
        self.cached_lengths = np.ones(len(self.tokens), np.int32)
        """Number of cached tokens per row."""

    def refill_rows(self, free_rows: list[int], pending_branches: list[_Branch]) -> None:
        """Assign `free_rows` and unused rows to `pending_branches`, or compact the batch."""
        for row in reversed(free_rows):
            branch = pending_branches.pop() if pending_branches else self.branches.pop()
            if row < len(self.branches):
                self.branches[row] = branch
                self._load_row(row)
        while pending_branches and len(self.branches) < len(self.tokens):
            self.branches.append(pending_branches.pop())
            self._load_row(len(self.branches) - 1)

    def _load_row(self, row: int) -> None:
        """Initialize `row` from the longest prefix of its branch that any row has cached."""
        tokens = self.branches[row].tokens
        prefix_lengths = (
            (self.tokens[:, : len(tokens) - 1] == tokens[:-1]).cumprod(axis=1).sum(axis=1)
        )
        reusable_lengths = np.minimum(prefix_lengths, self.cached_lengths)
        source, count = reusable_lengths.argmax(), reusable_lengths.max()
        for part in self.cache:  # per tensor, to avoid NumPy's temporary copy for overlap
            part[row, :, :count] = part[source, :, :count]
        self.tokens[row, : len(tokens)], self.cached_lengths[row] = tokens, count


@dataclass(frozen=True)
class OnnxDecoder:
    """A `Decoder` that reassigns a cache row as soon as its response terminates."""

    session: Any
    start_cache: Floats
    """Keys and values of the start token, which is the first token of every prompt."""
    adapters: Mapping[str, Floats]
    parameters: SamplingParameters

    def __call__(
        self, prompts: Sequence[list[int]], uniform_samples: NDArray[np.float64]
    ) -> list[list[int]]:
        max_new_tokens = uniform_samples.shape[1]
        rows = _ActiveBatch(
            self.allocate_cache(len(prompts), max(map(len, prompts)) + max_new_tokens),
            prompts[0][0],
        )
        responses: list[list[int]] = [[] for _ in prompts]
        pending_branches = _group_branches(enumerate(map(tuple, prompts)))[::-1]
        rows.refill_rows([], pending_branches)

        while active_branches := rows.branches:
            # 1. Run one step on each row's next prompt or response token.
            positions = rows.cached_lengths[: len(active_branches)]
            output_rows = np.flatnonzero(
                positions + 1 == [len(branch.tokens) for branch in active_branches]
            )
            input_tokens = rows.tokens[np.arange(len(active_branches)), positions]
            logits, top_token_ids = self.decode_step(
                rows.cache, input_tokens, positions, output_rows
            )
            positions += 1

            # 2. Sample a token for each request whose row has no uncached tokens.
            requests = [request for row in output_rows for request in active_branches[row].requests]
            output_indices = np.repeat(
                np.arange(len(output_rows)),
                [len(active_branches[row].requests) for row in output_rows],
            )
            step_samples = np.array(
                [uniform_samples[request, len(responses[request])] for request in requests]
            )
            next_tokens = sample_tokens(
                logits[output_indices], top_token_ids[output_indices], step_samples, self.parameters
            )
            for request, token in zip(requests, next_tokens.tolist(), strict=True):
                responses[request].append(token)

            # 3. Split each branch by sampled token. One child branch keeps the row.
            free_rows = []
            for row in output_rows.tolist():
                child_branches = _group_branches(
                    (request, (*active_branches[row].tokens, responses[request][-1]))
                    for request in active_branches[row].requests
                    if responses[request][-1] not in self._stop_token_ids
                    and len(responses[request]) < max_new_tokens
                )
                if child_branches:
                    active_branches[row] = child_branches.pop()
                    rows.tokens[row, positions[row]] = active_branches[row].tokens[-1]
                    pending_branches += child_branches
                else:
                    free_rows.append(row)
            rows.refill_rows(free_rows, pending_branches)
        return responses

    @cached_property
    def _stop_token_ids(self) -> frozenset[int]:
        return frozenset(self.parameters.stop_token_ids)

    def allocate_cache(self, row_count: int, length: int) -> Floats:
        """Allocate [2 * layers, rows, heads, length, channels], within `MAX_CACHE_BYTES`."""
        row_count = max(
            1, min(row_count, MAX_BATCH_SIZE, MAX_CACHE_BYTES // (self.start_cache.nbytes * length))
        )
        parts, heads, channels = self.start_cache.shape
        cache = np.zeros((parts, row_count, heads, length, channels), np.float32)
        cache[:, :, :, 0] = self.start_cache[:, None]
        return cache

    def decode_step(
        self,
        cache: Floats,
        tokens: NDArray[np.int64],
        positions: NDArray[np.int32],
        output_rows: NDArray[np.int64],
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Append `tokens` to `cache`; return the top logits and token ids of `output_rows`."""
        binding = self.session.io_binding()
        # The graph requires at least one output row.
        inputs = {
            "tokens": tokens,
            "positions": positions,
            "output_rows": output_rows if len(output_rows) else [0],
        }
        arrays = {name: np.asarray(value) for name, value in (inputs | {**self.adapters}).items()}
        for name, array in arrays.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("logits")
        binding.bind_output("top")
        for index, part in enumerate(cache[:, : len(tokens)]):
            buffer_arguments = ("cpu", 0, np.float32, part.shape, part.ctypes.data)
            binding.bind_input(f"cache{index}", *buffer_arguments)
            binding.bind_output(f"new_cache{index}", *buffer_arguments)
        self.session.run_with_iobinding(binding)
        logits, top_token_ids = (
            value.numpy()[: len(output_rows)] for value in binding.get_outputs()[:2]
        )
        return logits.copy(), top_token_ids.astype(np.int64)
