import numpy as np
import pandas as pd
import pytest
from label_fixtures import (
    Scenario,
    compute_author_means,
    draw_labelled_sample,
    draw_scored_sample,
    generate_mentions,
    simulate_correction,
)

from stancemap.labeling import mixed_model, ppi
from stancemap.labeling.correction import Correction


def fit_correction(mentions, label_count):
    sample = draw_labelled_sample(mentions, draw_scored_sample(mentions), label_count)
    return Correction(sample.passages, sample.author_scores), sample


def test_intervals_cover_and_are_narrower_than_those_of_labels_alone():
    scenario = Scenario(slope=0.5, side_sd=0.1, authors_per_cell=60)
    estimates = pd.concat(simulate_correction(scenario, seed, [100, 300]) for seed in range(4))
    for _, table in estimates.groupby("label_count"):
        assert table.eval("low <= truth <= high").mean() >= 0.93
        for kind in ("cell", "target"):
            rows = table[table["kind"] == kind].dropna()
            assert (rows["high"] - rows["low"]).mean() / 2 < rows["labels_only_margin"].mean()


def test_few_labels_keep_the_gap_between_communities_under_a_noisy_scorer():
    # A regression of labels on these scores has a slope of about 0.6.
    scenario = Scenario(target_count=2, community_count=2, slope=1, noise_sd=0.8, offset=0)
    corrected_gaps, score_gaps = [], []
    for seed in range(5):
        mentions = generate_mentions(scenario, seed)
        corrected = fit_correction(mentions, 32)[0].correct_scores(mentions)
        for gaps, table in ((score_gaps, mentions), (corrected_gaps, corrected)):
            means = compute_author_means(table, ["target", "community"], "stance").unstack()
            gaps += (means[2] - means[1]).tolist()
    assert np.dot(corrected_gaps, score_gaps) / np.dot(score_gaps, score_gaps) > 0.9


def test_one_cell_reduces_to_prediction_powered_inference():
    scenario = Scenario(1, 1, authors_per_cell=2000, slope=0.8, noise_sd=0.5, repost_share=0)
    mentions = generate_mentions(scenario, 0).drop_duplicates("author_id").assign(side=None)
    mentions["stance"] *= 1.3  # PPI++ caps the weight of the scores at 1.
    correction, sample = fit_correction(mentions, 200)
    expected = ppi.estimate_mean(
        *sample.passages[["label", "stance", "weight"]].to_numpy(float).T,
        *sample.author_scores[["stance", "weight"]].to_numpy(float).T,
    )
    mean = correction.correct_scores(mentions)["stance"].mean()
    variance = correction.compute_variance(pd.DataFrame({"target": ["target 0"], "stance": [mean]}))
    assert mean == pytest.approx(expected.mean, abs=0.01)
    assert variance[0] == pytest.approx(expected.residual_variance / 200, rel=0.15)


def test_common_error_cancels_in_a_difference_and_unlabelled_targets_are_less_certain():
    correction, _ = fit_correction(generate_mentions(Scenario(authors_per_cell=30), 0), 120)
    rows = pd.DataFrame({"target": ["target 0", "unlabelled"], "community": 1, "stance": 0.2})
    labelled_variance, unlabelled_variance = correction.compute_variance(rows)
    assert 0 < labelled_variance < unlabelled_variance
    assert correction.compute_variance(rows, rows) == pytest.approx(0)
    assert correction.compute_variance(rows, rows.assign(community=2))[1] < unlabelled_variance


def test_labelled_passage_takes_its_label_and_shares_stay_consistent():
    mentions = generate_mentions(Scenario(authors_per_cell=30, repost_share=0.3), 0)
    mentions["p_none"] = 1 - mentions["stance"].abs()
    correction, sample = fit_correction(mentions, 300)
    corrected = correction.correct_scores(mentions)
    labelled = corrected[corrected["sentence"].isin(sample.passages["sentence"])]
    assert len(labelled) > 300
    assert labelled["stance"].tolist() == labelled["label"].tolist()
    np.testing.assert_allclose(
        corrected.eval("p_favor - p_against"), corrected["stance"], atol=1e-9
    )
    np.testing.assert_allclose(corrected.eval("p_favor + p_against + p_none"), 1)
    assert mentions["p_none"].mean() > 0.35
    assert corrected["p_none"].mean() == pytest.approx((mentions["label"] == 0).mean(), abs=0.05)


def test_block_posterior_equals_the_dense_one(monkeypatch):
    monkeypatch.setattr(mixed_model, "ITERATIONS", 1)  # The variances stay at their priors.
    generator = np.random.default_rng(0)
    features, response = generator.normal(size=(20, 2)), generator.normal(size=20)
    targets = generator.integers(0, 2, 20)
    components = [mixed_model.Component(2, global_sd=0.5, local_sd=0.2)]
    posterior = mixed_model.fit_mixed_model(features, response, targets, 2, components)

    design = np.hstack([features, *(features * (targets == index)[:, None] for index in (0, 1))])
    noise_variance = mixed_model.NOISE_PRIOR_VARIANCE
    prior_precision = np.diag(np.repeat([0.5, 0.2, 0.2], 2) ** -2.0)
    covariance = np.linalg.inv(design.T @ design / noise_variance + prior_precision)
    rows = design[targets == 1]
    expected_mean = rows @ covariance @ design.T @ response / noise_variance
    loadings = np.hstack(posterior.decompose_error(1, rows[:, :2]))
    np.testing.assert_allclose(posterior.predict(1, rows[:, :2]), expected_mean)
    np.testing.assert_allclose(loadings @ loadings.T, rows @ covariance @ rows.T)
