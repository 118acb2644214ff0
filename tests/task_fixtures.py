"""Task functions for the tests of executors. Other processes import them from here."""

import os
import time
from pathlib import Path

from stancemap.errors import InputError


def square_number(shard, context):
    number, log = shard
    with Path(log).open("a") as file:
        file.write(f"{number}\n")
    if number < 0:
        raise InputError(f"{number} is negative.")
    (context.output_directory / "square.txt").write_text(str(number**2))
    return {"square": number**2, "device": context.device, "pid": os.getpid()}


def count_steps(shard, context):
    """Execute three checkpointed steps. The last blocks until a file named `go` exists."""
    name, directory = shard
    for step in range(len(list(context.checkpoint_directory.iterdir())), 3):
        while step == 2 and not Path(directory, "go").exists():
            Path(directory, f"{name}.waiting").write_text(str(os.getpid()))
            time.sleep(0.1)
        with Path(directory, f"{name}.log").open("a") as file:
            file.write(str(step))
        (context.checkpoint_directory / str(step)).touch()
    return name


def exit_process(shard, context):
    os._exit(9)


def wait_until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.02)
    return result
