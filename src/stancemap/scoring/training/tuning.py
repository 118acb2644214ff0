"""Tuning a scorer on a user's labels."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from stancemap.config.score import Score
from stancemap.scoring import registry
from stancemap.scoring.adapter import (
    AdapterConfig,
    Tensors,
    read_adapter_tensors,
    stack_adapters,
)
from stancemap.scoring.backends.devices import select_device
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.tokenization import PairTokenizer, fill_template
from stancemap.scoring.backends.torch_model import compute_logits, load_classifier
from stancemap.scoring.protocol import LABELS
from stancemap.scoring.training.initialization import load_with_new_head
from stancemap.scoring.training.loop import TEMPLATE, Hyperparameters, train_classifier

MAX_EPOCHS = 3
MIN_TRAINING_ROWS = 3000
"""Epochs are added, up to `MAX_EPOCHS`, until this many rows have been seen."""


def tune_adapter(
    base: Score, examples: pd.DataFrame, device: str, seed: int
) -> tuple[AdapterConfig, Tensors]:
    """Train on rows of `text`, `target` and `label`, starting from the model `base.model`.

    The base is an adapter, which the result includes, or an encoder, which gets a new head.
    """
    base_tensors: Tensors = {}
    if config := registry.get_adapter_config(base):
        directory = fetch_model(config.base_model)
        base_tensors = read_adapter_tensors(Path(base.model))
        model = load_classifier(directory, base_tensors, num_labels=config.output_count)
    else:
        directory, is_local = fetch_model(base.model), Path(base.model).is_dir()
        pinned_name = f"{base.model.partition('@')[0]}@{directory.name}"
        config = AdapterConfig(base.model if is_local else pinned_name, TEMPLATE, (), None)
        model = load_with_new_head(directory, config.output_count)
    model.to(select_device(device))
    encodings = PairTokenizer(directory, base.max_tokens).encode(
        examples["text"].tolist(), fill_template(config.template, examples["target"].tolist())
    )
    labels = (examples["label"].to_numpy(str)[:, None] == np.array(LABELS)).astype(float)
    if config.emotions:  # the base's own predictions keep the emotion outputs from drifting
        labels = np.hstack([labels, expit(compute_logits(model, encodings)[:, len(LABELS) :])])
    parameters = Hyperparameters(
        epochs=min(MAX_EPOCHS, -(-MIN_TRAINING_ROWS // len(examples))),
        learning_rate=3e-4 if base_tensors else 6e-4,
        seed=seed,
    )
    tensors = train_classifier(model, encodings, labels, parameters)
    return config, stack_adapters(base_tensors, tensors)
