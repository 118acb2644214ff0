"""Tolerant reading of small CSV files and workbooks, and writing of formula-safe CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from stancemap.errors import InputError
from stancemap.io.atomic import write_atomically
from stancemap.io.compression import decode_text, read_bytes
from stancemap.progress import logger

SEPARATORS = ",\t;|"
MAX_TITLE_ROWS = 50
MAX_BYTES = 256 << 20
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".")
_TEXT_COLUMNS = ("target", "name", "prompt", "phrase", "question_id", "option")
_FORMULA = r"'*\s*[=+\-@]"
_FULLWIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CODE_FENCE = r"```\w*"
_SUMMARY_ROW = r"(?i)(grand )?(totals?|sum|average|mean):? +-?\d[\d.,% -]*"

Row = tuple[int, list[str]]

csv.field_size_limit(MAX_BYTES)


def normalize_heading(cell: str) -> str:
    """Normalize a heading: `Liberal Share ` and `liberal-share` are `liberal_share`."""
    return re.sub(r"[\s_-]+", "_", cell.strip("\ufeff").strip().strip('"').lower())


def read_text(path: Path) -> str:
    """Read a whole text file, compressed or not, in any usual encoding."""
    return decode_text(read_bytes(path, MAX_BYTES), path.name)


def iterate_csv_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield each record of CSV text with the line that it starts on."""
    # Strict parsing would also reject a space after a closing quote, which people do type.
    end = "\ue000"
    reader = csv.reader(
        io.StringIO(f"{text}\n{end}", newline=""), delimiter=separator, skipinitialspace=True
    )
    line = 1
    for cells in reader:
        if cells == [end]:
            return
        if cells and cells[-1].endswith(f"\n{end}"):
            raise csv.Error(f"the quotation mark that opens on line {line} is never closed")
        yield line, cells
        line = reader.line_num + 1


def iterate_sheets(path: Path, data: bytes) -> Iterator[list[Row]]:
    """Yield the numbered rows of each sheet of a workbook, with every cell as text."""
    from python_calamine import CalamineError, CalamineWorkbook

    def format_cell(cell: object) -> str:
        exact = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15
        return f"{cell:.0f}" if exact else str(cell)

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            yield [(n, [format_cell(cell) for cell in row]) for n, row in enumerate(rows, 1)]
    except CalamineError as error:
        raise InputError(f"{path.name} is not a readable workbook: {error}.") from None


def find_header(rows: Iterable[Row], is_header: Callable[[list[str]], bool]) -> Row | None:
    """Find the first row whose headings, normalized, satisfy `is_header`."""
    try:
        for line, cells in islice(rows, MAX_TITLE_ROWS):
            names = [normalize_heading(cell) for cell in cells]
            if is_header(names):
                return line, names
    except csv.Error:
        pass
    return None


