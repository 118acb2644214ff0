import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from label_fixtures import Scenario, draw_labelled_sample, draw_scored_sample, generate_mentions
from sklearn.metrics import f1_score

from stancemap.labeling import metrics, ppi
from stancemap.labeling.labels import classify_stances
from stancemap.labeling.validation import validate_scorer


@pytest.fixture(scope="module")
def sample():
    mentions = generate_mentions(Scenario(target_count=3, authors_per_cell=200), seed=0)
    return draw_labelled_sample(mentions, draw_scored_sample(mentions), 150)


def generate_scores(generator, size):
    labels = generator.choice([-1.0, 0, 1], size, p=[0.3, 0.2, 0.5])
    return labels, 0.8 * labels - 0.3 + generator.normal(0, 0.5, size)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_mean_and_interval_match_ppi_python(is_weighted):
    with warnings.catch_warnings(action="ignore"):
        from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
    generator = np.random.default_rng(0)
    (labels, labelled_scores), (_, scores) = (generate_scores(generator, n) for n in (500, 10_000))
    label_weights, score_weights = (
        generator.uniform(1, 1 + is_weighted, len(values)) for values in (labels, scores)
    )
    estimate = ppi.estimate_mean(labels, labelled_scores, label_weights, scores, score_weights)
    arguments = (labels, labelled_scores, scores)
    weights = {"w": label_weights, "w_unlabeled": score_weights}
    [low], [high] = ppi_mean_ci(*arguments, alpha=0.05, **weights)
    [expected_mean] = ppi_mean_pointestimate(*arguments, lam=estimate.coefficient, **weights)
    assert estimate.mean == pytest.approx(expected_mean)
    assert estimate.margin == pytest.approx((high - low) / 2, rel=0.03)


def test_required_label_count_reaches_the_margin():
    generator = np.random.default_rng(0)
    _, scores = generate_scores(generator, 20_000)

    def estimate_mean(count):
        labelled = generate_scores(generator, count)
        return ppi.estimate_mean(*labelled, np.ones(count), scores, np.ones(len(scores)))

    pilot = estimate_mean(200)
    assert estimate_mean(200 + pilot.count_required_labels(0.03)).margin == pytest.approx(
        0.03, rel=0.1
    )
    assert pilot.count_required_labels(0.5) == 0
    assert np.isnan(pilot.count_required_labels(0.001))


def test_alpha_matches_krippendorffs_example_with_missing_values():
    # The nominal example of "Computing Krippendorff's Alpha-Reliability", by unit.
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    counts = np.array([[unit.count(value) for value in "12345"] for unit in units], float)
    assert metrics.compute_alpha(counts, np.ones(len(units))) == pytest.approx(0.743, abs=5e-4)


def test_alpha_uses_only_passages_with_two_named_coders():
    first = pd.DataFrame({"passage_id": range(40), "label": [1, 1, -1, -1] * 10, "coder": "ana"})
    second = first.head(20).assign(coder="bo", label=[1, -1, -1, -1] * 5)
    unnamed = first.assign(coder="")
    assert np.isnan(metrics.estimate_coder_agreement(pd.concat([first, unnamed]))["alpha"])
    result = metrics.estimate_coder_agreement(pd.concat([first, second, unnamed]))
    assert (result["coders"], result["multiply_coded"]) == (2, 20)
    assert result["alpha"] == pytest.approx(1 - 39 * 5 / (15 * 25))
    assert result["alpha_low"] < result["alpha"] < result["alpha_high"]


def test_f1_and_confusion_match_scikit_learn(sample):
    validation = validate_scorer(sample)
    passages = sample.passages.assign(predicted=classify_stances(sample.passages["stance"]))
    summary = validation.summary.set_index("measure")["value"]
    expected_f1 = f1_score(passages["label"], passages["predicted"], average="macro")
    assert summary["macro_f1"] == pytest.approx(expected_f1, abs=1e-4)
    assert summary["macro_f1_low"] < expected_f1 < summary["macro_f1_high"]
    targets = validation.targets.set_index("target")
    counts = validation.confusion.set_index(["target", "label", "predicted"])["count"]
    for target, rows in passages.groupby("target"):
        expected = f1_score(rows["label"], rows["predicted"], average=None)
        actual = targets.loc[target, ["f1_against", "f1_none", "f1_favor"]].tolist()
        assert actual == pytest.approx(expected, abs=1e-4)
        assert counts[target, "favor", "none"] == len(rows.query("label == 1 and predicted == 0"))


def test_no_row_or_difference_of_rows_rests_on_fewer_than_five_authors(sample):
    passages = sample.passages
    rank = passages.groupby("target").cumcount()
    limits = passages["target"].map({"target 0": 2, "target 1": 20, "target 2": 30})
    validation = validate_scorer(replace(sample, passages=passages[rank < limits]))
    assert validation.targets["target"].tolist() == ["target 2"]
    assert validation.confusion["target"].dropna().unique().tolist() == ["target 2"]

    validation = validate_scorer(replace(sample, passages=passages.head(4)))
    assert validation.summary["measure"].tolist() == ["texts", "corrected"]
    assert validation.confusion.empty
