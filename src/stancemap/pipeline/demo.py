"""The demo's synthetic input files, which are stored inside its study."""

from pathlib import Path
from typing import Any

from stancemap.config import Config
from stancemap.errors import StudyError
from stancemap.io.store import File, Store
from stancemap.pipeline.access import lock_study
from stancemap.pipeline.manifest import Manifest
from stancemap.pipeline.outputs import OutputWriter
from stancemap.pipeline.state import StudyState
from stancemap.synthetic import write_demo


def prepare_demo(store: Store) -> tuple[Path, dict[str, Any]]:
    """Write the synthetic corpus, and return the path of its posts and its settings."""
    settings = Manifest.load(store).settings
    if settings and not settings["posts"]["synthetic"]:
        raise StudyError(f"{store.root} holds a real study. Pass a different --out for the demo.")
    with (
        lock_study(store),
        OutputWriter(StudyState(store, Config(), stages=[])).overwrite_output(File.DEMO),
    ):
        demo = write_demo(store.get_path(File.DEMO))
    return demo.posts, demo.settings
