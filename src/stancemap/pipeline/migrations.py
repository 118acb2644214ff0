"""Differences between the stored formats of a study, applied in memory when one is read.

When a setting is renamed or removed, or a new setting's default does not describe what an earlier
release computed, add it to the `Migration` of the previous format.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stancemap.config.root import get_sections
from stancemap.io.store import Store

FORMAT = 3


@dataclass(frozen=True)
class Migration:
    """How studies of one format differ from those of the next. Settings have dotted keys."""

    stages: tuple[str, ...]
    """The stages of that format. Reading such a study requires no other stage."""
    renamed_settings: Mapping[str, str] = field(default_factory=dict)
    removed_settings: tuple[str, ...] = ()
    implied_settings: Mapping[str, Any] = field(default_factory=dict)
    """Values for absent settings, where the current default differs from the former behaviour."""
    split_files: Mapping[str, str] = field(default_factory=dict)
    """By directory of the next format, the one file that stands for each file in it."""


MIGRATIONS = {
    1: Migration(
        stages=(
            *("ingest", "communities", "ideology", "network", "mentions", "train", "generate"),
            *("score", "estimate", "evaluate", "report"),
        ),
        implied_settings={"communities.weighting": "count", "ideology.method": "seeds"},
        split_files={"work/models/shared": "work/models/shared.safetensors"},
    ),
    2: Migration(
        stages=(
            *("ingest", "targets", "outlets", "positions", "communities", "ideology"),
            *("network", "flows"),
            *("mentions", "train", "generate", "score", "estimate", "poll", "evaluate", "report"),
        ),
        removed_settings=("generate.contrast",),
    ),
}


def has_stage(format_version: int, stage_name: str) -> bool:
    """Return whether a complete study of `format_version` has a record of that stage."""
    return format_version not in MIGRATIONS or stage_name in MIGRATIONS[format_version].stages


def find_stored_file(store: Store, name: str) -> str:
    """Return the path at which a study of any format stores the current format's file `name`."""
    for migration in MIGRATIONS.values():
        former_name = migration.split_files.get(name.rpartition("/")[0])
        if former_name and store.has_path(former_name):
            return former_name
    return name


def migrate_settings(settings: Mapping[str, Any], format_version: int) -> dict[str, Any]:
    """Convert nested settings that were stored in `format_version` to the current format."""
    sections = get_sections()
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if key in sections and isinstance(value, Mapping):
            flat |= {f"{key}.{name}": entry for name, entry in value.items()}
        else:
            flat[key] = value
    for version in range(format_version, FORMAT):
        migration = MIGRATIONS[version]
        flat = dict(migration.implied_settings) | {
            migration.renamed_settings.get(key, key): value
            for key, value in flat.items()
            if key not in migration.removed_settings
        }
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        section, separator, name = key.partition(".")
        if separator:
            nested.setdefault(section, {})[name] = value
        else:
            nested[key] = value
    return nested
