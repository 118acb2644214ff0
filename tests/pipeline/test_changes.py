"""A change reruns only the dependent stages, and gives the results of a fresh run."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import run_helpers

import stancemap
from stancemap import StancemapError
from stancemap.config.root import Config, get_sections
from stancemap.io.store import File
from stancemap.pipeline import order
from stancemap.pipeline.stage import PACKAGE_DIRECTORY

FINAL_STAGES = "estimate evaluate report"


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({}, ""),
        ({"device": "cpu", "slurm.minutes": 30}, ""),
        ({"posts.since": "1990-01-01"}, "ingest report"),
        ({"survey": "none"}, "evaluate report"),
        ({"estimate.by": None}, "score estimate report"),
        ({"score.mentions": 100}, f"score {FINAL_STAGES}"),
        ({"generate.top_k": 5}, f"generate score {FINAL_STAGES}"),
        ({"train.tokens": 3000}, f"train generate score {FINAL_STAGES}"),
        ({"methods": ["combined"]}, f"score {FINAL_STAGES}"),
        ({"methods": ["combined", "posts", "finetuned-mp"]}, FINAL_STAGES),
        ({"targets": ["today"]}, f"positions mentions generate score {FINAL_STAGES}"),
    ],
)
def test_changed_setting_reruns_only_dependent_stages(study, study_inputs, change, stages):
    rerun = stancemap.run(
        study_inputs.posts, study.store.root, settings=study_inputs.settings | change
    )
    assert rerun.ran == tuple(stages.split())
    assert set(rerun.stances["method"]) == set(rerun.config.methods)
    assert set(rerun.stances["target"]) == {target.name for target in rerun.config.targets}
    assert rerun.store.has_path(File.TRENDS) == bool(rerun.config.estimate.by)


def test_every_setting_belongs_to_a_stage():
    declared = {key for stage in order.load_stages() for key in stage.settings}
    assert set(get_sections()) - declared == {"slurm"}
    assert set(Config.model_fields) - declared == {"preset", "device", "executor", "slurm"}


def test_changed_survey_file_invalidates_evaluation(study, study_inputs, tmp_path):
    survey = Path(shutil.copy(study_inputs.settings["survey"]["file"], tmp_path))
    settings = study_inputs.settings | {"survey": survey}
    assert stancemap.run(study_inputs.posts, study.store.root, settings=settings).ran == ()
    survey.write_text("".join(survey.read_text().splitlines(keepends=True)[:-1]))
    stale = [name for name, status in study.status().items() if status.is_pending]
    assert stale == ["evaluate", "report"]
    assert stancemap.run(study_inputs.posts, study.store.root, settings=settings).ran == tuple(
        stale
    )


def test_added_method_reuses_trained_models(study, study_inputs):
    before = run_helpers.get_shard_mtimes(study.store.root, "train")
    more = {"methods": ["finetuned", *study_inputs.settings["methods"]]}
    stancemap.run(study_inputs.posts, study.store.root, settings=study_inputs.settings | more)
    assert before.items() < (run_helpers.get_shard_mtimes(study.store.root, "train")).items()


def test_added_input_file_matches_a_fresh_run(study, study_inputs, tmp_path):
    posts = pd.read_parquet(study_inputs.posts).sample(200, random_state=0)
    posts.assign(id="new" + posts["id"]).to_parquet(tmp_path / "more.parquet")
    files = [study_inputs.posts, tmp_path / "more.parquet"]

    stancemap.run(files, study.store.root, settings=study_inputs.settings, until="ingest")
    assert list(run_helpers.read_public_files(study.store.root)) == ["study.toml"]
    with pytest.raises(StancemapError, match="not finished its outlets stage"):
        study.report()

    stancemap.run(files, study.store.root, settings=study_inputs.settings)
    fresh = stancemap.run(files, tmp_path / "fresh", settings=study_inputs.settings)
    assert run_helpers.read_public_files(study.store.root) == run_helpers.read_public_files(
        fresh.store.root
    )


def test_every_bundled_data_file_belongs_to_a_stage():
    declared = {path for stage in order.load_stages() for path in stage.list_data_files()}
    bundled = {path for path in (PACKAGE_DIRECTORY / "data").rglob("*") if path.is_file()}
    assert bundled <= declared
    for stage in order.load_stages():
        for pattern in stage.data_files:
            assert any(PACKAGE_DIRECTORY.glob(pattern)), f"{stage.name}: {pattern} matches no file"
