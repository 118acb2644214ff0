"""LoRA adapters through PEFT, and their layout in a study's model files.

A file holds two tensors per layer, the transposes of PEFT's `lora_A` and `lora_B`, with a scaling
of 1. The ONNX decoder takes them in that layout as graph inputs.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

Tensors = dict[str, torch.Tensor]
LORA_DOWN_SUFFIX, LORA_UP_SUFFIX = ".lora_down", ".lora_up"
"""Key suffixes of a layer's adapter tensors: [inputs, rank] and [rank, outputs]."""
ADAPTER_NAME = "default"


def has_adapters(tensors: Mapping[str, torch.Tensor]) -> bool:
    """Return whether `tensors` are LoRA adapters rather than weights of the model itself."""
    return any(name.endswith(LORA_DOWN_SUFFIX) for name in tensors)


def add_adapters(model: Any, layers: torch.nn.Module, rank: int, seed: int) -> Tensors:
    """Add a trainable adapter to each linear module in `layers`, a part of `model`.

    Returns views of the adapters' parameters, in the stored layout.
    """
    members = set(layers.modules())
    module_names = [
        name
        for name, module in model.named_modules()
        if module in members and type(module) in (torch.nn.Linear, Conv1D)
    ]
    _, views = _inject_adapters(model, module_names, rank)
    # The presets' learning rates assume a variance of 1 / inputs, three times PEFT's default.
    generator = torch.Generator().manual_seed(seed)
    for name in module_names:
        down = views[name + LORA_DOWN_SUFFIX]
        down.copy_(torch.randn(down.shape, generator=generator) / len(down) ** 0.5)
    return views


def merge_adapters(model: Any, tensors: Mapping[str, torch.Tensor]) -> None:
    """Merge the stored adapter `tensors` into the weights of `model`, in place."""
    module_names = [
        name.removesuffix(LORA_DOWN_SUFFIX) for name in tensors if name.endswith(LORA_DOWN_SUFFIX)
    ]
    rank = tensors[module_names[0] + LORA_DOWN_SUFFIX].shape[1]
    peft_model, views = _inject_adapters(model, module_names, rank)
    for name, view in views.items():
        view.copy_(tensors[name])
    peft_model.merge_and_unload()


def _inject_adapters(model: Any, module_names: Sequence[str], rank: int) -> tuple[Any, Tensors]:
    from peft import LoraConfig, LoraModel  # slow to import, and unused without adapters

    config = LoraConfig(
        r=rank,
        lora_alpha=rank,
        target_modules=list(module_names),
        fan_in_fan_out=isinstance(model.get_submodule(module_names[0]), Conv1D),
    )
    peft_model = LoraModel(model, config, ADAPTER_NAME)
    views = {}
    for name in module_names:
        module = model.get_submodule(name)
        views[name + LORA_DOWN_SUFFIX] = module.lora_A[ADAPTER_NAME].weight.detach().T
        views[name + LORA_UP_SUFFIX] = module.lora_B[ADAPTER_NAME].weight.detach().T
    return peft_model, views
