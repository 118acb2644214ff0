"""The local executor: in-process, a pool of CPU workers, or one worker per GPU."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue

from stancemap.errors import ResourceError
from stancemap.pipeline.executors.tasks import ShardTask
from stancemap.pipeline.failures import RESUME_ADVICE
from stancemap.progress import show_progress
from stancemap.scoring.backends.devices import has_usable_cuda


def list_devices(device: str) -> list[str]:
    """Expand the `device` setting to one device name per worker."""
    if device in ("auto", "cuda") and has_usable_cuda():
        import torch

        if torch.cuda.device_count() > 1:
            return [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return [device]


def run_tasks(stage: str, tasks: Sequence[ShardTask], devices: Sequence[str]) -> None:
    """Run `tasks`, with one worker process per device or in-process if there is one device."""
    devices = devices[: len(tasks)]
    with show_progress(stage, len(tasks)) as advance:
        if len(devices) == 1:
            for task in tasks:
                task.run_shard(devices[0])
                advance(1)
            return
        workers = [_Worker(device) for device in devices]
        idle_workers: SimpleQueue[_Worker] = SimpleQueue()
        for worker in workers:
            idle_workers.put(worker)

        def dispatch_task(task: ShardTask) -> None:
            worker = idle_workers.get()
            try:
                worker.run_task(task)
            finally:
                idle_workers.put(worker)

        pool = ThreadPoolExecutor(len(workers))
        try:
            for future in as_completed([pool.submit(dispatch_task, task) for task in tasks]):
                future.result()
                advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.stop()


class _Worker:
    """A worker process. Unlike `multiprocessing`, it never imports the user's main module.

    It exits when its parent is killed.
    """

    def __init__(self, device: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "stancemap.pipeline.executors.worker", device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # only the parent receives SIGINT
        )

    def run_task(self, task: ShardTask) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(task, self._process.stdin)
            self._process.stdin.flush()
            failure = pickle.load(self._process.stdout)
        except EOFError, BrokenPipeError:
            raise ResourceError(
                f"A worker process died, probably out of memory. Free some and {RESUME_ADVICE}"
            ) from None
        if failure:
            raise failure

    def stop(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass
