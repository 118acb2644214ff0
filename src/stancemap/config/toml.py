"""Reading and formatting TOML settings files."""

import re
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from stancemap.config.root import Config, get_preset_settings, get_sections
from stancemap.config.section import Section
from stancemap.errors import SettingsError
from stancemap.io import compression as files

STUDY_HEADER = "# The settings of this stancemap study. `stancemap run --config` takes them back.\n"


def read_settings(path: Path) -> dict[str, Any]:
    """Parse the settings file at `path`."""
    try:
        return tomllib.loads(files.decode_text(path.read_bytes(), path.name))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        escape_error = re.search("Unescaped|hex value", str(error))
        hint = " Put a path with backslashes in single quotes." if escape_error else ""
        raise SettingsError(f"{path} is not valid TOML: {error}.{hint}") from None


def format_settings(config: Config) -> str:
    """Return the content of a study's study.toml."""
    return f"{STUDY_HEADER}\n{tomli_w.dumps(config.dump_public_settings())}"


def format_template(preset: str) -> str:
    """Return a settings file with each setting's description and its default commented out."""
    defaults = Config.model_validate(get_preset_settings(preset)).dump_settings()
    del defaults["targets"]
    lines = [
        "# Settings for `stancemap run POSTS -o DIR --config study.toml`.",
        "# To change one, remove the # before it. Paths are relative to this file.",
        *_format_section(Config, defaults),
    ]
    for name, section in get_sections().items():
        lines += ["", "", f"[{name}]", *_format_section(section, defaults[name])]
    return "\n".join(lines).replace("\n# preset = ", "\npreset = ") + "\n"


def _format_section(section: type[Section], defaults: dict[str, Any]) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if field.description:
            yield ""
            yield from (f"## {line}" for line in textwrap.wrap(field.description, 96))
            yield (
                f"# {name} = {format_inline_value(defaults[name])}"
                if name in defaults
                else f"# {name} ="
            )


def format_inline_value(value: object) -> str:
    """Format `value` as single-line TOML."""
    if isinstance(value, list):
        return f"[{', '.join(map(format_inline_value, value))}]"
    if isinstance(value, dict):
        entries = (" = ".join(map(format_inline_value, item)) for item in value.items())
        return f"{{{', '.join(entries)}}}"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").strip()
