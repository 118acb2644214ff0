"""`stancemap init`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from stancemap.cli import options
from stancemap.errors import SettingsError


def init(
    file: Annotated[
        Path, Argument(metavar="[FILE]", help="The file to write, or its directory.")
    ] = Path("study.toml"),
    preset: options.Preset = None,
) -> None:
    """Write a study.toml that explains every setting."""
    from stancemap.config import toml
    from stancemap.io.store import File, Store
    from stancemap.pipeline.settings import resolve_config
    from stancemap.progress import logger

    if file.is_dir() or not file.suffix:
        file /= File.SETTINGS
    if file.exists():
        raise SettingsError(f"{file} exists already. Name another file, or delete it first.")
    text = toml.format_template(
        resolve_config(options.collect_settings(None, {"preset": preset})).preset
    )
    Store(file.parent).write_text(file.name, text)
    logger.info(f"Wrote {file}. Edit it, then pass it to `stancemap run` with --config.")
