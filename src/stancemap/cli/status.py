"""`stancemap status`"""

import typer

from stancemap.cli import options


def status(study_directory: options.StudyDirectory) -> None:
    """Show which stages are done, stale and left."""
    from stancemap.study import Study

    for name, stage in Study.open(study_directory).status().items():
        typer.echo(f"{name:<12} {stage.state:<6} {stage.reason}".rstrip())
