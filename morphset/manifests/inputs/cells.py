"""A file's rows of cells, in each way that it might be read: by each separator, or sheet by sheet."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from morphset.support.errors import MorphsetError
from morphset.support.files import read_text, require_size

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_BYTES = 256 << 20
HEADER_WITHIN = 50
_ROWS_IN_A_SHEET = 1 << 20
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (LookupError, OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, ArithmeticError)
_WORKBOOK_ERRORS = (*_DAMAGE, zipfile.BadZipFile, zlib.error)

Cells = list[str]


def readings(path: Path) -> Iterator[Iterator[Cells]]:
    """The rows of a text file may raise `csv.Error`."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise MorphsetError(f"{path}: save it as xlsx or CSV first")
    require_size(path, MAX_BYTES)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _OLD_OFFICE_SIGNATURE:
        raise MorphsetError(f"{path} is an old or password-protected workbook; save it as plain xlsx or CSV first")
    if signature == _ZIP_SIGNATURE:
        for sheet in _open_workbook(path).worksheets:
            yield _sheet_rows(path, sheet)
        return
    text = read_text(path, MAX_BYTES)
    if text.count("\n") > MAX_ROWS + HEADER_WITHIN:
        raise over_limit(path, MAX_ROWS, "rows")
    for separator in ",;\t| ":
        yield _split(text, separator)


def over_limit(path: Path, limit: int, things: str) -> MorphsetError:
    return MorphsetError(f"{path} is over the limit of {limit:,} {things}")


def _split(text: str, separator: str) -> Iterator[Cells]:
    if separator != " ":  # blanks after a closing quote are harmless, but strict parsing would refuse them
        text = re.sub(rf'" +(?={re.escape(separator)}|\r|$)', '"', text, flags=re.M)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _open_workbook(path: Path) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        if unpacked_bytes <= 2 * MAX_BYTES:
            return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except _WORKBOOK_ERRORS as error:
        raise _damaged(path, error) from error
    raise MorphsetError(f"{path} unpacks to over the limit of {2 * MAX_BYTES >> 20} MB")


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()
    cells_seen = 0
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _ROWS_IN_A_SHEET:
                raise over_limit(path, MAX_ROWS, "rows")
            cells_seen += len(row)
            if cells_seen > MAX_CELLS:
                raise over_limit(path, MAX_CELLS, "cells, counting empty ones that are formatted")
            if any(cell.value is not None for cell in row[MAX_COLUMNS:]):
                raise over_limit(path, MAX_COLUMNS, f"columns in row {number}")
            yield ["" if cell.value is None else _as_shown(cell) for cell in row[:MAX_COLUMNS]]
    except MorphsetError:
        raise
    except _WORKBOOK_ERRORS as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, error: Exception) -> MorphsetError:
    return MorphsetError(f"{path} is not an xlsx workbook that can be read; it may be cut short or damaged ({error})")


def _as_shown(cell: Any) -> str:
    """What the spreadsheet shows: the number 1 in the format 000 is the id 001."""
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float) or value != int(value):
        return str(value)
    if set(cell.number_format) == {"0"}:
        return str(int(value)).zfill(len(cell.number_format))
    return str(int(value))
