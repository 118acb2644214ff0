"""Validating the classification head of a user's model, from its configuration alone."""

from stancemap.config.score import Score
from stancemap.errors import ModelError
from stancemap.scoring.backends.models import fetch_model, read_model_config

ENTAILMENT = "entailment"
LABEL_VALUES = {
    **dict.fromkeys(["negative", "neg", "very negative", "against"], -1.0),
    **dict.fromkeys(["neutral", "neu", "none"], 0.0),
    **dict.fromkeys(["positive", "pos", "very positive", "favor"], 1.0),
}


def read_head_labels(model: str) -> list[str]:
    """Return the model's labels in lower case, in the order of its outputs.

    Raises:
        ModelError: the outputs are not the probabilities of mutually exclusive classes.
    """
    config = read_model_config(fetch_model(model))
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    architectures = config.get("architectures") or ["ForSequenceClassification"]
    if not any(name.endswith("ForSequenceClassification") for name in architectures):
        problem = f"has no classification head (its architecture is {architectures[0]})"
    elif len(names) == 1 or config.get("problem_type") == "regression":
        problem = "outputs a number on an unknown scale instead of class probabilities"
    elif config.get("problem_type") == "multi_label_classification":
        problem = "assigns several labels at once, so its outputs do not sum to 1"
    else:
        return [str(names[index]).lower() for index in sorted(names, key=int)]
    raise ModelError(
        f"The scorer {model!r} {problem}. Set score.model to an entailment or sentiment "
        "classifier, or train one with `stancemap train-scorer`."
    )


def read_label_values(settings: Score) -> list[float]:
    """Return the stance of each output of `settings.model`, from -1 to 1."""
    labels = read_head_labels(settings.model)
    values = LABEL_VALUES | {name.lower(): value for name, value in settings.label_values.items()}
    if not set(labels) <= set(values):
        raise ModelError(
            f"The scorer {settings.model!r} has the labels {', '.join(labels[:8])}, which name "
            "neither sentiment nor entailment. Give each one's stance in score.label_values."
        )
    return [values[label] for label in labels]
