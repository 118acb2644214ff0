"""Refitting an adapter's emotion outputs, which one epoch of joint training leaves underfitted."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from stancemap.config.score import Score
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.runtime import ClassifierRuntime
from stancemap.scoring.backends.tokenization import fill_template
from stancemap.scoring.protocol import LABELS

PENALTY = 10


def refit_emotion_head(config, tensors, rows):
    """Fit a logistic regression per emotion on the pooled features. The stance is unchanged."""
    weight, bias = (tensors[f"classifier.{name}"].astype(float) for name in ("weight", "bias"))
    size = weight.shape[1]
    identity_head = {"classifier.weight": np.eye(size), "classifier.bias": np.zeros(size)}
    runtime = ClassifierRuntime(
        fetch_model(config.base_model), Score(), "auto", tensors | identity_head, size
    )
    features = runtime.compute_logits(rows["text"], fill_template(config.template, rows["target"]))
    scaler = StandardScaler().fit(features)
    for index, emotion in enumerate(config.emotions, len(LABELS)):
        model = LogisticRegression(alpha=PENALTY, max_iter=500)
        model.fit(scaler.transform(features), rows[emotion])
        weight[index] = model.coef_[0] / scaler.scale_
        bias[index] = model.intercept_[0] - weight[index] @ scaler.mean_
    return tensors | {"classifier.weight": weight, "classifier.bias": bias}
