"""The base class of settings sections, and the types of path settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer, SerializationInfo


class Section(BaseModel):
    """An immutable group of settings that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


PathRewriter = Callable[[str, Callable[[Path], bool]], str]
"""Maps the value of a path setting and its existence predicate to the serialised value."""


def _create_path_serializer(exists: Callable[[Path], bool]) -> PlainSerializer:
    def serialize_path(value: str, info: SerializationInfo) -> str:
        rewrite: PathRewriter | None = info.context
        return rewrite(value, exists) if rewrite else value

    return PlainSerializer(serialize_path)


UserFile = Annotated[str, _create_path_serializer(Path.is_file)]
"""A file path or a built-in name. The content is fingerprinted; only the base name is shared."""

ModelName = Annotated[str, _create_path_serializer(Path.is_dir)]
"""A hub name, or a model directory, which is fingerprinted and shared like a `UserFile`."""
