"""`stancemap evaluate`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options


def evaluate(
    scores: Annotated[
        Path, Argument(metavar="SCORES", help="method, prompt, seed, community, target, stance.")
    ],
    shares: Annotated[
        Path, Option(metavar="FILE", help="community, liberal_share; largest community first.")
    ],
    survey: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="anes2020 (default), anes2020-ideology, or a file."),
    ] = None,
    top: Annotated[
        int, Option(metavar="N", min=1, help="Communities that the ranking of targets covers.")
    ] = 10,
    config: options.ConfigFile = None,
    assignments: options.Assignments = None,
) -> None:
    """Check scores against a survey, and print the rank correlations as CSV."""
    from stancemap.evaluation.check import evaluate_scores
    from stancemap.evaluation.inputs import read_scores, read_shares
    from stancemap.evaluation.rankings import summarize_correlations
    from stancemap.evaluation.ratings import SIDES
    from stancemap.io.tables import write_csv
    from stancemap.pipeline.settings import resolve_config
    from stancemap.progress import logger

    settings = resolve_config(options.collect_settings(assignments, {"survey": survey}), config)
    poles = settings.outlets.poles or SIDES
    result = evaluate_scores(read_scores(scores), read_shares(shares), settings.survey, poles, top)
    for note in result.notes:
        logger.info(note)
    write_csv(summarize_correlations(result.correlations), sys.stdout)
