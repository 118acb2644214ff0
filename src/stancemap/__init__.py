"""Communities in social-media posts, and their stances."""

from typing import TYPE_CHECKING

from stancemap.errors import (
    InputError,
    MissingDependencyError,
    ModelError,
    ResourceError,
    SettingsError,
    StancemapError,
    StudyBusyError,
    StudyError,
)

if TYPE_CHECKING:
    from stancemap.study import Study, run

__all__ = [
    "InputError",
    "MissingDependencyError",
    "ModelError",
    "ResourceError",
    "SettingsError",
    "StancemapError",
    "Study",
    "StudyBusyError",
    "StudyError",
    "run",
]


def __getattr__(name: str) -> object:
    """Import `Study` and `run` on first access, to keep the command's start-up time low."""
    if name == "__version__":
        from importlib.metadata import version

        return version("stancemap")
    if name in __all__:
        from stancemap import study

        return getattr(study, name)
    raise AttributeError(f"module 'stancemap' has no attribute {name!r}")
