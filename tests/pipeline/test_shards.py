import os
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import task_fixtures
from shard_helpers import create_mapper, map_counters, map_squares, start_counting

from stancemap import InputError, StancemapError
from stancemap.io.store import Store
from stancemap.pipeline.fingerprint import ContentHasher


def read_processed_numbers(directory):
    return [int(line) for line in (directory / "log").read_text().split()]


def test_finished_shards_are_reused_and_unused_ones_deleted(tmp_path):
    first = map_squares(tmp_path, [1, 2, 2])
    mapper = create_mapper(tmp_path)
    second = map_squares(tmp_path, [3, 2], mapper)
    mapper.prune_unused_shards()
    assert [result.value["square"] for result in first + second] == [1, 4, 4, 9, 4]
    assert read_processed_numbers(tmp_path) == [1, 2, 3]
    assert [result.output_directory.exists() for result in first] == [False, True, True]


@pytest.mark.parametrize("is_finished", [False, True])
def test_temporary_files_of_a_killed_task_are_deleted(tmp_path, is_finished):
    directory = map_squares(tmp_path, [2])[0].output_directory.parent
    if not is_finished:
        (directory / "done.json").unlink()
    for name in (".partial-killed", "checkpoint"):
        (directory / name).mkdir()
        (directory / name / "done.json").touch()
    assert map_squares(tmp_path, [2])[0].value["square"] == 4
    assert [path.name for path in directory.iterdir() if path.is_dir()] == ["out"]


@pytest.mark.parametrize("name", ["out/square.txt", "done.json"])
def test_corrupt_shard_is_recomputed(tmp_path, name):
    file = map_squares(tmp_path, [2, 3])[0].output_directory.parent / name
    file.write_text(file.read_text().replace("4", "5"))
    result = map_squares(tmp_path, [2, 3])[0]
    assert (result.value["square"], (result.output_directory / "square.txt").read_text()) == (
        4,
        "4",
    )
    assert read_processed_numbers(tmp_path) == [2, 3, 2]


def test_each_gpu_gets_one_worker_process(tmp_path, monkeypatch):
    monkeypatch.setattr("stancemap.pipeline.executors.local.has_usable_cuda", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    results = map_squares(tmp_path, range(6), gpu=True)
    assert [shard.value["square"] for shard in results] == [0, 1, 4, 9, 16, 25]
    assignments = {(shard.value["device"], shard.value["pid"]) for shard in results}
    assert sorted(device for device, _ in assignments) == ["cuda:0", "cuda:1"]


def test_worker_errors_propagate_to_the_parent(tmp_path):
    with pytest.raises(InputError, match=r"^-2 is negative\.$"):
        map_squares(tmp_path, [1, -2], workers=2)
    with pytest.raises(StancemapError, match="worker process died"):
        create_mapper(tmp_path)(task_fixtures.exit_process, [1, 2], workers=2)


def test_workers_exit_with_their_parent_and_resume_from_checkpoints(tmp_path):
    process = start_counting(tmp_path)
    pids = [task_fixtures.wait_until(file.read_text) for file in tmp_path.glob("*.waiting")]
    process.kill()
    process.wait()
    command = ["ps", "-o", "stat=", "-p", ",".join(pids)]
    task_fixtures.wait_until(
        lambda: not any(s[0] != "Z" for s in subprocess.getoutput(" ".join(command)).split())
    )
    (tmp_path / "go").touch()
    assert map_counters(tmp_path) == ["012", "012"]


@dataclass(frozen=True)
class Shard:
    file: Path
    frame: pd.DataFrame
    array: np.ndarray
    names: frozenset


def test_shard_digest_depends_on_content_not_directory(tmp_path):
    def hash_shard(directory="a", text="x", cell=1.0, number=1, names="pq"):
        file = Store(tmp_path).prepare_path(f"{directory}/posts.csv")
        file.write_text(text)
        frame = pd.DataFrame({"side": ["liberal", None], "share": [cell, None]})
        return ContentHasher().hash_value(
            Shard(file, frame, np.arange(2000) == number, frozenset(names))
        )

    assert hash_shard() == hash_shard(directory="b", names="qp")
    changes = [{}, {"text": "y"}, {"cell": 1 + 1e-12}, {"number": 1000}, {"names": "pr"}]
    assert len({hash_shard(**change) for change in changes}) == len(changes)


def test_digest_cache_detects_an_edit_with_equal_size_and_mtime(tmp_path):
    file, hasher = tmp_path / "posts.csv", ContentHasher()
    file.write_text("one")
    before, stat = hasher.hash_path(file), file.stat()
    threading.Event().wait(0.02)  # the file system's clock is coarse
    file.write_text("two")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert hasher.hash_path(file) != before
