"""The Slurm executor. These tests share one queue, so they stay in one file and one process."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import run_helpers
import task_fixtures
from shard_helpers import create_mapper, map_counters, map_squares, start_counting

import stancemap
from stancemap import InputError, StancemapError
from stancemap.config.slurm import Slurm


@pytest.fixture
def slurm_settings(monkeypatch):
    """Settings for the cluster of scripts/test-cluster.sh. No other cluster is ever used."""
    conf = os.environ.get("SLURM_CONF")
    if not conf or "ClusterName=stancemap-test" not in Path(conf).read_text():
        pytest.skip("the cluster of scripts/test-cluster.sh is not running")
    monkeypatch.setenv("PYTHONPATH", str(Path(task_fixtures.__file__).parent), prepend=os.pathsep)
    return {"executor": "slurm", "slurm": {"gpus": 0, "cpus": 1}}


def list_jobs():
    return sorted(subprocess.check_output(["squeue", "-h", "-r", "-o", "%i"], text=True).split())


def test_slurm_jobs_outlive_a_killed_run_and_are_not_submitted_twice(tmp_path, slurm_settings):
    process = start_counting(tmp_path, **slurm_settings)
    process.kill()
    process.wait()
    with ThreadPoolExecutor() as pool:
        rerun = pool.submit(map_counters, tmp_path, **slurm_settings)
        threading.Event().wait(1)
        (tmp_path / "go").touch()
        assert rerun.result() == ["012", "012"]
    assert len(list(tmp_path.glob("study/work/slurm/*_submitted.pkl"))) == 2


def test_a_preempted_job_is_requeued_and_a_cancelled_one_resubmitted(tmp_path, slurm_settings):
    task_fixtures.wait_until(lambda: not list_jobs())
    process = start_counting(tmp_path, **slurm_settings)
    preempted, cancelled = list_jobs()
    subprocess.run(["scancel", "--signal=USR2", preempted], check=True)
    subprocess.run(["scancel", cancelled], check=True)
    state = ["squeue", "-h", "-o", "%T", "-j", preempted]
    task_fixtures.wait_until(lambda: subprocess.check_output(state, text=True).strip() == "PENDING")
    task_fixtures.wait_until(lambda: cancelled not in list_jobs())
    (tmp_path / "go").touch()
    # Slurm delays a requeued job by two minutes.
    subprocess.run(["scontrol", "update", f"jobid={preempted}", "starttime=now"], check=True)
    assert process.wait(240) == 0
    assert map_counters(tmp_path) == ["012", "012"]
    assert len(list(tmp_path.glob("study/work/slurm/*_submitted.pkl"))) == 3


def test_slurm_errors_propagate_to_the_parent(tmp_path, slurm_settings):
    with pytest.raises(InputError, match=r"^-2 is negative\.$"):
        map_squares(tmp_path, [-2], create_mapper(tmp_path, **slurm_settings))
    with pytest.raises(StancemapError, match="keeps ending without a result"):
        create_mapper(tmp_path, executor="slurm", slurm=Slurm(cpus=1, retries=0))(
            task_fixtures.exit_process, [1]
        )
    with pytest.raises(StancemapError, match=r"Slurm refused the job .*partition"):
        map_squares(
            tmp_path,
            [1],
            create_mapper(tmp_path, executor="slurm", slurm=Slurm(partition="absent")),
        )


def test_slurm_matches_local_results_despite_a_cancelled_job(
    tmp_path, finished_study, study_inputs, slurm_settings
):
    output_directory, settings = tmp_path / "study", study_inputs.settings | slurm_settings
    settings["slurm"]["max_jobs"] = 2
    training = ["squeue", "-h", "-r", "-o", "%i", "-t", "running", "-n", "stancemap-train"]
    with ThreadPoolExecutor() as pool:
        run = pool.submit(stancemap.run, study_inputs.posts, output_directory, settings=settings)
        task_fixtures.wait_until(
            lambda: run.done() or any(output_directory.glob("work/tasks/train/*/checkpoint"))
        )
        if run.done():
            run.result()
        job = subprocess.check_output(training, text=True).split()[0]
        subprocess.check_call(["scancel", "--signal=KILL", "--full", job])
        run.result()
    assert run_helpers.read_public_files(output_directory) == run_helpers.read_public_files(
        finished_study.store.root
    )
    scripts = [Path(file).read_text() for file in output_directory.glob("work/slurm/*.sh")]
    for stage in ("ingest", "train", "generate"):
        assert any(f"stancemap-{stage}" in script for script in scripts)
