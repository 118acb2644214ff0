"""Settings, one module per section."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stancemap.config.root import Config

__all__ = ["Config"]


def __getattr__(name: str) -> object:
    """Import `Config` on first access, so that `config.methods` does not import pydantic."""
    if name == "Config":
        from stancemap.config.root import Config

        return Config
    raise AttributeError(f"module 'stancemap.config' has no attribute {name!r}")
