"""`stancemap score`"""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options
from stancemap.errors import InputError


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with columns text and target.")],
    scorer: Annotated[
        str | None, Option(metavar="NAME", help="Another scorer: a hub name or a directory.")
    ] = None,
    assignments: options.Assignments = None,
) -> None:
    """Score texts from -1 (against the target) to 1 (for it), as CSV on stdout."""
    import pandas as pd

    from stancemap.io.tables import read_table, write_csv
    from stancemap.languages.detection import detect_languages
    from stancemap.pipeline import scoring
    from stancemap.pipeline.settings import resolve_config
    from stancemap.progress import logger
    from stancemap.scoring.protocol import STANCE_MEASURES

    config = resolve_config(options.collect_settings(assignments, {"score.model": scorer}), None)
    table = read_table(file, ["text", "target"], {"language": ["lang"]})
    if duplicates := [name for name in STANCE_MEASURES if name in table]:
        raise InputError(f"{file.name} already has a column {duplicates[0]}. Rename or remove it.")
    rows = table[(table["text"] != "") & (table["target"] != "")]
    declared_codes = (
        rows["language"].str.lower().str.replace("[-_].*", "", regex=True).tolist()
        if "language" in rows
        else None
    )
    languages = detect_languages(rows["text"].tolist(), declared_codes)
    rows = rows[["text", "target"]].assign(language=pd.array(languages, dtype="str"))
    with tempfile.TemporaryDirectory() as cache_directory:
        cached_scorer = scoring.create_cached_scorer(config.score, Path(cache_directory))
        scoring.add_scores([rows], cached_scorer, config.device)
    if len(unread := rows.loc[rows["stance"].isna(), "language"]):
        names = ", ".join(sorted(set(unread.dropna())))
        logger.warning(f"{len(unread):,} texts have no score: the scorer does not read {names}.")
    original = table.set_axis(table.attrs["headings"], axis=1)
    write_csv(original.join(rows[list(STANCE_MEASURES)]), sys.stdout)
