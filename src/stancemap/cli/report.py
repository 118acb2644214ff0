"""`stancemap report`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from stancemap.cli import options


def report(
    study_directory: options.StudyDirectory,
    private: Annotated[
        bool, Option("--private", help="Also write a page under work/ with each cell's texts.")
    ] = False,
    charts: Annotated[
        Path | None, Option(metavar="DIR", help="Save every chart there as SVG, PDF and PNG.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="The method of the saved charts.")
    ] = None,
    measure: Annotated[
        str, Option(metavar="NAME", help="Their measure: stance or relative.")
    ] = "stance",
    target: Annotated[
        str | None, Option(metavar="NAME", help="The target of the saved ranking and trends.")
    ] = None,
    community: Annotated[
        int | None, Option(metavar="N", help="The community of the saved ranking.")
    ] = None,
) -> None:
    """Write a study's report again; also its private page or its charts, if asked."""
    from stancemap.errors import SettingsError
    from stancemap.progress import logger
    from stancemap.study import Study

    if not charts and (method, measure, target, community) != (None, "stance", None, None):
        raise SettingsError("--method, --measure, --target and --community require --charts.")
    study = Study.open(study_directory)
    if charts:
        figures = study.charts(method=method, measure=measure, target=target, community=community)
        figures.save(charts)
        logger.info(f"Saved {', '.join(figures.names)} in {charts}.")
    logger.info(f"Wrote {study.report()}.")
    if private:
        logger.info(f"Wrote {study.report(private=True)}. It quotes posts: do not share it.")
