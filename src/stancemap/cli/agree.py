"""`stancemap agree`"""

import sys
from typing import Annotated

from typer import Option

from stancemap.cli import options


def agree(
    study_directory: options.StudyDirectory,
    scorer: Annotated[str, Option(metavar="NAME", help="The second model, or its directory.")],
    per_cell: Annotated[
        int, Option(min=1, metavar="N", help="Texts for each community and target.")
    ] = 10,
) -> None:
    """Compare the study's scorer with another on its responses and mentions, as CSV on stdout."""
    from stancemap.io.tables import write_csv
    from stancemap.study import Study

    write_csv(Study.open(study_directory).agreement(scorer, per_cell), sys.stdout)
