"""The worker process of the local executor. It exits when its stdin is closed."""

import os
import pickle
import sys
import threading
import traceback
from queue import SimpleQueue

from stancemap.pipeline.executors.tasks import ShardTask
from stancemap.progress import console


def main(device: str) -> None:
    """Read pickled tasks from stdin, and write each one's exception or None to stdout."""
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # library output must not corrupt the pickle stream
    console.quiet = True
    tasks: SimpleQueue[ShardTask] = SimpleQueue()

    def receive_tasks() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        except EOFError, pickle.UnpicklingError:
            pass
        except Exception:
            traceback.print_exc()
        os._exit(0)

    threading.Thread(target=receive_tasks, daemon=True).start()
    while True:
        pickle.dump(tasks.get().run_capturing_error(device), responses)
        responses.flush()


if __name__ == "__main__":
    main(sys.argv[1])
