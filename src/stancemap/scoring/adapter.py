"""The on-disk format of a trained scorer: low-rank updates and a head for a base model."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from stancemap.errors import ModelError
from stancemap.scoring.protocol import LABELS, ScorerError

Tensors = dict[str, NDArray[np.floating]]

CONFIG_FILE = "scorer.json"
WEIGHTS_FILE = "adapter.safetensors"
TRAINING_IDS_FILE = "training-examples.txt"
DOWN_SUFFIX, UP_SUFFIX = ".lora_A", ".lora_B"


@dataclass(frozen=True)
class AdapterConfig:
    """The content of `scorer.json`."""

    base_model: str
    """`name@revision` on the hub, or a directory."""
    template: str
    """The second segment of the input; `{}` is the target."""
    emotions: tuple[str, ...]
    """The head's outputs after the three stance logits."""
    languages: tuple[str, ...] | None
    """ISO 639-1 codes of the languages that it reads; None if they are unknown."""
    error: ScorerError | None = None

    @property
    def output_count(self) -> int:
        """The number of the head's outputs."""
        return len(LABELS) + len(self.emotions)


def is_adapter(directory: Path) -> bool:
    """Return whether `directory` holds a scorer in this format."""
    return (directory / CONFIG_FILE).is_file()


def read_adapter_config(directory: Path) -> AdapterConfig:
    """Read `scorer.json`, and raise `ModelError` if it is invalid."""
    try:
        return msgspec.json.decode((directory / CONFIG_FILE).read_bytes(), type=AdapterConfig)
    except msgspec.DecodeError as error:
        raise ModelError(f"{directory / CONFIG_FILE} is invalid: {error}.") from None


def read_adapter_tensors(directory: Path) -> Tensors:
    """Read the adapter's tensors, and raise `ModelError` if the file is missing or damaged."""
    try:
        return dict(load_file(directory / WEIGHTS_FILE))
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Cannot read {directory / WEIGHTS_FILE}: {error}.") from None


def write_adapter(directory: Path, config: AdapterConfig, tensors: Tensors) -> None:
    """Write an adapter into `directory`, with its tensors in float16."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / CONFIG_FILE).write_text(json.dumps(asdict(config), indent=1) + "\n", "utf-8")
    halves = {name: np.ascontiguousarray(tensor, np.float16) for name, tensor in tensors.items()}
    (directory / WEIGHTS_FILE).write_bytes(save(halves))


def apply_adapter(
    name: str, weight: NDArray[np.floating], adapter: Mapping[str, NDArray[np.floating]]
) -> NDArray[np.float32]:
    """Return the base tensor `name` as the adapter replaces or updates it, in float32."""
    merged = adapter.get(name, weight).astype(np.float32)
    if name + DOWN_SUFFIX in adapter:
        up, down = (adapter[name + end].astype(np.float32) for end in (UP_SUFFIX, DOWN_SUFFIX))
        merged += up @ down
    return merged


def stack_adapters(first: Tensors, second: Tensors) -> Tensors:
    """Combine an adapter with one trained on top of it. Their ranks add up."""
    stacked = first | second
    for name in first.keys() & second.keys():
        if name.endswith((DOWN_SUFFIX, UP_SUFFIX)):
            rank_axis = int(name.endswith(UP_SUFFIX))
            stacked[name] = np.concatenate([first[name], second[name]], axis=rank_axis)
    return stacked
