"""The Slurm executor: job arrays on a file system that the nodes share."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stancemap.config.slurm import Slurm
from stancemap.errors import MissingDependencyError, ResourceError, create_error
from stancemap.pipeline.executors.tasks import ShardTask
from stancemap.pipeline.failures import RESUME_ADVICE
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.progress import logger, show_progress

MAX_REQUEUES = 100
MAX_POLL_SECONDS = 30


def check_availability() -> None:
    """Raise `MissingDependencyError` unless submitit and sbatch are installed."""
    if not find_spec("submitit"):
        raise MissingDependencyError(
            "Running on Slurm needs submitit. Install stancemap with its slurm extra, or run "
            "`pip install submitit`."
        )
    if not shutil.which("sbatch"):
        raise MissingDependencyError(
            "sbatch is not on PATH. Start the run on the cluster's login node."
        )


@dataclass(frozen=True)
class _Batch:
    """The tasks of one job."""

    tasks: Sequence[ShardTask]
    device: str

    def __call__(self) -> None:
        for task in self.tasks:
            if failure := task.run_capturing_error(self.device):
                task.store.write_json("failure.json", [type(failure).__name__, str(failure)])
                return

    def checkpoint(self) -> object:
        """Called by submitit on pre-emption or timeout, to requeue the job."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def run_tasks(
    stage: str,
    tasks: Sequence[ShardTask],
    settings: Slurm,
    device: str,
    gpu: bool,
    log_directory: Path,
) -> None:
    """Run `tasks`, resubmitting those whose job exits without a result.

    A job of an earlier run that is still queued is awaited instead of being submitted again.
    """
    hasher, remaining_tasks = ContentHasher(), list(tasks)
    submissions = {task.store: 0 for task in tasks}
    for task in tasks:
        task.store.remove_path("failure.json")
    start_time = time.monotonic()
    try:
        with show_progress(stage, len(tasks)) as advance:
            while remaining_tasks:
                # Listed before the results are read: a job writes its result before it exits.
                queue = _list_queued_jobs()
                unfinished = [task for task in remaining_tasks if not task.load_result(hasher)]
                advance(len(remaining_tasks) - len(unfinished))
                remaining_tasks = unfinished
                for task in remaining_tasks:
                    if task.store.has_path("failure.json"):
                        raise create_error(*task.store.read_json("failure.json"))
                if unqueued_tasks := [
                    task
                    for task in remaining_tasks
                    if queue is not None and _read_job_id(task) not in queue
                ]:
                    if any(submissions[task.store] > settings.retries for task in unqueued_tasks):
                        raise ResourceError(
                            f"A {stage} job keeps ending without a result; its logs are in "
                            f"{log_directory}. If it ran out of memory, raise slurm.memory_gb and "
                            f"{RESUME_ADVICE}"
                        )
                    _submit_jobs(stage, unqueued_tasks, settings, device, gpu, log_directory)
                    for task in unqueued_tasks:
                        submissions[task.store] += 1
                if remaining_tasks:
                    time.sleep(min(0.5 + (time.monotonic() - start_time) / 20, MAX_POLL_SECONDS))
    except BaseException:
        if jobs := {_read_job_id(task) for task in remaining_tasks} & (
            _list_queued_jobs() or set()
        ):
            subprocess.run(["scancel", *jobs], capture_output=True, check=False)
        raise


def _read_job_id(task: ShardTask) -> str:
    with suppress(OSError, ValueError):
        return str(task.store.read_json("job.json"))
    return ""


def _list_queued_jobs() -> set[str] | None:
    """Return the user's job ids, or None if squeue fails. Unlike sacct, it needs no database."""
    command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        logger.info(f"squeue failed and will be retried: {process.stderr.strip()}")
        return None
    return set(process.stdout.split())


def _submit_jobs(
    stage: str,
    tasks: Sequence[ShardTask],
    settings: Slurm,
    device: str,
    gpu: bool,
    log_directory: Path,
) -> None:
    import submitit

    optional_parameters: dict[str, Any] = {
        "partition": (gpu and settings.gpu_partition) or settings.partition,
        "account": settings.account,
        "gres": "gpu:1" if gpu and settings.gpus and device != "cpu" else "",
    }
    executor = submitit.SlurmExecutor(log_directory, max_num_timeout=MAX_REQUEUES)
    executor.update_parameters(
        job_name=f"stancemap-{stage}",
        time=settings.minutes,
        cpus_per_task=settings.cpus,
        mem=f"{settings.memory_gb}G",
        array_parallelism=settings.max_jobs,
        additional_parameters={"requeue": True, **settings.options},
        stderr_to_stdout=True,
        **{name: value for name, value in optional_parameters.items() if value},
    )
    job_count = min(len(tasks), settings.max_jobs)
    batches = [_Batch(tasks[start::job_count], device) for start in range(job_count)]
    try:
        jobs = executor.submit_array(batches)
    except submitit.core.utils.FailedJobError as error:
        reason = str(error).strip().splitlines()[-1]
        raise ResourceError(
            f"Slurm refused the job ({reason}). Check the slurm settings."
        ) from None
    for batch, job in zip(batches, jobs, strict=True):
        for task in batch.tasks:
            task.store.write_json("job.json", job.job_id)
    array_id = jobs[0].job_id.partition("_")[0]
    logger.info(f"Submitted {job_count} {stage} job{'s' * (job_count > 1)} ({array_id}).")
