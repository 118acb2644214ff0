"""Loading of language models, and storage and export of their fine-tuned tensors."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.activations import NewGELUActivation

from stancemap.config.train import Train
from stancemap.errors import ModelError, SettingsError, StudyError
from stancemap.generative.adapters import Tensors, add_adapters, has_adapters, merge_adapters
from stancemap.io.atomic import write_atomically
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.torch_model import silence_transformers

CHECKSUM_KEY = "crc32"


def load_tokenizer(name: str) -> Any:
    """Load the tokenizer of the model `name`."""
    silence_transformers()
    return AutoTokenizer.from_pretrained(fetch_model(name), trust_remote_code=False)


def load_model(name: str, weights: Mapping[str, torch.Tensor] | None = None) -> Any:
    """Load the causal model `name` on the CPU in float32, with trained `weights` applied."""
    silence_transformers()
    model: Any
    try:
        model, loading_info = AutoModelForCausalLM.from_pretrained(
            fetch_model(name),
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load train.model={name} as a causal model: {reason}") from error
    if missing_keys := loading_info["missing_keys"]:
        raise ModelError(
            f"train.model={name} has no weights for {min(missing_keys)}, so its output would be "
            "random. Choose a causal language model such as openai-community/gpt2."
        )
    if weights and has_adapters(weights):
        merge_adapters(model, weights)
    elif weights:
        for key, tensor in weights.items():
            model.get_parameter(key).data = tensor
    for module in list(model.modules()):
        for child, activation in module.named_children():
            if isinstance(activation, NewGELUActivation):  # the same function, in one kernel
                setattr(module, child, torch.nn.GELU(approximate="tanh"))
    return model.eval().requires_grad_(False)


def get_context_length(model: Any) -> int:
    """Return the maximum sequence length of `model`, in tokens."""
    return int(getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**30)


def make_trainable(model: Any, train: Train, seed: int) -> Tensors:
    """Add adapters to `model` or unfreeze its weights, as `train` specifies.

    Returns views of the trainable parameters, with the names and layout of the stored file.
    """
    stacks = [module for module in model.modules() if isinstance(module, torch.nn.ModuleList)]
    stack = max(stacks, key=lambda layers: sum(p.numel() for p in layers.parameters()))
    top_layers = stack[-max(1, round(train.layers * len(stack))) :]
    if train.lora_rank:
        return add_adapters(model, top_layers, train.lora_rank, seed)
    (model if train.layers == 1 else top_layers).requires_grad_(True)
    return {name: p.detach() for name, p in model.named_parameters() if p.requires_grad}


def save_tensors(tensors: Mapping[str, torch.Tensor], path: Path) -> None:
    """Atomically write `tensors` and their checksum to `path`."""
    cpu_tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    # write_bytes raises OSError on a full disk; save_file raises a safetensors error.
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(
            safetensors.torch.save(cpu_tensors | {CHECKSUM_KEY: _compute_checksum(cpu_tensors)})
        )


def read_tensors(path: Path) -> Tensors:
    """Read a file of `save_tensors`; raise `StudyError` if it is missing or corrupt."""
    try:
        tensors = safetensors.torch.load(path.read_bytes())
        if torch.equal(tensors.pop(CHECKSUM_KEY), _compute_checksum(tensors)):
            return tensors
    except FileNotFoundError, KeyError, safetensors.SafetensorError:
        pass
    raise StudyError(f"The model {path} is missing or corrupt. Rerun the study to rebuild it.")


def _compute_checksum(tensors: Tensors) -> torch.Tensor:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].numpy().tobytes(), zlib.crc32(name.encode(), total))
    return torch.tensor(total)


def export_model(name: str, weights_path: Path, output_directory: Path) -> None:
    """Write the fine-tuned model and tokenizer to `output_directory` in transformers' format."""
    if output_directory.exists() and (
        not output_directory.is_dir() or any(output_directory.iterdir())
    ):
        raise SettingsError(
            f"{output_directory} already exists. Export into a new or empty directory."
        )
    model = load_model(name, read_tensors(weights_path))
    with write_atomically(output_directory.resolve()) as temporary_path:
        model.save_pretrained(temporary_path)
        load_tokenizer(name).save_pretrained(temporary_path)
