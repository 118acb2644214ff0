"""Entailment and sentiment models that a user names, against transformers as the reference."""

import json
import shutil
from pathlib import Path

import model_fixtures
import numpy as np
import pytest

from stancemap.config.score import Score
from stancemap.errors import ModelError
from stancemap.scoring.registry import create_scorer, identify_backend

TEXTS = ["the tax is fine", "no", "a much longer text " * 200, "people oppose that tax", "👍"]
TARGETS = ["the tax"] * len(TEXTS)


def compute_reference_probabilities(directory, *texts):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(directory)
    encoded = AutoTokenizer.from_pretrained(directory)(*texts, return_tensors="pt")
    with torch.inference_mode():
        return model(**encoded).logits.softmax(-1)[0].numpy()


def predict_stances(**settings):
    scores = create_scorer(Score(**settings)).predict(TEXTS, TARGETS)
    assert scores[:, 1:4].sum(axis=1) == pytest.approx(1)
    assert scores[:, 0] == pytest.approx(scores[:, 1] - scores[:, 2])
    return scores[:, 0]


def copy_model(source, destination, **config_changes):
    config_path = shutil.copytree(source, destination) / "config.json"
    config_path.write_text(json.dumps(json.loads(config_path.read_text()) | config_changes))
    return str(destination)


@pytest.mark.parametrize("fixture_name", ["tiny_entailment", "tiny_deberta"])
def test_entailment_stance_is_support_minus_opposition(fixture_name, request):
    model = request.getfixturevalue(fixture_name)
    stances = predict_stances(model=model, engine="transformers")
    for index in (0, 3):
        supports, opposes = (
            compute_reference_probabilities(model, TEXTS[index], f"The author {verb} the tax.")[0]
            for verb in ("supports", "opposes")
        )
        assert stances[index] == pytest.approx(supports - opposes, abs=1e-4)


def test_int8_engine_matches_torch_on_another_deberta_configuration(tiny_deberta):
    assert identify_backend(Score(model=tiny_deberta), "cpu") == "onnxruntime-int8"
    quantized, reference = (
        create_scorer(Score(model=tiny_deberta, engine=engine), "cpu").predict(TEXTS, TARGETS)
        for engine in ("auto", "transformers")
    )
    assert quantized == pytest.approx(reference, abs=0.02)
    assert np.ptp(reference[:, 1]) > 0.04


def test_sentiment_labels_are_read_in_any_order_and_case(tmp_path):
    model = model_fixtures.create_classifier(tmp_path, ["Positive", "NEGATIVE", "neutral"])
    expected = compute_reference_probabilities(model, TEXTS[0])
    assert predict_stances(model=model)[0] == pytest.approx(expected[0] - expected[1], abs=1e-3)
    assert predict_stances(model=model, hard_labels=True)[0] == [1, -1, 0][expected.argmax()]


def test_unnamed_labels_are_refused_until_given_values(tmp_path):
    model = model_fixtures.create_classifier(tmp_path, ["LABEL_0", "LABEL_1"])
    with pytest.raises(ModelError, match="label_values"):
        create_scorer(Score(model=model))
    stances = predict_stances(model=model, label_values={"label_0": -1, "LABEL_1": 1})
    expected = compute_reference_probabilities(model, TEXTS[0])
    assert stances[0] == pytest.approx(expected[1] - expected[0], abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"architectures": ["RobertaForMaskedLM"]}, "no classification head"),
        ({"id2label": {"0": "positive"}}, "unknown scale"),
        ({"problem_type": "regression"}, "unknown scale"),
        ({"problem_type": "multi_label_classification"}, "several labels at once"),
    ],
)
def test_unusable_head_is_refused(tiny_sentiment, tmp_path, changes, message):
    with pytest.raises(ModelError, match=message):
        create_scorer(Score(model=copy_model(tiny_sentiment, tmp_path / "model", **changes)))


@pytest.mark.parametrize("fixture_name", ["tiny_entailment", "tiny_deberta"])
def test_checkpoint_without_head_weights_is_refused(fixture_name, request, tmp_path):
    from safetensors.numpy import load_file, save_file

    model = copy_model(request.getfixturevalue(fixture_name), tmp_path / "model")
    path = Path(model, "model.safetensors")
    tensors = {name: value for name, value in load_file(path).items() if "classifier" not in name}
    save_file(tensors, path)
    with pytest.raises(ModelError, match="weights for classifier"):
        create_scorer(Score(model=model))


def test_weights_may_be_a_torch_file(tiny_sentiment, tmp_path):
    import torch
    from safetensors.torch import load_file

    directory = shutil.copytree(tiny_sentiment, tmp_path / "model")
    torch.save(load_file(directory / "model.safetensors"), directory / "pytorch_model.bin")
    (directory / "model.safetensors").unlink()
    expected = predict_stances(model=tiny_sentiment)
    assert predict_stances(model=str(directory)).tolist() == expected.tolist()
