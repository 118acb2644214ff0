"""The default kind of scorer: a trained adapter that gives all measures in one pass."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from stancemap.config.score import Score
from stancemap.scoring.adapter import read_adapter_config, read_adapter_tensors
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.runtime import ClassifierRuntime
from stancemap.scoring.backends.tokenization import fill_template
from stancemap.scoring.protocol import STANCE_MEASURES, Scores, prepend_stance


class AdaptedScorer:
    """Runs the adapter in the directory `settings.model` on its base model."""

    def __init__(self, settings: Score, device: str) -> None:
        config = read_adapter_config(Path(settings.model))
        tensors = read_adapter_tensors(Path(settings.model))
        self.measures = (*STANCE_MEASURES, *config.emotions)
        self._template = config.template
        self._runtime = ClassifierRuntime(
            fetch_model(config.base_model), settings, device, tensors, config.output_count
        )

    def predict(self, texts: Sequence[str], targets: Sequence[str]) -> Scores:
        """Return the stance, the three class probabilities and each emotion's probability."""
        logits = self._runtime.compute_logits(texts, fill_template(self._template, targets))
        return prepend_stance(np.hstack([softmax(logits[:, :3], axis=1), expit(logits[:, 3:])]))
