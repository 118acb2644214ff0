"""Per-community offsets to the LoRA adapters of a shared model.

An offset is added to an adapter's down projection, and is stored beside it as `TENSOR@COMMUNITY`.
A training batch mixes communities, so each text trains the shared adapters and the offsets of its
own community in one pass.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from stancemap.generative.adapters import ADAPTER_NAME, LORA_DOWN_SUFFIX, Tensors
from stancemap.generative.packing import Ints

KEY_SEPARATOR = "@"
OFFSET_RATE_FACTOR = 0.5
"""The learning rate of the offsets, relative to that of the adapters."""


class CommunityOffsets:
    """Trainable offsets, which forward hooks apply to the tokens of their community.

    Only the adapters with the widest input, which read the feed-forward neurons, have offsets.
    Offsets to every adapter raise the held-out loss. A model without adapters has none.
    """

    def __init__(self, model: Any, adapters: Tensors, communities: Sequence[int]) -> None:
        widths = {name: len(t) for name, t in adapters.items() if name.endswith(LORA_DOWN_SUFFIX)}
        names = [name for name in widths if communities and widths[name] == max(widths.values())]
        self.parameters = {
            _format_key(name, community): adapters[name].new_zeros(
                adapters[name].shape, requires_grad=True
            )
            for community in communities
            for name in names
        }
        self._communities, self._device = communities, model.device
        self._token_indices: dict[int, torch.Tensor] = {}
        for name in names:
            module_name = f"{name.removesuffix(LORA_DOWN_SUFFIX)}.lora_A.{ADAPTER_NAME}"
            model.get_submodule(module_name).register_forward_hook(partial(self._add_offsets, name))

    def set_communities(self, token_communities: Ints) -> None:
        """Set the community of each token of the next forward pass."""
        self._token_indices = {
            community: torch.from_numpy(indices).to(self._device)
            for community in self._communities
            if len(indices := np.flatnonzero(token_communities == community))
        }

    def _add_offsets(
        self, name: str, _: object, inputs: tuple[torch.Tensor], output: torch.Tensor
    ) -> torch.Tensor:
        if not self._token_indices:
            return output
        # One gather for all communities, because the gradient of each gather is a dense tensor.
        order = torch.cat(list(self._token_indices.values()))
        parts = inputs[0].flatten(0, -2)[order].split([*map(len, self._token_indices.values())])
        updates = [
            part @ self.parameters[_format_key(name, community)]
            for community, part in zip(self._token_indices, parts, strict=True)
        ]
        return output.flatten(0, -2).index_add(0, order, torch.cat(updates)).view_as(output)


def apply_offsets(tensors: Mapping[str, torch.Tensor], community: int | None) -> Tensors:
    """Return the tensors of a model file plus the offsets of `community`, if it has any."""
    return {
        name: tensor + tensors[key] if (key := _format_key(name, community)) in tensors else tensor
        for name, tensor in tensors.items()
        if KEY_SEPARATOR not in name
    }


def _format_key(tensor_name: str, community: int | None) -> str:
    return f"{tensor_name}{KEY_SEPARATOR}{community}"
