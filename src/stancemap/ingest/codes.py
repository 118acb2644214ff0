"""Conversion of language and country values, such as `English` and `USA`, to two-letter codes."""

import re
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

_NO_LANGUAGE = re.compile(r"und|zxx|art|q[a-t][a-z]|na|nan|none|null|unknown")
_LEGACY_LANGUAGES = {"in": "id", "iw": "he"}
_COUNTRY_SYNONYMS = {"UK": "GB", "UNITED STATES OF AMERICA": "US", "TURKEY": "TR"}


def map_values(column: pa.ChunkedArray, function: Callable[[str], str | None]) -> pa.Array:
    """Apply `function` once to each distinct non-null value."""
    encoded = pc.dictionary_encode(column.combine_chunks())
    values = [function(value) for value in encoded.dictionary.to_pylist()]
    return pa.array(values, pa.string()).take(encoded.indices)


def normalize_languages(cell: str) -> str | None:
    """Return the comma-separated ISO 639 codes of the tags or English names in `cell`."""
    names = re.findall(r"([a-z]{2,})(?:[-_]\w+)*", cell.lower().partition("(")[0])
    codes = [
        _LEGACY_LANGUAGES.get(name, name) if len(name) == 2 else _load_languages().get(name, name)
        for name in names
        if not _NO_LANGUAGE.fullmatch(name)
    ]
    return ",".join(dict.fromkeys(codes)) or None


def normalize_country(cell: str) -> str | None:
    """Return the ISO 3166 alpha-2 code of a code or an English name. Other values are kept."""
    name = cell.strip().upper()
    name = _COUNTRY_SYNONYMS.get(name, name)
    return (_load_countries().get(name, name) if len(name) > 2 else name) or None


@cache
def _load_languages() -> dict[str, str]:
    from babel.core import Locale, get_global

    names = {name.lower(): code for code, name in Locale("en").languages.items()}
    pairs = {**get_global("language_aliases"), **names}.items()
    return {name: code.partition("_")[0] for name, code in pairs}


@cache
def _load_countries() -> dict[str, str]:
    from babel.core import Locale, get_global

    names = {name.upper(): code for code, name in Locale("en").territories.items()}
    return {alias: codes[0] for alias, codes in get_global("territory_aliases").items()} | names
