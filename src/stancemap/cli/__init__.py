"""The `stancemap` command. Each subcommand imports its dependencies when it is invoked."""

import io
import os
import sys
from typing import Annotated

import typer

import stancemap
from stancemap.cli import (
    agree,
    ask,
    demo,
    discover,
    download,
    evaluate,
    export,
    init,
    inspect,
    labels,
    poll,
    report,
    run,
    score,
    serve,
    status,
    train_scorer,
)
from stancemap.errors import StancemapError
from stancemap.pipeline.failures import translate_system_errors

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    inspect.inspect,
    discover.discover,
    run.run,
    status.status,
    ask.ask,
    poll.poll,
    report.report,
    evaluate.evaluate,
    score.score,
    serve.serve,
    labels.labels,
    train_scorer.train_scorer,
    agree.agree,
    export.export,
    init.init,
    download.download,
):
    app.command()(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"stancemap {stancemap.__version__}")
        raise typer.Exit


@app.callback()
def _handle_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the communities in a dump of posts, and what each thinks of a person, group or issue."""


def main() -> None:
    """Run the command. A `StancemapError` is printed without a traceback, with exit status 1."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # CSV output is UTF-8 in every locale
    try:
        with translate_system_errors():
            app(prog_name="stancemap")
    except StancemapError as error:
        sys.exit(str(error))
