"""One shard's task and its cached result. All executors run these."""

import json
import shutil
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from stancemap import errors
from stancemap.io.atomic import PARTIAL_PREFIX
from stancemap.io.store import Store
from stancemap.pipeline.failures import translate_system_errors
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.stage import ShardContext, ShardResult


@dataclass(frozen=True)
class ShardTask:
    """A task function, its shard, and the cache directory named after their digest."""

    function: Callable[[Any, ShardContext], object]
    shard: object
    store: Store

    def load_result(self, hasher: ContentHasher) -> ShardResult | None:
        """Return the cached result if it exists and matches its digest."""
        output_directory = self.store.get_path("out")
        try:
            value, digest = self.store.read_json("done.json")
        except OSError, ValueError, TypeError:
            return None
        return (
            ShardResult(output_directory, value)
            if digest == hasher.hash_value([value, output_directory])
            else None
        )

    def run_shard(self, device: str) -> None:
        """Call the task function, which resumes from its checkpoint if there is one."""
        # A cluster job can outlive the run that submitted it.
        with FileLock(self.store.prepare_path("lock")):
            if self.load_result(ContentHasher()):
                return
            self.store.remove_path("out")
            context = ShardContext(
                self.store.get_path("out"), self.store.get_path("checkpoint"), device
            )
            context.output_directory.mkdir()
            context.checkpoint_directory.mkdir(exist_ok=True)
            value = json.loads(json.dumps(self.function(self.shard, context)))
            self.store.write_json(
                "done.json", [value, ContentHasher().hash_value([value, context.output_directory])]
            )
            self.remove_temporary_files()

    def remove_temporary_files(self) -> None:
        """Delete a finished task's checkpoint, and the partial writes of killed processes."""
        for name in ("checkpoint", f"{PARTIAL_PREFIX}*"):
            for directory in self.store.root.glob(name):
                shutil.rmtree(directory, ignore_errors=True)

    def run_capturing_error(self, device: str) -> Exception | None:
        """Call `run_shard`, and return any exception in a picklable form."""
        try:
            with translate_system_errors():
                self.run_shard(device)
        except errors.StancemapError as error:
            # A subclass from another module may have attributes that do not pickle.
            return errors.create_error(type(error).__name__, str(error))
        except Exception:
            return RuntimeError(f"A task failed in another process:\n{traceback.format_exc()}")
        return None
