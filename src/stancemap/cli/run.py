"""`stancemap run`"""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stancemap.cli import options


def run(
    posts: Annotated[list[str], Argument(metavar="POSTS...", help="Files, directories or globs.")],
    out: options.OutputDirectory,
    config: options.ConfigFile = None,
    preset: options.Preset = None,
    methods: options.Methods = None,
    targets: Annotated[
        str | None,
        Option(
            metavar="FILE|NAME",
            help="A CSV, a target a line, or anes2020. Default: selected from the posts.",
        ),
    ] = None,
    survey: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="auto (default), anes2020, anes2020-ideology, none, a file."
        ),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="week|month", help="Also give each stance over time.")
    ] = None,
    executor: Annotated[
        str | None, Option(metavar="local|slurm", help="Where the work runs. Default: local.")
    ] = None,
    until: options.Until = None,
    assignments: options.Assignments = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the expected duration.")] = False,
) -> None:
    """Run a study, or bring it up to date."""
    overrides = {"preset": preset, "methods": methods, "targets": targets, "survey": survey}
    settings = options.collect_settings(
        assignments, overrides | {"estimate.by": by, "executor": executor}
    )
    if dry_run:
        from stancemap.io.store import Store
        from stancemap.pipeline import launch
        from stancemap.pipeline.settings import resolve_config

        resolved = resolve_config(settings, config)
        typer.echo(launch.forecast_run(posts, Store(out.expanduser().absolute()), resolved, until))
    else:
        run_and_summarize(posts, out, config, until, settings)


def run_and_summarize(
    posts: Sequence[str | Path],
    out: Path,
    config: Path | None,
    until: str | None,
    settings: dict[str, Any],
) -> None:
    """Run a study, and log the outcome and the location of the results."""
    from stancemap import study
    from stancemap.io.store import File
    from stancemap.progress import logger

    with _handle_interrupt():
        result = study.run(posts, out, config=config, until=until, settings=settings)
    outcome = "Done." if result.ran else "Nothing has changed."
    if result.store.has_path(File.REPORT):
        logger.info(f"{outcome} Open {out / File.REPORT}; the tables are in {out / 'results'}.")
    else:
        logger.info(f"{outcome} Stopped after {until}; run again without --until to finish.")


@contextmanager
def _handle_interrupt() -> Iterator[None]:
    from stancemap.pipeline.failures import RESUME_ADVICE

    interrupts = []

    def record_interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    # A library may wrap KeyboardInterrupt in its own exception, so the handler records the signal.
    previous_handler = signal.signal(signal.SIGINT, record_interrupt)
    try:
        yield
    except BaseException:
        if not interrupts:
            raise
        typer.echo(f"Interrupted. To resume, {RESUME_ADVICE}", err=True)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGINT, previous_handler)
