"""The models that a study needs, and their revisions."""

from collections.abc import Iterable
from pathlib import Path

from stancemap.config import Config
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.stage import Stage
from stancemap.scoring.backends.models import find_local_model


def list_required_models(config: Config, stages: Iterable[Stage]) -> list[str]:
    """Return the distinct models that the enabled `stages` load."""
    enabled_stages = [stage for stage in stages if stage.is_enabled(config)]
    return list(dict.fromkeys(name for stage in enabled_stages for name in stage.models(config)))


def get_model_revision(name: str, hasher: ContentHasher) -> str | None:
    """Return the digest of a model directory, or the commit of a hub model's cached copy."""
    if Path(name).is_dir():
        return hasher.hash_path(Path(name))
    snapshot_directory = find_local_model(name)
    return snapshot_directory.name if snapshot_directory else None
