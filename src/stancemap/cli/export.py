"""`stancemap export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options


def export(
    study_directory: options.StudyDirectory,
    community: Annotated[int, Argument(help="The community's number.")],
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="A new directory for the model.")
    ],
    method: Annotated[
        str | None, Option(metavar="NAME", help="Whose model, if several methods trained one.")
    ] = None,
) -> None:
    """Write a community's language model as a directory that transformers loads."""
    from stancemap.progress import logger
    from stancemap.study import Study

    path = Study.open(study_directory).export_model(community, out, method)
    logger.info(
        f"Wrote {path}. It can repeat the posts that it learned from, so share it with care."
    )
