"""Mapping a task over shards, with results cached by content."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from stancemap.config import Config
from stancemap.errors import StudyError
from stancemap.io.store import File, Store
from stancemap.pipeline.executors import local, slurm
from stancemap.pipeline.executors.tasks import ShardTask
from stancemap.pipeline.failures import RESUME_ADVICE
from stancemap.pipeline.fingerprint import DIGEST_LENGTH, ContentHasher
from stancemap.pipeline.stage import ShardContext, ShardResult, Stage


class CachingShardMapper:
    """The `StageContext.map_shards` of one execution of a stage."""

    def __init__(self, stage: Stage, config: Config, store: Store, hasher: ContentHasher) -> None:
        self._stage, self._config, self._hasher = stage, config, hasher
        self._tasks_directory = store.get_path(File.TASKS) / stage.name
        self._log_directory = store.get_path(File.SLURM_LOGS)
        self._used_directories: set[Path] = set()

    def __call__[S](
        self,
        task: Callable[[S, ShardContext], object],
        shards: Sequence[S],
        *,
        gpu: bool = False,
        workers: int = 1,
    ) -> list[ShardResult]:
        config, stage, hasher = self._config, self._stage, self._hasher
        model_directories = {
            Path(name) for name in stage.models(config) if Path(name).is_absolute()
        }
        code_digest = hasher.hash_value(
            [task.__name__, stage.version, model_directories, stage.list_data_files()]
        )
        directories = [self._tasks_directory / hasher.hash_value([code_digest, s]) for s in shards]
        self._used_directories.update(directories)
        tasks = {
            directory: ShardTask(task, shard, Store(directory))
            for directory, shard in zip(directories, shards, strict=True)
        }

        remaining = [task for task in tasks.values() if not task.load_result(hasher)]
        if remaining and config.executor == "slurm":
            slurm.run_tasks(
                stage.name, remaining, config.slurm, config.device, gpu, self._log_directory
            )
        elif remaining:
            devices = local.list_devices(config.device) if gpu else ["cpu"] * max(workers, 1)
            local.run_tasks(stage.name, remaining, devices)

        results = [result for path in directories if (result := tasks[path].load_result(hasher))]
        if len(results) < len(directories):
            raise StudyError(
                f"A file in {self._tasks_directory} changed during the run. Please {RESUME_ADVICE}"
            )
        # A process can be killed after it wrote its result, and before it cleaned up.
        for finished_task in tasks.values():
            finished_task.remove_temporary_files()
        return results

    def prune_unused_shards(self) -> None:
        """Delete the cached shards of earlier executions that this one did not use."""
        if self._used_directories:
            shard_directories = set(self._tasks_directory.glob("[0-9a-f]" * DIGEST_LENGTH))
            for directory in shard_directories - self._used_directories:
                shutil.rmtree(directory, ignore_errors=True)
