"""Mapping the functions of `task_fixtures` over shards."""

import subprocess
import sys
from pathlib import Path

import task_fixtures

from stancemap.config import Config
from stancemap.io.store import Store
from stancemap.pipeline.executors.shards import CachingShardMapper
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.stage import Stage


def create_mapper(directory, **settings):
    stage = Stage("toy", lambda context: None, writes=())
    return CachingShardMapper(
        stage, Config(**settings), Store(directory / "study"), ContentHasher()
    )


def map_squares(directory, numbers, mapper=None, **options):
    log = str(directory / "log")
    return (mapper or create_mapper(directory))(
        task_fixtures.square_number, [(n, log) for n in numbers], **options
    )


def map_counters(directory, **settings):
    results = create_mapper(directory, **settings)(
        task_fixtures.count_steps, [(n, str(directory)) for n in "ab"], workers=2
    )
    return [(directory / f"{shard.value}.log").read_text() for shard in results]


def start_counting(directory, **settings):
    """Call `map_counters` in a subprocess, and wait until both shards block at the last step."""
    code = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "from shard_helpers import Path, map_counters\n"
        f"map_counters(Path({str(directory)!r}), **{settings})"
    )
    process = subprocess.Popen([sys.executable, "-c", code])

    def are_both_waiting():
        assert process.poll() is None, f"map_counters exited with status {process.returncode}"
        return sum(bool(path.read_text()) for path in directory.glob("*.waiting")) == 2

    task_fixtures.wait_until(are_both_waiting)
    return process
