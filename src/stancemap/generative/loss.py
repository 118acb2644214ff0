"""Cross-entropy of a batch, with a full or an importance-sampled softmax."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import functional

from stancemap.generative.packing import IGNORE_INDEX, Batch
from stancemap.scoring.backends.devices import supports_bfloat16

PROPOSAL_POSITION_COUNT = 16


class SampledSoftmaxHead(torch.nn.Module):
    """An output layer that computes the logits of the labels and of a sample of other tokens.

    The output layer is half of a small model's compute. Each token is included with a probability
    that increases with its predicted probability, and is weighted by the inverse, so the estimate
    of the softmax denominator is unbiased.
    """

    def __init__(self, head: Any, labels: torch.Tensor, sample_size: int) -> None:
        super().__init__()
        self.weight, self.bias = head.weight, head.bias
        self._labels, self._sample_size = labels, sample_size

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            rows = hidden.flatten(0, -2)
            sampled_states = rows[torch.randint(len(rows), (PROPOSAL_POSITION_COUNT,))]
            logits = (self.weight @ sampled_states.T).T.float()  # [positions, vocabulary]
            proposal = logits.softmax(-1).mean(0).sqrt()
            inclusion_probability = (
                self._sample_size * (proposal / proposal.sum() + 0.1 / len(proposal))
            ).clamp(max=1)
            inclusion_probability[self._labels[self._labels != IGNORE_INDEX]] = 1
            self.token_ids = (
                (torch.rand_like(inclusion_probability) < inclusion_probability).nonzero().flatten()
            )
            self.correction = -inclusion_probability[self.token_ids].log()
        bias = None if self.bias is None else self.bias[self.token_ids]
        return functional.linear(hidden, self.weight.index_select(0, self.token_ids), bias)


def compute_summed_loss(
    model: Any, batch: Batch, blocks: slice, softmax_tokens: int = 0
) -> torch.Tensor:
    """Return the cross-entropy of `batch[blocks]`, summed over tokens."""
    tokens, positions, labels = (
        torch.from_numpy(array[blocks]).to(model.device)
        for array in (batch.tokens, batch.positions, batch.labels)
    )
    inputs = {"input_ids": tokens, "use_cache": False}
    if "position_ids" in inspect.signature(model.forward).parameters:
        inputs["position_ids"] = positions
    labels = labels.flatten()
    with _use_sampled_head(model, labels, softmax_tokens) as head:
        with torch.autocast(model.device.type, torch.bfloat16, enabled=uses_bfloat16(model.device)):
            logits = model(**inputs).logits.flatten(0, 1).float()
        if head is not None:
            logits = logits + head.correction
            labels = torch.where(
                labels == IGNORE_INDEX, IGNORE_INDEX, torch.searchsorted(head.token_ids, labels)
            )
    return functional.cross_entropy(logits, labels, ignore_index=IGNORE_INDEX, reduction="sum")


def uses_bfloat16(device: torch.device) -> bool:
    """Return whether language models compute in bfloat16. The CPU always uses float32."""
    return device.type != "cpu" and supports_bfloat16(device)


@contextmanager
def _use_sampled_head(
    model: Any, labels: torch.Tensor, sample_size: int
) -> Iterator[SampledSoftmaxHead | None]:
    """Temporarily replace the output layer, which preserves any logit scaling or capping."""
    full_head = model.get_output_embeddings()
    if (
        not isinstance(full_head, torch.nn.Linear)
        or not 0 < 2 * sample_size < full_head.out_features
    ):
        yield None
        return
    head = SampledSoftmaxHead(full_head, labels, sample_size)
    name = next(name for name, module in model.named_modules() if module is full_head)
    model.set_submodule(name, head)
    try:
        yield head
    finally:
        model.set_submodule(name, full_head)
