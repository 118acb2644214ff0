"""Reader of outlet lean tables, built-in or user-supplied."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.io.tables import MISSING_VALUES, parse_numbers, read_table
from stancemap.outlets.poles import DEFAULT_POLES, Poles, order_poles, parse_lean

DATA_DIRECTORY = Path(__file__).parent.parent / "data"
BUILT_IN_TABLE = DATA_DIRECTORY / "outlets.csv"
COLUMN_ALIASES = {
    "domain": ("domains", "url", "website", "site", "host", "source", "outlet"),
    "lean": ("bias", "score", "leaning", "bias_rating", "ideology", "slant", "rating", "side"),
    "aliases": ("alias", "short_domains"),
}

_URL_PATTERN = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@]*@)?([^/?#:]*)[^/]*(.*)", re.DOTALL)
_HOST_PATTERN = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})+")
_HOST_PREFIX_PATTERN = re.compile(r"(?:www\d?|m|mobile|amp)\.(?=.+\.)")


@dataclass(frozen=True)
class Ratings:
    """Rows of `domain`, `name`, `lean` (-1 to 1, or NaN), `aliases` and `is_whole_site`.

    `is_whole_site` is false for a row that rates only a section of its site.
    """

    rows: pd.DataFrame
    poles: Poles


def parse_host(url: str) -> str | None:
    """Return the normalized host of `url` (a URL or domain), or None if it has no valid host."""
    host = _split_url(url)[0].rstrip(".,;!)]'\"")
    if len(host) > 253 or not _HOST_PATTERN.fullmatch(host):
        return None
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    prefix = _HOST_PREFIX_PATTERN.match(host)
    return host[prefix.end() :] if prefix else host


def _split_url(url: str) -> tuple[str, str]:
    match = _URL_PATTERN.match(url.strip().lower())
    assert match  # every part of the pattern is optional
    return match[1], match[2].strip("/")


def read_ratings(path: Path, poles: Poles | None = None) -> Ratings:
    """Read a table of outlets whose leans are numbers, left-to-right words or two pole names."""
    table = read_table(path, ["domain", "lean"], COLUMN_ALIASES)
    if table.empty:
        raise InputError(f"{path.name} lists no outlets.")

    def parse_domain_cell(line: object, cell: str) -> str:
        if host := parse_host(cell):
            return host
        raise InputError(
            f"{path.name}, line {line}: {cell[:60]!r} is not a domain such as example.com."
        )

    table = table.reindex(columns=["domain", "lean", "name", "aliases"], fill_value="")
    lean, poles = _parse_leans(table, path.name, poles)
    rows = pd.DataFrame(
        {
            "domain": [parse_domain_cell(line, cell) for line, cell in table["domain"].items()],
            "name": [" ".join(name.split()) for name in table["name"]],
            "lean": lean,
            "aliases": [
                [parse_domain_cell(line, alias) for alias in re.findall(r"[^|;,\s]+", cell)]
                for line, cell in table["aliases"].items()
            ],
            "is_whole_site": [not _split_url(cell)[1] for cell in table["domain"]],
        }
    )
    return Ratings(rows, poles)


def _parse_leans(
    table: pd.DataFrame, file_name: str, poles: Poles | None
) -> tuple[pd.Series[float], Poles]:
    cells = table["lean"].mask(
        table["lean"].str.lower().isin([*MISSING_VALUES, "unrated", "unknown"]), ""
    )
    rated = cells[cells != ""]
    if rated.str.fullmatch(r"\W*\d[\W\d]*([eE][-+]?\d+)?").mean() > 0.5:
        lean = parse_numbers(table.assign(lean=cells), "lean", missing=True)
        if not lean.min() < 0 < lean.max():
            raise InputError(
                f"The leans in {file_name} run from {lean.min():g} to {lean.max():g}, so its "
                "centre is unknown. Use negative values for one side, 0 for the centre and "
                "positive values for the other."
            )
        return lean / lean.abs().max(), poles or DEFAULT_POLES

    lean_by_label = {cell: parse_lean(cell) for cell in rated.unique()}
    custom_labels = [cell for cell, value in lean_by_label.items() if value is None]
    if custom_labels and len({value for value in lean_by_label.values() if value}) > 1:
        line_number = rated.index[rated == custom_labels[0]][0]
        raise InputError(
            f"{file_name}, line {line_number}: {custom_labels[0][:40]!r} is not a lean such as "
            "left, lean left, center or right. Correct it, or leave the cell empty."
        )
    if custom_labels:
        # With custom pole names, only centre labels keep their parsed lean.
        sided = rated[rated.map(lean_by_label) != 0]
        poles = order_poles(sided, file_name, poles)
        sign = {poles[0].casefold(): -1.0, poles[1].casefold(): 1.0}
        lean_by_label |= {cell: sign[cell.casefold()] for cell in sided.unique()}
    elif poles and (parse_lean(poles[0]) or 0) > 0:
        # `poles[0]` is the right-wing pole, and the first pole always has negative leans.
        lean_by_label = {cell: -(value or 0.0) for cell, value in lean_by_label.items()}
    return cells.map(lean_by_label).astype(float), poles or DEFAULT_POLES
