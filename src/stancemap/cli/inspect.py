"""`stancemap inspect`"""

from typing import Annotated

import typer
from typer import Argument, Option

from stancemap.cli import options


def inspect(
    posts: Annotated[list[str], Argument(metavar="POSTS...", help="Files, directories or globs.")],
    config: options.ConfigFile = None,
    targets: Annotated[
        str | None, Option(metavar="FILE", help="The targets whose mentions to count.")
    ] = None,
    show: Annotated[int, Option(metavar="N", min=0, help="How many posts to show.")] = 4,
    assignments: options.Assignments = None,
) -> None:
    """Show how a dump is read, and whether it has enough for a study."""
    from stancemap.pipeline import inspection
    from stancemap.pipeline.settings import resolve_config

    resolved = resolve_config(options.collect_settings(assignments, {"targets": targets}), config)
    typer.echo(inspection.inspect_posts(posts, resolved, show))
