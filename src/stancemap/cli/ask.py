"""`stancemap ask`"""

import sys
from typing import Annotated

from typer import Argument

from stancemap.cli import options


def ask(
    study_directory: options.StudyDirectory,
    targets: Annotated[
        list[str],
        Argument(metavar="TARGET...", help="Put quotes around a name or statement with spaces."),
    ],
) -> None:
    """Estimate stances on new targets, statements or yes/no questions, as CSV on stdout."""
    from stancemap.io.tables import write_csv
    from stancemap.study import Study

    write_csv(Study.open(study_directory).ask(*targets), sys.stdout)
