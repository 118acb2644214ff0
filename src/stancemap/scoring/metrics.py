"""A scorer's accuracy on labelled texts."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from stancemap.scoring.protocol import LABELS, Scores

LABEL_STANCES = dict(zip(LABELS, (1, -1, 0), strict=True))


def compute_metrics(scores: Scores, labels: pd.Series) -> dict[str, float]:
    """Compare the output of `Scorer.predict` with labels that are among `LABELS`.

    The predicted class is the most probable one. Macro-F1 covers the classes in `labels`.
    """
    predictions = np.array(LABELS)[scores[:, 1 : 1 + len(LABELS)].argmax(axis=1)]
    errors = scores[:, 0] - labels.map(LABEL_STANCES).to_numpy(float)
    return {
        "accuracy": float((predictions == labels.to_numpy(str)).mean()),
        "macro_f1": f1_score(
            labels, predictions, labels=sorted(set(labels)), average="macro", zero_division=0
        ),
        "mean_squared_error": float((errors**2).mean()),
        "mean_error": float(errors.mean()),
    }
