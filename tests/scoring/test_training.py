"""`train-scorer` and the parts of training, on tiny models."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from typer.testing import CliRunner

from stancemap.cli import app
from stancemap.config import Config
from stancemap.config.score import Score
from stancemap.errors import InputError, SettingsError
from stancemap.labeling.training import read_training_ids, read_training_labels
from stancemap.pipeline.tuning import train_scorer
from stancemap.scoring.adapter import apply_adapter, stack_adapters
from stancemap.scoring.registry import create_scorer
from stancemap.scoring.training.calibration import calibrate_head, measure_scorer_error

PHRASES = {"favor": "for for for", "against": "not not not", "none": "text text text"}


@pytest.fixture(scope="module")
def label_file(tmp_path_factory):
    rows = [
        {"text": f"{phrase} {number}", "target": "tax", "label": label}
        for (label, phrase), number in itertools.product(PHRASES.items(), range(200))
    ]
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def run_training(label_file, base, output_directory):
    arguments = ["train-scorer", str(label_file), "-o", str(output_directory), "--base", str(base)]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout), index_col="scorer")


@pytest.mark.parametrize("fixture_name", ["tiny_deberta", "tiny_entailment"])
def test_tuned_scorer_learns_and_can_be_tuned_again(fixture_name, request, label_file, tmp_path):
    first = run_training(label_file, request.getfixturevalue(fixture_name), tmp_path / "first")
    assert first.loc["after", "accuracy"] > first.loc["before", "accuracy"] + 0.2
    training_ids = read_training_ids(Score(model=str(tmp_path / "first")))
    assert training_ids < set(read_training_labels([label_file])["id"])
    assert len(training_ids) + first.loc["after", "held_out_labels"] == 600

    second = run_training(label_file, tmp_path / "first", tmp_path / "second")
    assert second.loc["before"].tolist() == first.loc["after"].tolist()
    assert second.loc["after", "mean_squared_error"] < second.loc["before", "mean_squared_error"]
    assert read_training_ids(Score(model=str(tmp_path / "second"))) == training_ids
    default, reference = (
        create_scorer(Score(model=str(tmp_path / "second"), engine=engine)).predict(
            list(PHRASES.values()), ["tax"] * 3
        )
        for engine in ("auto", "transformers")
    )
    assert default == pytest.approx(reference, abs=0.05)


def test_existing_output_and_too_few_labels_are_refused(label_file, tmp_path):
    (tmp_path / "few.csv").write_text("text,target,label\nfine,tax,favor\nbad,tax,against\n")
    with pytest.raises(SettingsError, match="not empty"):
        train_scorer([label_file], tmp_path, Config())
    with pytest.raises(InputError, match="at least 50"):
        train_scorer([tmp_path / "few.csv"], tmp_path / "scorer", Config())
    assert [path.name for path in tmp_path.iterdir()] == ["few.csv"]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 1000))
def test_stacked_adapters_equal_applying_both(first_rank, second_rank, seed):
    normal = np.random.default_rng(seed).normal
    weight = normal(size=(5, 3))
    first, second = (
        {"w.lora_A": normal(size=(rank, 3)), "w.lora_B": normal(size=(5, rank))}
        for rank in (first_rank, second_rank)
    )
    expected = apply_adapter("w", apply_adapter("w", weight, first), second)
    stacked = apply_adapter("w", weight, stack_adapters(first, second))
    assert stacked == pytest.approx(expected, abs=1e-4)


def test_a_source_without_none_does_not_train_the_none_output():
    import torch

    from stancemap.scoring.training.loop import compute_loss

    logits = torch.zeros(1, 4, requires_grad=True)
    compute_loss(logits, torch.tensor([[1, 0, np.nan, np.nan]])).backward()
    assert logits.grad[0].tolist() == pytest.approx([-0.5, 0.5, 0, 0])


def test_calibration_undoes_overconfidence():
    generator = np.random.default_rng(0)
    true_logits = generator.normal(size=(5000, 3))
    labels = generator.multinomial(1, softmax(true_logits, axis=1))
    head = {"classifier.weight": 3 * np.eye(3), "classifier.bias": np.array([0, 2.0, 0])}
    logits = true_logits @ head["classifier.weight"].T + head["classifier.bias"]
    head, calibrated = calibrate_head(head, logits, np.ones(5000, bool), labels)
    assert calibrated == pytest.approx(
        true_logits @ head["classifier.weight"].T + head["classifier.bias"]
    )
    assert softmax(calibrated, axis=1) == pytest.approx(softmax(true_logits, axis=1), abs=0.03)


def test_scorer_error_recovers_planted_variances():
    generator = np.random.default_rng(0)
    targets = np.repeat(np.arange(400), 50)
    scores = generator.uniform(-1, 1, len(targets))
    offsets, slopes = generator.normal(0, [[0.1], [0.2]], (2, 400))[:, targets]
    labels = scores + offsets + slopes * scores + generator.normal(0, 0.5, len(targets))
    error = measure_scorer_error(
        pd.DataFrame({"target": targets, "stance": scores, "label": labels})
    )
    assert (error.offset_sd, error.slope_sd, error.passage_sd) == pytest.approx(
        (0.1, 0.2, 0.5), abs=0.02
    )
