"""Merging a preset, a settings file and overrides into one validated `Config`."""

import difflib
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from stancemap.config import survey, toml
from stancemap.config.allowed_endpoints import ENDPOINT_SECTIONS, allow_endpoint
from stancemap.config.root import Config, get_preset_settings, get_public_name, get_sections
from stancemap.config.target import Target
from stancemap.errors import SettingsError
from stancemap.io.store import File, Store
from stancemap.pipeline.manifest import Manifest
from stancemap.pipeline.migrations import migrate_settings
from stancemap.targets import registry as targets

Settings = Mapping[str, Any]
"""Nested as in a TOML file, or flat with dotted keys. Values may be unparsed strings."""


def resolve_config(settings: Settings, file: Path | None = None) -> Config:
    """Merge the preset, `file` and `settings`, in increasing precedence, and resolve paths.

    An endpoint in `settings` is added to the user's allowlist; one in `file` is not.
    """
    overrides = _flatten_settings(settings)
    file_settings = _read_file_settings(file) if file else {}
    file_preset = file_settings.get("preset", "quick")
    preset = overrides.get("preset", file_preset)
    if preset != file_preset:  # drop the values that study.toml inherited from its preset
        preset_defaults = _flatten_settings(
            _validate_settings(_flatten_settings(get_preset_settings(file_preset))).dump_settings()
        )
        file_settings = {
            key: value for key, value in file_settings.items() if preset_defaults.get(key) != value
        }

    search_directories = [file.parent, Path()] if file else [Path()]
    file_values = [value for key, value in file_settings.items() if key not in overrides]

    def resolve_path(value: str, exists: Callable[[Path], bool]) -> str:
        path = Path(value).expanduser()
        candidates = (
            [directory / path for directory in search_directories]
            if value in file_values
            else [path]
        )
        if resolved := next((candidate for candidate in candidates if exists(candidate)), None):
            return os.path.abspath(resolved)  # noqa: PTH100 (symbolic links stay unresolved)
        if exists is Path.is_file or value.startswith((".", "/", "~")):
            raise SettingsError(f"The settings name {value}, which does not exist.")
        return value

    merged = _flatten_settings(get_preset_settings(preset)) | file_settings | overrides
    default_targets = "anes2020" if preset == "paper" else "auto"
    merged["targets"] = _resolve_targets(merged.get("targets", default_targets), resolve_path)
    config = _validate_settings(merged)
    resolved = {path: resolve_path(*path) for path in config.list_paths()}
    for section in ENDPOINT_SECTIONS:
        if f"{section}.endpoint" in overrides and (endpoint := getattr(config, section).endpoint):
            allow_endpoint(endpoint)
    return config.rewrite_paths(lambda value, exists: resolved.get((value, exists), value))


def _read_file_settings(file: Path) -> dict[str, Any]:
    """Read `file`. For a study's own study.toml, restore full paths from its manifest."""
    settings, store = toml.read_settings(file), Store(file.parent.absolute())
    if file.name != File.SETTINGS or not store.has_path(File.MARKER):
        return _flatten_settings(settings)
    manifest = Manifest.load(store)
    file_settings = _flatten_settings(migrate_settings(settings, manifest.format))
    recorded_settings = manifest.get_config(store, originals=True).dump_settings()
    for key, value in _flatten_settings(recorded_settings).items():
        if isinstance(value, str) and file_settings.get(key) == get_public_name(value):
            file_settings[key] = value
    # Targets that the study selected stay automatic, unless the user has edited them.
    is_unedited = file_settings.get("targets") == recorded_settings["targets"]
    if manifest.has_automatic_targets and is_unedited:
        file_settings["targets"] = "auto"
    return file_settings


def _flatten_settings(settings: Settings) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if key == "survey" and isinstance(value, str | os.PathLike):
            value = {"file": None} | survey.parse_survey_option(os.fspath(value))
        if key in get_sections() and isinstance(value, Mapping):
            flat |= {f"{key}.{name}": part for name, part in value.items()}
        else:
            flat[key] = value
    return {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in flat.items()}


