"""Built-in targets, and resolution of user-defined targets from names or a file."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import get_args

from stancemap.config.target import Target
from stancemap.errors import StancemapError
from stancemap.languages.spelling import fold_text
from stancemap.targets.aliases import (
    EXCLUSION_PREFIX,
    Kind,
    derive_aliases,
    get_core_name,
    get_distinctive_surname,
    infer_kind,
    infer_plural,
)
from stancemap.targets.statements import MAX_STATEMENT_LENGTH, is_statement, validate_statement

MAX_NAME_LENGTH = 100
MAX_TARGETS = 5000

_COLUMN_SYNONYMS = {
    "target": ["targets", "target_name", "name"],
    "aliases": ["alias", "also_known_as", "synonyms", "keywords"],
    "kind": ["type"],
    "plural": ["is_plural"],
}
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_PLURALS = dict.fromkeys(["yes", "y", "true", "1"], True)
_PLURALS |= dict.fromkeys(["no", "n", "false", "0"], False)
_LIST_MARKER = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_CELL_DELIMITER = re.compile(r"[\t;|]|,(?![ \d])")


@cache
def load_builtin_targets() -> tuple[Target, ...]:
    """Return the 30 targets of the ANES 2020 survey."""
    table = tomllib.loads((files("stancemap") / "data" / "targets.toml").read_text("utf-8"))
    return tuple(
        Target(name=name, **entry | {"aliases": _split_aliases(entry["aliases"])})
        for name, entry in table.items()
    )


def find_builtin_target(name: str) -> Target | None:
    """Return the built-in target that has `name` as its name or, for a person, as an alias."""
    return _index_builtin_targets().get(_make_lookup_key(name))


def resolve_target(
    name: str, aliases: Iterable[str] = (), plural: bool | None = None, kind: Kind | None = None
) -> Target:
    """Fill in the unset fields from the built-in target called `name`, or infer them."""
    name = _validate_name(name, kind)
    explicit_aliases = [_validate_name(alias, kind) for alias in aliases]
    if kind == "statement" or (kind is None and is_statement(name)):
        validate_statement(name)
        return Target(name=name, aliases=tuple(explicit_aliases), kind="statement")
    builtin_target = find_builtin_target(name)
    if builtin_target and kind in (None, builtin_target.kind):
        kind, derived_aliases = builtin_target.kind, [builtin_target.name, *builtin_target.aliases]
        plural = builtin_target.plural if plural is None else plural
    else:
        kind = kind or infer_kind(name)
        plural = infer_plural(name, kind) if plural is None else plural
        # "Trump" alone is not Melania Trump.
        derived_aliases = [
            alias
            for alias in derive_aliases(name, kind, plural)
            if kind != "person" or not find_builtin_target(alias)
        ]
    unique_names = dict.fromkeys(
        alias for alias in (*explicit_aliases, *derived_aliases) if alias != name
    )
    return Target(name=name, aliases=tuple(unique_names), plural=plural, kind=kind)


def resolve_target_names(names: Iterable[str]) -> tuple[Target, ...]:
    """Resolve each distinct entry of `names` to a target."""
    unique_names: dict[str, str] = {}
    for name in names:
        unique_names.setdefault(fold_text(_validate_name(name)), name)
    return _exclude_shared_surnames([resolve_target(name) for name in unique_names.values()])


def read_targets(path: Path) -> tuple[Target, ...]:
    """Read a table with `target` and optionally `aliases`, `plural` and `kind`, or a plain list."""
    from stancemap.io.tables import read_table

    table = read_table(path, ["target"], _COLUMN_SYNONYMS, optional_header=True)
    if len(table) > MAX_TARGETS:
        raise StancemapError(f"{path.name} has {len(table):,} targets; the limit is {MAX_TARGETS}.")
    is_plain_list = len(table.columns) == 1
    targets: dict[str, Target] = {}
    for line, row in table.iterrows():
        try:
            if is_plain_list and row["target"].startswith(("# ", "```")):
                continue
            target = resolve_target(
                _parse_list_item(row["target"]) if is_plain_list else row["target"],
                _split_aliases(row.get("aliases", "")),
                _parse_choice(row.get("plural", ""), _PLURALS, "plural is yes or no"),
                _parse_choice(
                    row.get("kind", ""), _KINDS, "kind is person, group, issue or statement"
                ),
            )
            existing_target = targets.setdefault(fold_text(target.name), target)
            if not is_plain_list and existing_target != target:
                raise StancemapError(
                    f"{existing_target.name!r} is listed twice. Merge the two rows."
                )
        except StancemapError as error:
            raise StancemapError(f"{path.name}, line {line}: {error}") from None
    if not targets:
        raise StancemapError(f"{path.name} lists no target. Write one a line.")
    return _exclude_shared_surnames(
        list(targets.values()), explicit_aliases=_split_aliases("|".join(table.get("aliases", [])))
    )


def _exclude_shared_surnames(
    targets: Sequence[Target], explicit_aliases: Sequence[str] = ()
) -> tuple[Target, ...]:
    """Add an exclusion for each derived surname that two of `targets` share."""
    surnames = {t.name: get_distinctive_surname(t.name) for t in targets if t.kind == "person"}
    surname_counts = Counter(surnames.values())
    resolved_targets = []
    for target in targets:
        derived_surname = surnames.get(target.name)
        is_shared = (
            derived_surname in target.aliases
            and surname_counts[derived_surname] > 1
            and derived_surname not in explicit_aliases
        )
        if is_shared and not find_builtin_target(target.name):
            target = target.model_copy(
                update={"aliases": (*target.aliases, f"{EXCLUSION_PREFIX}{derived_surname}")}
            )
        resolved_targets.append(target)
    return tuple(resolved_targets)


@cache
def _index_builtin_targets() -> dict[str, Target]:
    """Index people by all aliases, and groups by name only, as their aliases may be narrower."""
    return {
        _make_lookup_key(name): target
        for target in load_builtin_targets()
        for name in (target.name, *(target.aliases if target.kind == "person" else ()))
        if not name.startswith(EXCLUSION_PREFIX)
    }


def _make_lookup_key(name: str) -> str:
    return fold_text(get_core_name(name))


def _validate_name(name: str, kind: Kind | None = None) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not any(unicodedata.category(character)[0] in "LNS" for character in name):
        raise StancemapError(f"A target or alias needs a letter or digit, but one is {name!r}.")
    is_sentence = kind == "statement" or (kind is None and is_statement(name))
    if len(name) > (max_length := MAX_STATEMENT_LENGTH if is_sentence else MAX_NAME_LENGTH):
        raise StancemapError(
            f"A target or alias has at most {max_length} characters, "
            f"but {name[:30]!r}... has {len(name)}."
        )
    return name


def _parse_list_item(line: str) -> str:
    if quoted := re.fullmatch(r'["“](.+)["”],?', line):
        return quoted[1]
    name = _LIST_MARKER.sub("", line).rstrip(",;")
    if _CELL_DELIMITER.search(name):
        raise StancemapError(
            f"{name[:40]!r} looks like several cells. Write one target a line, "
            "or add a header row such as target,aliases."
        )
    return name


def _split_aliases(cell: str) -> list[str]:
    """Split `cell` at `|`, or at commas and semicolons if it contains no `|`."""
    parts = cell.split("|") if "|" in cell else re.split(r";|,(?! ?[JS]r\b)", cell)
    return [part.strip() for part in parts if part.strip() not in ("", "NA", "N/A", "n/a", "-")]


def _parse_choice[T](cell: str, choices: Mapping[str, T], expectation: str) -> T | None:
    if cell and cell.lower() not in choices:
        raise StancemapError(f"{expectation}, not {cell[:30]!r}.")
    return choices.get(cell.lower())