def read_table(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, Sequence[str]] | None = None,
    *,
    optional_header: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV or workbook that has the `required` columns.

    Headings are normalized, and a column takes its first alias that is present;
    `attrs["headings"]` has them as typed.
    Cells are stripped strings, "" when empty. The index is the line number, for messages.
    With `optional_header`, a file without those headings is a list of `required[0]`, one a line.
    """

    def apply_aliases(names: list[str]) -> list[str]:
        new = {}
        for name, alternatives in (aliases or {}).items():
            new[
                next((n for n in map(normalize_heading, (name, *alternatives)) if n in names), name)
            ] = name
        return [new.get(name, name) for name in names]

    def is_header(names: list[str]) -> bool:
        return set(required) <= set(apply_aliases(names))

    row_iterables: list[Iterable[Row]]
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        worksheets = list(iterate_sheets(path, read_bytes(path, MAX_BYTES)))
        headers, row_iterables = (
            [find_header(rows, is_header) for rows in worksheets],
            list(worksheets),
        )
        lines = [(n, cells[:1]) for n, cells in worksheets[0]] if worksheets else []
    else:
        text = read_text(path)
        headers = [find_header(iterate_csv_rows(text, s), is_header) for s in SEPARATORS]
        row_iterables = [iterate_csv_rows(text, s) for s in SEPARATORS]
        lines = [(n, [line]) for n, line in enumerate(text.splitlines(), 1)]
    candidates = [
        (header, rows) for header, rows in zip(headers, row_iterables, strict=True) if header
    ]
    if not candidates:
        if optional_header:
            return _build_frame(path, [required[0]], lines)
        first = next((cells[0] for _, cells in lines if cells and cells[0].strip()), None)
        raise InputError(
            f"{path.name} needs a header row with {', '.join(required)}, but "
            + (f"it starts with {first[:80]!r}." if first else "it is empty.")
        )
    (start, names), rows = max(candidates, key=lambda pair: len(pair[0][1]))
    rows = iter(rows)
    original_headings = next(cells for line, cells in rows if line == start)
    try:
        table = _build_frame(
            path,
            apply_aliases(names),
            (row for row in rows if not _is_repeated_header(row[1], names)),
        )
    except csv.Error as error:
        raise InputError(f"{path.name} is not valid CSV: {error}.") from None
    table.attrs["headings"] = [
        cell.strip() for cell in original_headings if normalize_heading(cell)
    ]
    return table


def _is_repeated_header(cells: list[str], names: list[str]) -> bool:
    """Tell whether a row repeats the header, as in concatenated files."""
    return 1 < len(cells) == len(names) and all(
        normalize_heading(cell) == name for cell, name in zip(cells, names, strict=True)
    )


def _build_frame(path: Path, names: list[str], rows: Iterable[Row]) -> pd.DataFrame:
    if duplicates := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"{path.name} has two columns called {duplicates[0]}. Remove one.")
    width = max(i for i, name in enumerate(names, 1) if name)
    body = {}
    for line, raw in rows:
        cells = [unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() for cell in raw]
        if any(cells[width:]):
            raise InputError(
                f"{path.name}, line {line}, has more cells than the header has columns. "
                "Put quotation marks around any value that holds the separator."
            )
        if any(cells) and not re.fullmatch(_CODE_FENCE, "".join(cells)):
            body[line] = cells[:width] + [""] * (width - len(cells))
    if len(body) > 1 and _is_summary_row(list(body.values())):
        logger.warning(f"{path.name}, line {body.popitem()[0]}: skipped a row of totals or means.")
    frame = pd.DataFrame(list(body.values()), index=list(body), columns=names[:width], dtype=str)
    frame = _unescape_formulas(frame.loc[:, frame.columns != ""])
    frame.attrs["name"] = path.name
    return frame


def _is_summary_row(rows: Sequence[list[str]]) -> bool:
    """Tell whether the last row is labelled as a total and has the sums or means of the others."""
    *others, last = rows
    if not re.fullmatch(_SUMMARY_ROW, " ".join(last).strip()):
        return False
    cells = pd.DataFrame([*others, last], dtype=str).replace(
        {r"[\s%]": "", "[−–]": "-"}, regex=True
    )
    for column in cells.loc[:, cells.iloc[-1].str.contains(r"\d")].to_dict("list").values():
        readings = [[c.replace(",", separator) for c in column] for separator in (".", "")]
        if not any(map(_is_aggregate, readings)):
            return False
    return True


def _is_aggregate(cells: list[str]) -> bool:
    """Tell whether the last cell is the sum, mean or count of the others, to its own precision."""
    *values, total = pd.to_numeric(pd.Series(cells), errors="coerce")
    numbers, tolerance = (
        pd.Series(values, dtype=float),
        0.51 / 10 ** len(cells[-1].partition(".")[2]),
    )
    return any(abs(total - x) <= tolerance for x in (numbers.sum(), numbers.mean(), len(values)))


def parse_numbers(table: pd.DataFrame, column: str, *, missing: bool = False) -> pd.Series[float]:
    """Parse a column of `read_table`: decimal commas, percentages and typeset minus signs too.

    An empty cell (or NA, n/a, -) is NaN with `missing`, and otherwise an error.
    """
    cells = table[column].str.translate(_FULLWIDTH_TO_ASCII)
    cells = cells.str.replace(r"[\s']", "", regex=True).str.replace("[−–]", "-", regex=True)
    has_both_separators = cells.str.fullmatch(r"[+-]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+")
    cells = cells.mask(
        has_both_separators, cells.map(lambda cell: re.sub(r"[.,](?=\d{3}[.,])", "", cell))
    )
    empty = cells.str.lower().isin(MISSING_VALUES)
    commas = cells.str.contains(",")
    grouped = cells.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}%?")
    plain = cells.str.removesuffix("%").str.replace(",", ".").mask(empty)
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    problems: dict[str, pd.Series[bool]] = {
        "is not a number": ~values.abs().lt(np.inf) & ~(empty & missing),
        "could have a decimal comma or a thousands separator; write it with a point or neither": (
            grouped & bool((commas == grouped).all() or cells.str.contains(r"\d\.\d").any())
        ),
    }
    for problem, is_invalid in problems.items():
        if is_invalid.any():
            raise InputError(
                f"{table.attrs.get('name', 'The table')}, line {table.index[is_invalid][0]}: "
                f"{column} {table[column][is_invalid].iloc[0][:40]!r} {problem}."
            )
    return values.where(~cells.str.endswith("%"), values / 100)


def write_csv(frame: pd.DataFrame, to: Path | TextIO) -> None:
    """Write CSV in which no text runs as a spreadsheet formula. A path is written atomically."""

    def escape_formula(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = re.sub(r"\r\n?", "\n", cell)  # The writer would leave a lone \r unquoted.
        is_formula = re.match(_FORMULA, text) and not re.fullmatch(r"[+-][\d.]+", text)
        return f"'{text}" if is_formula else text

    safe = frame.rename(columns=lambda name: escape_formula(name))
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = safe[name].map(escape_formula)
    if isinstance(to, Path):
        with write_atomically(to) as temporary_path:
            safe.to_csv(temporary_path, index=False, lineterminator="\n")
    else:
        safe.to_csv(to, index=False, lineterminator="\n")


def read_csv(path: Path, text: Sequence[str] = _TEXT_COLUMNS) -> pd.DataFrame:
    """Read back what `write_csv` wrote. The `text` columns stay text even if they look numeric."""
    network = "source" in pd.read_csv(path, nrows=0)  # Its targets are communities.
    frame = pd.read_csv(
        path,
        dtype=None if network else dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
    )
    return _unescape_formulas(frame)


def _unescape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.replace(f"^'({_FORMULA})", r"\1", regex=True)
