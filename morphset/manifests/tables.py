"""Tables as people save them (CSV, TSV, xlsx), and CSV that spreadsheets keep as text."""

import csv
import io
import itertools
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphset.support.errors import MorphsetError
from morphset.support.files import read_text, require_size

MAX_ROWS = 1_000_000
MAX_BYTES = 256 << 20
_HEADER_WITHIN = 50
_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "unknown", "missing", "-", "?"}
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

Cells = list[str]
Aliases = Mapping[str, Sequence[str]]
"""Other headers that mean a column."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]
    """Each with its row number as a spreadsheet shows it."""

    def error(self, row: int, cause: str) -> MorphsetError:
        return MorphsetError(f"{self.path}, row {row}: {cause}")


class NoHeader(MorphsetError):
    """No row names the required columns."""


def read_table(path: Path, required: Sequence[str], aliases: Aliases) -> Table:
    """The header is the first row that names every required column, however the cells are separated."""
    for rows in _readings(path):
        remaining = iter(rows)
        for number in range(1, _HEADER_WITHIN + 1):
            try:
                columns = column_names(next(remaining, []), aliases)
            except csv.Error:  # a title with a stray quotation mark, or the wrong separator
                continue
            if set(required) <= set(columns):
                return _body(Table(path, columns, []), number, enumerate(remaining, number + 1), aliases)
    raise NoHeader(f"{path} needs a header row with the columns: {', '.join(required)}")


def column_names(cells: Cells, aliases: Aliases) -> list[str]:
    names = [re.sub(r"[\s_-]+", "_", clean(cell).casefold()).strip("_") for cell in cells]
    for column, others in aliases.items():
        if column not in names and (other := next((name for name in others if name in names), None)):
            names[names.index(other)] = column
    return names


def _body(table: Table, number: int, rows: Iterator[tuple[int, Cells]], aliases: Aliases) -> Table:
    named = [name for name in table.columns if name]
    if twice := next((name for name in named if named.count(name) > 1), None):
        raise table.error(number, f"the column {twice!r} appears twice")
    try:
        for number, cells in rows:
            if number > MAX_ROWS + _HEADER_WITHIN:
                raise MorphsetError(f"{table.path} is over the limit of {MAX_ROWS:,} rows")
            values = [clean(cell) for cell in cells]
            if any(values[len(table.columns) :]):
                raise table.error(number, "it has more cells than the header; quote values that hold the separator")
            row = dict(itertools.zip_longest(table.columns, values[: len(table.columns)], fillvalue=""))
            row.pop("", None)
            repeats_header = (
                len(values) > 1 and not any(map(str.isdigit, values)) and _is_header(values, table, aliases)
            )
            if any(row.values()) and not repeats_header:
                table.rows.append((number, row))
    except csv.Error as error:
        raise table.error(number + 1, f"a quotation mark is not closed, or a cell is too long ({error})") from error
    return Table(table.path, named, table.rows)


def _is_header(values: Cells, table: Table, aliases: Aliases) -> bool:
    return "." not in values[1] and column_names(values, aliases) == table.columns


def _readings(path: Path) -> Iterator[Iterable[Cells]]:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise MorphsetError(f"{path}: save it as xlsx or CSV first")
    require_size(path, MAX_BYTES)
    if zipfile.is_zipfile(path):
        yield from _sheets(path)
        return
    text = read_text(path, MAX_BYTES)
    if text.count("\n") > MAX_ROWS + _HEADER_WITHIN:
        raise MorphsetError(f"{path} is over the limit of {MAX_ROWS:,} rows")
    for separator in ",;\t| ":
        yield _split(text, separator)


def _split(text: str, separator: str) -> Iterator[Cells]:
    # Blanks after a closing quote are harmless, but strict parsing would refuse them.
    tidy = re.sub(rf'" +(?={re.escape(separator)}|\r|$)', '"', text, flags=re.M) if separator != " " else text
    return csv.reader(io.StringIO(tidy, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _sheets(path: Path) -> Iterator[Iterable[Cells]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
                raise MorphsetError(f"{path} unpacks to over the limit of {2 * MAX_BYTES >> 20} MB")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except MorphsetError:
        raise
    except (KeyError, OSError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise MorphsetError(f"{path} is not an xlsx workbook that can be read ({error})") from error
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        yield ([_shown(cell) for cell in row] for row in sheet.iter_rows())


def _shown(cell: Any) -> str:
    """What the spreadsheet shows: the number 1 in the format 000 is the id 001."""
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)


def clean(cell: str) -> str:
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\ufeff\u200b "))
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:  # how exports keep leading zeros
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def parse_number(cell: str) -> float | None:
    """A decimal point or comma. None if it is no finite number."""
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return number if _NUMBER.fullmatch(text) and abs(number := float(text)) < float("inf") else None


def one_of(choices: Aliases) -> Callable[[str], str | None]:
    """A function from any spelling of a choice to its name."""
    names = {spelling: name for name, others in choices.items() for spelling in (name, *others)}
    return lambda cell: names.get(re.sub(r"[\s_-]+", "_", cell.casefold()))


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run gets an apostrophe in front, which `read_table` takes off again."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return out.getvalue()
