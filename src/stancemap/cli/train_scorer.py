"""`stancemap train-scorer`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options


def train_scorer(
    labels: Annotated[
        list[Path],
        Argument(
            metavar="LABELS...", help="Tables of text, target and label, or labelled studies."
        ),
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new directory.")],
    base: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="The scorer or encoder to tune. Default: the bundled one."),
    ] = None,
    assignments: options.Assignments = None,
) -> None:
    """Tune the scorer on your labels, and print its held-out accuracy before and after as CSV."""
    from stancemap.io.tables import write_csv
    from stancemap.pipeline import tuning
    from stancemap.pipeline.settings import resolve_config
    from stancemap.progress import logger

    config = resolve_config(options.collect_settings(assignments, {"score.model": base}), None)
    write_csv(tuning.train_scorer(labels, out, config), sys.stdout)
    logger.info(f"Wrote {out}. If it is the better scorer, run with --set score.model={out}.")
