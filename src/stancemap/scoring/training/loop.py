"""The training loop shared by the bundled scorers and `train-scorer`."""

import re
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from torch.nn import functional

from stancemap.errors import ModelError
from stancemap.progress import show_progress
from stancemap.scoring.adapter import DOWN_SUFFIX, UP_SUFFIX, Tensors
from stancemap.scoring.backends.torch_model import compute_batch_logits
from stancemap.scoring.training.int8 import quantize_frozen_layers

TEMPLATE = "I support {}"
BATCHES_PER_BUCKET = 16
WARMUP_FRACTION = 0.06
POOLER = "pooler"
HEAD_MODULES = (POOLER, "classifier")
POOLER_RATE_FACTOR = 0.05
"""The pooler is a full matrix, which the learning rate of a low-rank update destabilizes."""


@dataclass(frozen=True)
class Hyperparameters:
    """The settings of one training run."""

    epochs: int = 1
    batch_size: int = 16
    learning_rate: float = 6e-4
    lora_rank: int = 8
    frozen_fraction: float = 1 / 3
    """The fraction of the layers, from the bottom, that get no LoRA update."""
    seed: int = 0


def train_classifier(
    model: Any, encodings: list[Encoding], labels: NDArray[np.floating], parameters: Hyperparameters
) -> Tensors:
    """Train `model` in place, and return the adapter tensors that reproduce it.

    Args:
        model: a sequence classifier with one output per column of `labels`.
        encodings: the encoded examples.
        labels: probabilities of favor, against and none, then of each emotion; see `compute_loss`.
        parameters: the schedule and the adapter's rank.
    """
    torch.manual_seed(parameters.seed)
    trainable = _select_parameters(model, parameters)
    quantize_frozen_layers(model)
    generator = np.random.default_rng(parameters.seed)
    lengths = np.array([len(encoding) for encoding in encodings])
    batches = [
        batch
        for _ in range(parameters.epochs)
        for batch in _draw_batches(lengths, parameters.batch_size, generator)
    ]
    rate = parameters.learning_rate
    groups: list[dict[str, Any]] = [
        {"params": [tensor for name, tensor in trainable.items() if POOLER not in name]},
        {
            "params": [tensor for name, tensor in trainable.items() if POOLER in name],
            "lr": rate * POOLER_RATE_FACTOR,
        },
    ]
    optimizer = torch.optim.AdamW(groups, rate, fused=True)
    warmup_steps = WARMUP_FRACTION * len(batches)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup_steps, 1 - step / len(batches))
    )
    label_tensor = torch.tensor(labels, dtype=torch.float32)
    model.train()
    with show_progress("Training", len(batches)) as advance:
        for rows in batches:
            logits = compute_batch_logits(model, [encodings[row] for row in rows])
            compute_loss(logits, label_tensor[rows].to(logits.device)).backward()
            torch.nn.utils.clip_grad_norm_(trainable.values(), 1.0)
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()
            advance(1)
    return _export_tensors(model)


def compute_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Return the mean cross-entropy against soft labels, in which NaN means unobserved.

    A row from a source without a `none` class has NaN in that column. It is scored on favor
    against against only, so that it does not distort the prior of `none`.
    """
    is_observed, labels = ~labels.isnan(), labels.nan_to_num()  # (batch, outputs)
    stance_logits = logits[:, :3].masked_fill(~is_observed[:, :3], -1e4)
    stance_loss = -(labels[:, :3] * stance_logits.log_softmax(dim=1)).sum()
    emotion_losses = functional.binary_cross_entropy_with_logits(
        logits[:, 3:], labels[:, 3:], reduction="none"
    )
    return (stance_loss + (emotion_losses * is_observed[:, 3:]).sum() / 3) / len(logits)


def _select_parameters(model: Any, parameters: Hyperparameters) -> dict[str, torch.Tensor]:
    """Add LoRA modules, freeze all but them and the head, and return the trainable parameters."""
    from peft import LoraConfig, inject_adapter_in_model

    first_layer = round(model.config.num_hidden_layers * parameters.frozen_fraction)
    adapted_modules = []
    for name, module in model.named_modules():
        layer = re.search(r"\.layer\.(\d+)\.", name)
        if isinstance(module, torch.nn.Dropout):  # it does not pay off in so few epochs
            module.p = 0
        elif isinstance(module, torch.nn.Linear) and layer and int(layer[1]) >= first_layer:
            adapted_modules.append(name)
    if not adapted_modules:
        raise ModelError(
            f"Cannot tune a model of type {model.config.model_type}. Choose a DeBERTa, RoBERTa or "
            "BERT encoder as the base."
        )
    rank = parameters.lora_rank  # with lora_alpha equal to the rank, the update is exactly B @ A
    lora_config = LoraConfig(r=rank, lora_alpha=rank, target_modules=adapted_modules)
    inject_adapter_in_model(lora_config, model)
    for name, parameter in model.named_parameters():
        if any(module in name for module in HEAD_MODULES):
            parameter.requires_grad_(True)
    return {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}


def _draw_batches(
    lengths: NDArray[np.int64], batch_size: int, generator: np.random.Generator
) -> list[list[int]]:
    """Shuffle one epoch into batches of similar length, which need little padding."""
    shuffled_rows = generator.permutation(len(lengths)).tolist()
    batches = [
        list(batch)
        for bucket in batched(shuffled_rows, batch_size * BATCHES_PER_BUCKET, strict=False)
        for batch in batched(sorted(bucket, key=lengths.__getitem__), batch_size, strict=False)
    ]
    return [batches[index] for index in generator.permutation(len(batches))]


def _export_tensors(model: Any) -> Tensors:
    tensors = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            for suffix in (DOWN_SUFFIX, UP_SUFFIX):
                name = name.replace(f"{suffix}.default.weight", f".weight{suffix}")
            tensors[name] = parameter.detach().cpu().numpy()
    return tensors
