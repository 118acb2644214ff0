"""After any interruption, the next run produces the results of an uninterrupted one."""

import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import run_helpers
import task_fixtures

import stancemap
from stancemap import StancemapError
from stancemap.io.store import Store
from stancemap.pipeline.manifest import Manifest
from stancemap.pipeline.order import STAGE_NAMES


@pytest.fixture(scope="module")
def start():
    """A function that starts the command in a fork server with the slow modules preloaded."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(run_helpers.list_preloaded_modules())

    def start_command(arguments, log):
        log.write_text("")
        process = context.Process(target=run_helpers.run_command, args=(arguments, log))
        process.start()
        return process

    return start_command


def wait_for_stage(process, log, stage):
    task_fixtures.wait_until(
        lambda: f"Running {stage}" in log.read_text() or not process.is_alive()
    )


def test_run_resumes_after_a_signal_in_every_stage(tmp_path, finished_study, study_inputs, start):
    rng, log = random.Random(0), tmp_path / "log"
    output_directory, before = tmp_path / "study", tmp_path / "before"
    arguments = run_helpers.build_run_arguments(finished_study, study_inputs, output_directory)
    records = Manifest.load(finished_study.store).stages
    output_directory.mkdir()

    for stage in (name for name in STAGE_NAMES if records[name].fingerprint):
        window = records[stage].seconds + 0.02
        for signal_number in (signal.SIGKILL, signal.SIGINT):
            shutil.rmtree(before, ignore_errors=True)
            shutil.copytree(output_directory, before)
            while True:
                process = start([*arguments, "--until", stage], log)
                wait_for_stage(process, log, stage)
                time.sleep(rng.uniform(0, window))
                with suppress(ProcessLookupError):
                    os.kill(process.pid, signal_number)
                process.join()
                assert run_helpers.list_started_stages(log) == [stage], log.read_text()
                if stage not in Manifest.load(Store(output_directory)).stages:
                    break
                window /= 2  # the stage completed first: restore the snapshot and retry
                shutil.rmtree(output_directory)
                shutil.copytree(before, output_directory)
            assert process.exitcode == (
                130 if signal_number == signal.SIGINT else -signal_number
            ), log.read_text()
            assert "Traceback" not in log.read_text()
        finished_shards = run_helpers.get_shard_mtimes(output_directory)
        start([*arguments, "--until", stage], log).join()
        assert finished_shards.items() <= run_helpers.get_shard_mtimes(output_directory).items()

    assert run_helpers.read_public_files(output_directory) == run_helpers.read_public_files(
        finished_study.store.root
    )
    assert not [*output_directory.rglob(".partial-*"), *output_directory.rglob(".spill-*")]


def test_lock_rejects_a_second_run_until_the_first_exits(
    tmp_path, finished_study, study_inputs, start
):
    output_directory, log = tmp_path / "study", tmp_path / "log"
    first = start(
        run_helpers.build_run_arguments(finished_study, study_inputs, output_directory), log
    )
    task_fixtures.wait_until(lambda: run_helpers.list_started_stages(log))
    os.kill(first.pid, signal.SIGSTOP)
    try:
        with pytest.raises(StancemapError, match="Cannot lock the study"):
            stancemap.run(study_inputs.posts, output_directory, settings=study_inputs.settings)
    finally:
        first.kill()
        first.join()
    study = stancemap.run(
        study_inputs.posts, output_directory, settings=study_inputs.settings, until="ingest"
    )
    assert study.status()["ingest"].state == "done"


@pytest.fixture
def disk(tmp_path):
    """The directory of an empty tmpfs, and a function that sets its size in bytes."""
    directory = tmp_path / "disk"
    directory.mkdir()
    if (
        sys.platform != "linux"
        or subprocess.run(["mount", "-t", "tmpfs", "tmpfs", directory]).returncode
    ):
        pytest.skip("mounting a small disk takes root on Linux")
    yield (
        directory,
        lambda size: subprocess.check_call(["mount", "-o", f"remount,size={size}", directory]),
    )
    subprocess.check_call(["umount", "--lazy", directory])


def test_run_resumes_after_repeated_disk_full_errors(finished_study, study_inputs, disk):
    directory, resize = disk
    size, stopped_in = 4096, set()
    while True:
        resize(size)
        try:
            stancemap.run(study_inputs.posts, directory, settings=study_inputs.settings)
            break
        except StancemapError as error:
            assert str(error).startswith("The disk is full.")
        stopped_in.add(len(Manifest.load(Store(directory)).stages))
        size = int(size * 1.3) + 4096
    assert len(stopped_in) >= 4
    assert run_helpers.read_public_files(directory) == run_helpers.read_public_files(
        finished_study.store.root
    )


def corrupt_file(file):
    content = bytearray(file.read_bytes() or b" ")
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def test_corrupt_output_reruns_only_its_stage(study, finished_study, study_inputs):
    for name, record in Manifest.load(study.store).stages.items():
        if name in run_helpers.UNUSED_STAGES:
            continue
        path = study.store.get_path(next(name for name, digest in record.outputs.items() if digest))
        corrupt_file(path if path.is_file() else min(f for f in path.rglob("*") if f.is_file()))
        assert "damaged" in study.status()[name].reason
        assert stancemap.run(
            study_inputs.posts, study.store.root, settings=study_inputs.settings
        ).ran == (name,)
    assert run_helpers.read_public_files(study.store.root) == run_helpers.read_public_files(
        finished_study.store.root
    )


def test_run_recovers_from_truncation_of_all_work_files(study, finished_study, study_inputs):
    for file in study.store.get_path("work").rglob("*"):
        if file.is_file():
            os.truncate(file, file.stat().st_size // 2)
    with pytest.raises(StancemapError, match="again"):
        study.ask("anything")
    stancemap.run(study_inputs.posts, study.store.root, settings=study_inputs.settings)
    assert run_helpers.read_public_files(study.store.root) == run_helpers.read_public_files(
        finished_study.store.root
    )
