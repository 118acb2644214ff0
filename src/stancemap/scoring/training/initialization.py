"""Giving a base model a stance head."""

from pathlib import Path
from typing import Any

import torch

from stancemap.scoring.backends.models import read_model_config
from stancemap.scoring.backends.torch_model import load_classifier
from stancemap.scoring.heads import ENTAILMENT


def load_with_new_head(directory: Path, output_count: int) -> Any:
    """Load a base model with `output_count` outputs: favor, against, none, then emotions.

    If the base is an entailment model, favor starts as its entailment output and against as its
    contradiction output, so that training starts from its zero-shot predictions.
    """
    labels = read_model_config(directory).get("id2label", {})
    indices = {str(label).lower(): int(index) for index, label in labels.items()}
    source_rows = [
        indices.get(ENTAILMENT),
        indices.get("contradiction", indices.get("not_entailment")),
    ]
    model = load_classifier(directory, num_labels=output_count)
    if None not in source_rows and isinstance(model.classifier, torch.nn.Linear):
        with torch.no_grad():
            model.classifier.weight[2] = 0
            # Halved, because zero-shot predictions are overconfident.
            old_weight = load_classifier(directory).classifier.weight
            model.classifier.weight[:2] = old_weight[source_rows] / 2
    return model
