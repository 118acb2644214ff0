"""`stancemap download`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from stancemap.cli import options


def download(
    study_directory: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A study, to take the settings from.")
    ] = None,
    config: options.ConfigFile = None,
    preset: options.Preset = None,
    methods: options.Methods = None,
    assignments: options.Assignments = None,
) -> None:
    """Fetch a study's models, for machines with no internet."""
    from stancemap.io.store import File
    from stancemap.pipeline import downloads, order
    from stancemap.pipeline.settings import resolve_config
    from stancemap.progress import logger
    from stancemap.scoring import registry
    from stancemap.scoring.backends.models import fetch_model

    settings = options.collect_settings(assignments, {"preset": preset, "methods": methods})
    resolved = resolve_config(
        settings, config or (study_directory / File.SETTINGS if study_directory else None)
    )
    names = downloads.list_required_models(resolved, order.load_stages())
    names += filter(None, map(registry.get_base_model, registry.list_variants(resolved.score)[1:]))
    for name in names:
        fetch_model(name)
        logger.info(f"{name} is ready.")
