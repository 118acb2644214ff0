from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

import stancemap
from stancemap.errors import StancemapError
from stancemap.io.store import File
from stancemap.pipeline.estimation import summarize_estimation
from stancemap.pipeline.samples import read_sample


def test_study_has_the_tables_of_the_estimate_stage(finished_study):
    target_count = len(finished_study.config.targets)
    assert finished_study.overall["side"].value_counts().to_dict() == dict.fromkeys(
        ["all", "liberal", "conservative"], target_count
    )
    own_cells = finished_study.stances.query("method == 'combined' and own_weight > 0")
    assert len(finished_study.comparisons.merge(own_cells, on=["community", "target"])) == len(
        finished_study.comparisons
    )
    assert {"between_sides", "within_communities"} <= set(finished_study.polarization["measure"])
    assert set(finished_study.changes["period"]) < set(finished_study.trends["period"])
    with pytest.raises(StancemapError, match="emotions"):
        _ = finished_study.emotions


def test_the_summary_has_the_share_of_scored_mentions_outside_english(finished_study):
    sample = read_sample(finished_study.store)
    estimator = SimpleNamespace(scorer_error=None)
    for language, expected_share in (("en", 0), (None, 0), ("de", 1)):
        relabelled = replace(sample, mentions=sample.mentions.assign(language=language))
        assert summarize_estimation(relabelled, estimator)["non_english_share"] == expected_share


def test_posts_in_an_unsupported_language_are_counted_and_not_estimated(
    study_inputs, tmp_path, caplog
):
    posts = pd.read_parquet(study_inputs.posts).assign(lang="sw")
    settings = study_inputs.settings | {"methods": ["combined"], "score.languages": ["en"]}
    study = stancemap.run(posts, tmp_path, settings=settings)
    assert study.stances["stance"].isna().all()
    assert "unsupported_language" in set(study.stances["reason"])
    assert "does not read their language (sw: " in caplog.text
    excluded_count = study.store.read_json(File.ESTIMATE_INFO)["excluded_mentions"]["sw"]
    assert study.overall["excluded_mentions"].sum() >= excluded_count > 500
