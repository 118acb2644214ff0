"""`stancemap discover`"""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stancemap.cli import options
from stancemap.errors import SettingsError


def discover(
    posts: Annotated[
        list[str],
        Argument(metavar="POSTS...|DIR", help="Files, directories or globs, or a study directory."),
    ],
    top: Annotated[int, Option(metavar="N", min=1, help="How many targets to propose.")] = 25,
    config: options.ConfigFile = None,
    assignments: options.Assignments = None,
) -> None:
    """Propose the targets that the posts argue about, as a targets file on stdout."""
    from stancemap.io.store import File, Store
    from stancemap.io.tables import write_csv
    from stancemap.study import Study, run

    if len(posts) == 1 and Store(Path(posts[0]).expanduser()).has_path(File.MARKER):
        if config or assignments:
            raise SettingsError(
                f"{posts[0]} is a study and has its own settings. Omit --config and --set."
            )
        table = Study.open(posts[0]).discover_targets(top)
    else:
        settings = options.collect_settings(assignments, {}) | {"executor": "local"}
        with tempfile.TemporaryDirectory() as study_directory:
            study = run(posts, study_directory, config=config, until="ingest", settings=settings)
            table = study.discover_targets(top)
    write_csv(table, sys.stdout)
