"""`stancemap serve`"""

from typing import Annotated

from typer import Option

from stancemap.cli import options


def serve(
    study_directory: options.StudyDirectory,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="Port on 127.0.0.1; 0 selects a free one.")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Serve a local page for reading and labelling passages, and print its URL on stdout."""
    from stancemap.app.server import serve_study
    from stancemap.study import Study

    serve_study(Study.open(study_directory), port, browser)
