"""A scorer from any single-label text classifier. It does not see the target."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from stancemap.config.score import Score
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.runtime import ClassifierRuntime
from stancemap.scoring.heads import read_label_values
from stancemap.scoring.protocol import STANCE_MEASURES, Scores, prepend_stance


class SentimentScorer:
    """The stance is the expected label value, or with `hard_labels` the most probable one."""

    measures = STANCE_MEASURES

    def __init__(self, settings: Score, device: str) -> None:
        values = np.array(read_label_values(settings))
        # A label of value 0.5 counts half as favor and half as none.
        self._classes = np.column_stack([values.clip(0), (-values).clip(0), 1 - np.abs(values)])
        self._hard_labels = settings.hard_labels
        self._runtime = ClassifierRuntime(fetch_model(settings.model), settings, device)

    def predict(self, texts: Sequence[str], targets: Sequence[str]) -> Scores:
        """Return the stance and the class probabilities; `targets` is unused."""
        logits = self._runtime.compute_logits(texts)
        if self._hard_labels:
            return prepend_stance(self._classes[logits.argmax(axis=1)])
        return prepend_stance(softmax(logits, axis=1) @ self._classes)
