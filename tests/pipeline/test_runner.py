"""The runner's guarantees, tested with trivial stages."""

import itertools
import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
import run_helpers
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap import StancemapError
from stancemap.config import Config
from stancemap.io.store import Store
from stancemap.pipeline import order, runner
from stancemap.pipeline.access import lock_study
from stancemap.pipeline.stage import Stage
from stancemap.pipeline.state import StudyState


def halve_seed(context):
    if context.config.seed == 13:
        raise StancemapError("seed=13 is invalid.")
    context.output_store.write_json("work/half/value.json", context.config.seed // 2)
    context.output_store.write_json("results/seed.json", context.config.seed)


def publish_half(context):
    context.output_store.write_json(
        "results/half.json", context.store.read_json("work/half/value.json")
    )


STAGES = [
    Stage("halve", halve_seed, writes=("work/half", "results/seed.json"), settings=("seed",)),
    Stage(
        "show",
        publish_half,
        writes=("results/half.json",),
        reads=("work/half",),
        is_enabled=lambda config: config.seed < 100,
    ),
]


def run_pipeline(directory, seed, until=None):
    with lock_study(Store(directory)):
        return runner.run_stages(
            StudyState(Store(directory), Config(seed=seed), STAGES),
            order.select_stages_until(STAGES, until),
        )


def read_results(directory):
    return {file.stem: int(file.read_text()) for file in directory.glob("results/*")}


def read_backups(directory):
    root = directory / "work/backups"
    files = [path for path in root.rglob("*") if path.is_file()]
    return {file.relative_to(root).as_posix(): file.read_text() for file in files}


def test_unchanged_output_does_not_invalidate_later_stages(tmp_path):
    assert [run_pipeline(tmp_path, seed) for seed in (2, 2, 3)] == [
        ["halve", "show"],
        [],
        ["halve"],
    ]
    assert read_results(tmp_path) == {"seed": 3, "half": 1}


def test_stale_results_are_withdrawn_and_restored_if_still_valid(tmp_path):
    run_pipeline(tmp_path, 2)
    run_pipeline(tmp_path, 8, until="halve")
    assert read_results(tmp_path) == {"seed": 8}
    assert run_pipeline(tmp_path, 3, until="halve") == ["halve"]
    assert read_results(tmp_path) == {"seed": 3, "half": 1}


def test_disabled_stage_removes_its_outputs(tmp_path):
    run_pipeline(tmp_path, 2)
    assert run_pipeline(tmp_path, 100) == ["halve"]
    assert read_results(tmp_path) == {"seed": 100}


def test_failing_stage_does_not_modify_the_study(tmp_path):
    run_pipeline(tmp_path, 2)
    before = run_helpers.read_public_files(tmp_path)
    with pytest.raises(StancemapError, match="seed=13"):
        run_pipeline(tmp_path, 13)
    assert run_helpers.read_public_files(tmp_path) == before
    assert run_pipeline(tmp_path, 2) == []


@pytest.mark.parametrize("next_seed", [2, 8])
def test_crash_at_any_rename_keeps_results_consistent_with_settings(tmp_path, next_seed):
    replace_path = os.replace
    for failure_index in itertools.count():
        directory, renames = tmp_path / str(failure_index), itertools.count()
        run_pipeline(directory, 2)

        def replace_or_exit(*paths, failure_index=failure_index, renames=renames):
            if next(renames) >= failure_index:
                raise SystemExit
            replace_path(*paths)

        with pytest.MonkeyPatch.context() as patch, suppress(SystemExit):
            patch.setattr(os, "replace", replace_or_exit)
            run_pipeline(directory, 8)
            break
        seed = 8 if "seed = 8" in (directory / "study.toml").read_text() else 2
        assert read_results(directory).items() <= {"seed": seed, "half": seed // 2}.items()
        run_pipeline(directory, next_seed)
        assert read_results(directory) == {"seed": next_seed, "half": next_seed // 2}
        assert read_backups(directory) == {}
    assert failure_index > 10


@pytest.mark.parametrize("name", ["study.toml", "report.html", "results/mine.csv", "work/notes"])
def test_directory_with_conflicting_files_is_rejected(tmp_path, name):
    Store(tmp_path).write_text(name, "mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(StancemapError, match="is not a study"):
        run_pipeline(tmp_path, 2)
    assert (sorted(tmp_path.rglob("*")), (tmp_path / name).read_text()) == (before, "mine")


def test_unrelated_files_stay_in_place(tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    run_pipeline(tmp_path, 2)
    (tmp_path / "results/figure.txt").write_text("7")
    run_pipeline(tmp_path, 8)
    assert (tmp_path / "notes.txt").read_text() == "notes"
    assert read_results(tmp_path) == {"seed": 8, "half": 4, "figure": 7}
    assert read_backups(tmp_path) == {}


def test_each_edit_of_the_settings_file_gets_a_separate_backup(tmp_path):
    run_pipeline(tmp_path, 2)
    for seed in (5, 6):
        (tmp_path / "study.toml").write_text(f"seed = {seed}")
        run_pipeline(tmp_path, 2)
    assert read_backups(tmp_path) == {"study.toml": "seed = 5", "study.2.toml": "seed = 6"}


def test_results_are_backed_up_if_the_work_directory_was_deleted(tmp_path):
    run_pipeline(tmp_path, 2)
    Store(tmp_path).remove_path("work")
    run_pipeline(tmp_path, 8)
    assert read_backups(tmp_path)["results/seed.json"] == "2"


EDITS = st.sampled_from(
    [
        "study.toml",
        "results/seed.json",
        "results/half.json",
        "work/half/notes.txt",
        "work/half/value.json",
        "work/stale/results/half.json",
    ]
)
RUNS = st.tuples(st.sampled_from([2, 3, 8, 100]), st.sampled_from([None, "halve"]))


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.sets(EDITS, max_size=3), RUNS), min_size=1, max_size=3))
def test_no_sequence_of_runs_loses_an_edit(steps):
    with tempfile.TemporaryDirectory() as name:
        directory, expected = Path(name), set()
        run_pipeline(directory, 2)
        for index, (paths, (seed, until)) in enumerate(steps):
            for path in paths:
                if Store(directory).has_path(path):  # the test itself overwrites this content
                    expected.discard((directory / path).read_text())
                expected.add(f"edit {index} of {path}")
                Store(directory).write_text(path, f"edit {index} of {path}")
            run_pipeline(directory, seed, until)
        contents = {path.read_text() for path in directory.rglob("*") if path.is_file()}
        assert expected <= contents


def test_changed_bundled_file_invalidates_its_stage(tmp_path, monkeypatch):
    package, store = Store(tmp_path / "package"), Store(tmp_path / "study")
    monkeypatch.setattr("stancemap.pipeline.stage.PACKAGE_DIRECTORY", package.root)
    stages = [replace(STAGES[0], data_files=("data/*.csv",))]
    package.write_text("data/table.csv", "first")
    with lock_study(store):
        runner.run_stages(StudyState(store, Config(), stages), stages)
    assert StudyState(store, Config(), stages).get_status(stages[0]).state == "done"
    package.write_text("data/table.csv", "second")
    status = StudyState(store, Config(), stages).get_status(stages[0])
    assert status.reason == "the bundled data/table.csv changed"
