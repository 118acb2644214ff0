"""`stancemap poll`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options
from stancemap.config.poll import PASSAGES_PER_COMMUNITY


def poll(
    study_directory: options.StudyDirectory,
    questions: Annotated[
        Path,
        Argument(
            metavar="QUESTIONS",
            help="A table with columns question_id, question and option: one row per option.",
        ),
    ],
    per_community: Annotated[
        int, Option(metavar="N", help="Passages to score per question and community.")
    ] = PASSAGES_PER_COMMUNITY,
) -> None:
    """Estimate each community's answers to multiple-choice questions, as CSV on stdout."""
    from stancemap.io.tables import write_csv
    from stancemap.study import Study

    answers = Study.open(study_directory).estimate_answers(questions, per_community=per_community)
    write_csv(answers, sys.stdout)
