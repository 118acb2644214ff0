"""The logger and progress bars, which write to stderr."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class ConsoleHandler(logging.Handler):
    """Print log records through the console, so that they do not overwrite a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record))


logger = logging.getLogger("stancemap")
logger.addHandler(ConsoleHandler())
logger.setLevel(logging.INFO)
logger.propagate = False


@contextmanager
def show_progress(
    description: str, total: float, completed: float = 0
) -> Iterator[Callable[[float], None]]:
    """Show a progress bar, and yield a function that advances it by an amount."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=True,
        disable=not (console.is_terminal or console.is_jupyter),
        refresh_per_second=2,
    ) as display:
        task = display.add_task(description, total=total, completed=int(completed))
        yield lambda amount: display.advance(task, amount)
