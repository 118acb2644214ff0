"""A zero-shot scorer from any entailment model: two passes per text."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from stancemap.config.score import Score
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.runtime import ClassifierRuntime
from stancemap.scoring.backends.tokenization import fill_template
from stancemap.scoring.heads import ENTAILMENT, read_head_labels
from stancemap.scoring.protocol import STANCE_MEASURES, Scores, prepend_stance


class EntailmentScorer:
    """The stance is P(entails `settings.supports`) - P(entails `settings.opposes`)."""

    measures = STANCE_MEASURES

    def __init__(self, settings: Score, device: str) -> None:
        self._templates = settings.supports, settings.opposes
        self._entailment_index = read_head_labels(settings.model).index(ENTAILMENT)
        self._runtime = ClassifierRuntime(fetch_model(settings.model), settings, device)

    def predict(self, texts: Sequence[str], targets: Sequence[str]) -> Scores:
        """Treat the hypotheses as independent; both or neither holding counts as `none`."""
        hypotheses = [text for each in self._templates for text in fill_template(each, targets)]
        logits = self._runtime.compute_logits([*texts, *texts], hypotheses)
        supports, opposes = np.split(softmax(logits, axis=1)[:, self._entailment_index], 2)
        favor, against = supports * (1 - opposes), opposes * (1 - supports)
        return prepend_stance(np.column_stack([favor, against, 1 - favor - against]))
