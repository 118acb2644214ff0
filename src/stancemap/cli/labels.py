"""`stancemap labels`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from stancemap.cli import options
from stancemap.errors import SettingsError


def labels(
    study_directory: options.StudyDirectory,
    size: Annotated[int, Option(min=1, metavar="N", help="Number of passages to draw.")] = 300,
    import_path: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Add a filled-in file to the study's labels."),
    ] = None,
    coder: Annotated[
        str | None, Option(metavar="NAME", help="The coder of the imported labels.")
    ] = None,
    export: Annotated[
        bool, Option("--export", help="Write the study's labels as CSV on stdout.")
    ] = False,
) -> None:
    """Draw a random sample of passages to label as CSV on stdout, or import or export labels.

    The CSV quotes posts: keep it private. Write favor, against or none in the label column,
    import the file, then run the study again.
    """
    from stancemap.io.tables import write_csv
    from stancemap.progress import logger
    from stancemap.study import Study

    if export and import_path:
        raise SettingsError("--import and --export cannot be used together.")
    if coder and not import_path:
        raise SettingsError("--coder requires --import FILE.")
    study = Study.open(study_directory)
    if import_path:
        label_count = study.import_labels(import_path, coder)
        logger.info(f"Imported {label_count:,} labels. Run the study again to apply them.")
    else:
        write_csv(study.export_labels() if export else study.to_label(size), sys.stdout)
