"""Shared by all benchmarks: measuring a call in a new process, and printing a Markdown table."""

import multiprocessing
import os
import platform
import resource
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Measurement[T]:
    """A function's return value, duration and peak resident memory."""

    value: T
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure_call[T](function: Callable[..., T], *arguments: Any, **options: Any) -> Measurement[T]:
    """Call a module-level function in a new process; its arguments and result must pickle.

    The time includes imports made inside the function. Peak memory is that of the largest
    process: the new one or any that it started.
    """
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_time_call, function, arguments, options).result()


def _time_call[T](
    function: Callable[..., T], arguments: Sequence[Any], options: Mapping[str, Any]
) -> Measurement[T]:
    cpu, start = sum(os.times()[:4]), time.perf_counter()
    value = function(*arguments, **options)
    return Measurement(
        value, time.perf_counter() - start, sum(os.times()[:4]) - cpu, _get_peak_mb()
    )


def _get_peak_mb() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if platform.system() == "Darwin":
        return max(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, children) / 2**20
    # On Linux ru_maxrss starts at the parent's peak, while VmHWM belongs to this process alone.
    self_peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return max(self_peak, children) / 2**10


def print_table(rows: Sequence[Mapping[str, object]], title: str = "") -> None:
    """Print rows as a Markdown table, with the keys as its header."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    if title:
        print(f"### {title}\n")
    for cells in [header, ["---"] * len(header), *([r.get(k, "") for k in header] for r in rows)]:
        print("| " + " | ".join(map(_format_cell, cells)) + " |")
    print(flush=True)


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