def _validate_settings(flat: Settings) -> Config:
    fields = {key: field for key, field in Config.model_fields.items() if key not in get_sections()}
    for name, section in get_sections().items():
        fields |= {f"{name}.{key}": field for key, field in section.model_fields.items()}
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        table, _, entry = key.rpartition(".")
        if table in fields and get_origin(fields[table].annotation) is dict:
            group, _, name = table.partition(".")
            value_type = get_args(fields[table].annotation)[1]
            entries = {entry: _parse_value(value, value_type)}
            nested.setdefault(group, {})[name] = nested.get(group, {}).get(name, {}) | entries
            continue
        if key not in fields:
            suggestions = [name for name in fields if name.endswith(f".{key}")]
            suggestions = suggestions or difflib.get_close_matches(key, fields, 1)
            hint = (
                f"Did you mean {' or '.join(suggestions)}?"
                if suggestions
                else "`stancemap init` lists all."
            )
            raise SettingsError(f"There is no setting named {key}. {hint}")
        group, _, name = key.rpartition(".")
        part = nested.setdefault(group, {}) if group else nested
        part[name] = _parse_value(value, fields[key].annotation)
    try:
        return Config.model_validate(nested)
    except ValidationError as error:
        raise _convert_validation_error(error) from None


def _parse_value(text: Any, annotation: Any) -> Any:
    """Return the first interpretation of a command-line string that is valid for `annotation`."""
    if not isinstance(text, str):
        return text
    candidates: list[object] = [text or None, text]
    for source in (text, f"[{text}]"):
        with suppress(tomllib.TOMLDecodeError):
            value = tomllib.loads(f"value = {source}")["value"]
            candidates.insert(0 if text.startswith('"') else len(candidates), value)
    candidates.append([part.strip() for part in text.strip("[]").split(",") if part.strip()])
    for candidate in candidates:
        with suppress(ValidationError):
            TypeAdapter(annotation).validate_python(candidate)
            return candidate
    return candidates[-1] if get_origin(annotation) is tuple else text


def _convert_validation_error(error: ValidationError, prefix: str = "") -> SettingsError:
    first_error = error.errors()[0]
    key = prefix + ".".join(part for part in first_error["loc"][:2] if isinstance(part, str))
    reason = first_error["msg"].removeprefix("Value error, ").rstrip(".")
    reason = reason[0].lower() + reason[1:]
    if isinstance(first_error["input"], Mapping):
        return SettingsError(f"The settings for {key or 'the study'} are not valid: {reason}.")
    return SettingsError(f"The setting {key} cannot be {first_error['input']!r}: {reason}.")


def _resolve_targets(
    value: str | Sequence[str | Target | Mapping[str, Any]],
    resolve_path: Callable[[str, Callable[[Path], bool]], str],
) -> tuple[Target, ...]:
    if isinstance(value, str):
        if value == "auto":
            return ()
        if value == "anes2020":
            return targets.load_builtin_targets()
        if not value.startswith("["):
            return targets.read_targets(Path(resolve_path(value, Path.is_file)))
        value = _parse_value(value, list[str])
    if not isinstance(value, Iterable):
        raise SettingsError("The setting targets must be a file or a list of names.")
    items = list(value)
    try:
        # Names are resolved in one call, so that a shared surname becomes no target's alias.
        resolved_targets = [
            *targets.resolve_target_names(item for item in items if isinstance(item, str))
        ]
        resolved_targets += [_resolve_target(item) for item in items if not isinstance(item, str)]
    except ValidationError as error:
        raise _convert_validation_error(error, "targets.") from None
    names = [target.name.casefold() for target in resolved_targets]
    if not names:
        raise SettingsError("The list of targets is empty. Name at least one.")
    if duplicate_names := [
        target.name for target in resolved_targets if names.count(target.name.casefold()) > 1
    ]:
        raise SettingsError(f"The list of targets has {duplicate_names[0]} twice. Keep one.")
    return tuple(resolved_targets)


def _resolve_target(item: Target | Mapping[str, Any]) -> Target:
    target = Target.model_validate(item)
    if target.model_fields_set == set(Target.model_fields):
        return target
    return targets.resolve_target(**target.model_dump(exclude_unset=True))
