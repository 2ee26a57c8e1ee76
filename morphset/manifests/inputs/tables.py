"""Tables as people save them (CSV, TSV, xlsx), and CSV that spreadsheets keep as text."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from morphset.manifests.inputs.cells import HEADER_WITHIN, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Cells, over_limit, readings
from morphset.manifests.inputs.cells import MAX_BYTES as MAX_BYTES
from morphset.manifests.inputs.columns import Aliases, Columns, GivenColumns, list_headers, name_columns, standard_name
from morphset.support.errors import MorphsetError, some_of

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "unknown", "missing", "-", "?"}
_NOT_PEOPLE = {"site", "camera", "device", "sensor", "session", "class", "label", "attack", "group", "batch"}
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    """By our names for them."""
    rows: list[tuple[int, dict[str, str]]]
    """Each with its row number as a spreadsheet shows it."""
    headers: dict[str, str] = field(default_factory=dict)
    """Each column's header as the file spells it, or its number if the file has no header row."""
    given: Columns = field(default_factory=Columns)
    """The columns that the user named."""

    def error(self, row: int, cause: str) -> MorphsetError:
        return MorphsetError(f"{self.path}, row {row}: {cause}")

    def header(self, column: str) -> str:
        return self.headers.get(column, column)

    def values(self, column: str) -> set[str]:
        """The different values in a column, without the missing ones."""
        return {cell for cell in {row[column] for _, row in self.rows} if not is_missing(cell)}

    def reading(self, used: Collection[str], others: str = "Not used") -> str:
        """One line that says which column is what. `used` are the columns that mean something to the reader."""
        meanings = [
            name if self.header(name) == name else f"{name} = {self.header(name)}"
            for name in self.columns
            if name in used
        ]
        line = f"Read {self.path.name} ({count_of(len(self.rows), 'row')}). Columns: {', '.join(meanings)}."
        if rest := [self.header(name) for name in self.columns if name not in used]:
            line += f" {others}: {some_of(rest, most=8)}."
        return line

    def require_one_reading(self, aliases: Aliases, names: Iterable[str]) -> None:
        """Stop if one of these columns was found by a synonym, and another synonym heads other values."""
        for name in names:
            if name not in self.columns or name in self.given or standard_name(self.header(name)) == name:
                continue
            if standard_name(self.header(name)) == "id" and self.numbers_rows(name):
                self._refuse_other_ids(name)
            for rival in aliases.get(name, ()):
                if rival == "id" or rival not in self.columns:  # beside a more exact header, `id` numbers the rows
                    continue
                if any(row[rival] != row[name] for _, row in self.rows):
                    first = self.header(name)
                    second = self.header(rival)
                    raise MorphsetError(
                        f"{self.path}: both {first!r} and {second!r} could be the {name}. "
                        f'Say which, with `columns="{name}={first}"` or `columns="{name}={second}"`'
                    )

    def numbers_rows(self, column: str) -> bool:
        """Whether it counts up from 0 or 1, row by row."""
        cells = [row[column] for _, row in self.rows]
        return any(cells == [str(start + place) for place in range(len(cells))] for start in (0, 1))

    def _refuse_other_ids(self, name: str) -> None:
        """Beside a column `id` that counts the rows, another column of ids with repeats may be the real one."""
        for rival in self.columns:
            words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.header(rival))}
            if "id" in words and words.isdisjoint(_NOT_PEOPLE) and 1 < len(self.values(rival)) < len(self.rows):
                first = self.header(name)
                second = self.header(rival)
                raise MorphsetError(
                    f"{self.path}: {first!r} may only number the rows, and {second!r} could be the {name}. "
                    f'Say which, with `columns="{name}={second}"` or `columns="{name}={first}"`.'
                )


class NoHeader(MorphsetError):
    """No row names the required columns."""

    def __init__(self, message: str, found: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.found = list(found)
        """The cells of the row that looks most like a header."""


def read_table(
    path: Path, required: Sequence[str], aliases: Aliases, columns: GivenColumns = None, *, one_of_several: bool = False
) -> Table:
    """The header is the first row that names every required column, however the cells are separated.

    Every header that `columns` names must be there, unless the table is `one_of_several` that they were named for.
    The caller then checks them against all the tables, with `require_named_columns`.
    """
    given = Columns.parse(columns).in_terms_of(aliases)
    widest: Cells = []
    for rows in readings(path):
        for number, cells in _first_rows(rows):
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                if len(widest) < 2:
                    widest = cells[: MAX_COLUMNS + 1]
                continue
            headers = [clean(cell) for cell in cells[:MAX_COLUMNS]]
            names = name_columns(headers, aliases, given)
            if set(required) <= set(names):
                if not one_of_several:
                    given.require_among(headers, str(path))
                return _read_body(path, headers, names, given, enumerate(rows, number + 1))
            if _filled(headers) > _filled(widest) and (number == 1 or _filled(widest) < 2):
                widest = headers
    if (positions := given.positions()) and set(required) <= set(positions):
        return _read_without_header(path, positions, given)
    if len(widest) > MAX_COLUMNS:
        raise over_limit(path, MAX_COLUMNS, "columns")
    if given and not one_of_several:
        given.require_among(widest, str(path))
    raise _no_header(path, required, widest, name_columns(widest, aliases, given))


def require_named_columns(columns: GivenColumns, tables: Sequence[Table]) -> None:
    """Stop if the user has named a header that none of the tables has."""
    found = dict.fromkeys(header for table in tables for header in table.headers.values())
    Columns.parse(columns).require_among(list(found), " or ".join(str(table.path) for table in tables))


def _first_rows(rows: Iterator[Cells]) -> Iterator[tuple[int, Cells]]:
    for number in range(1, HEADER_WITHIN + 1):
        try:
            yield number, next(rows)
        except csv.Error:  # a title with a stray quotation mark, or the wrong separator
            continue
        except StopIteration:
            return


def _filled(cells: Cells) -> int:
    return sum(bool(cell) for cell in cells)


def _no_header(path: Path, required: Sequence[str], found: Cells, names: list[str]) -> NoHeader:
    message = f"{path} needs a header row with the columns: {', '.join(required)}."
    if not any(found):
        return NoHeader(f"{message} It is empty.")
    example = ",".join(f"{name}=HEADER" for name in required if name not in names)
    return NoHeader(
        f'{message} Found: {list_headers(found)}. Say which is which with `columns="{example}"`, '
        "or give the columns' numbers if there is no header row.",
        found,
    )


def _read_without_header(path: Path, positions: dict[str, int], given: Columns) -> Table:
    needed = max(positions.values()) + 1
    for rows in readings(path):
        try:
            first_number, first = next(((n, cells) for n, cells in enumerate(rows, 1) if any(cells)), (0, []))
        except csv.Error:
            continue
        if needed <= len(first) <= MAX_COLUMNS:
            by_place = {place: name for name, place in positions.items()}
            names = [by_place.get(place, f"column_{place + 1}") for place in range(len(first))]
            numbers = [str(place + 1) for place in range(len(first))]
            body = enumerate(itertools.chain([first], rows), first_number)
            return _read_body(path, numbers, names, given, body)
    raise MorphsetError(f"`columns=` names column {needed}, but {path} does not have so many")


def _read_body(
    path: Path, headers: Cells, names: list[str], given: Columns, rows: Iterator[tuple[int, Cells]]
) -> Table:
    spelled = {name: header for name, header in zip(names, headers, strict=True) if name}
    table = Table(path, list(spelled), [], spelled, given)
    for name, count in Counter(names).items():
        if name and count > 1:
            raise MorphsetError(f"{path}: the column {name!r} appears twice")
    standard_headers = [standard_name(header) for header in headers]
    number = 1
    try:
        for number, cells in rows:
            if not any(cells):
                continue
            if number > MAX_ROWS + HEADER_WITHIN:
                raise over_limit(path, MAX_ROWS, "rows")
            if len(table.rows) * len(names) > MAX_CELLS:
                raise over_limit(path, MAX_CELLS, "cells")
            values = list(map(clean, cells))
            if len(values) > len(names) and any(values[len(names) :]):
                raise table.error(number, "it has more cells than the header; quote values that hold the separator")
            row = dict(itertools.zip_longest(names, values, fillvalue=""))
            row.pop("", None)
            if any(row.values()) and not _repeats_header(values, standard_headers):
                table.rows.append((number, row))
    except csv.Error as error:
        raise table.error(number + 1, f"a quotation mark is not closed, or a cell is too long ({error})") from error
    return table


def _repeats_header(values: Cells, standard_headers: list[str]) -> bool:
    """Files that were joined have the header again in the middle."""
    if len(values) < 2 or len(values) != len(standard_headers) or values[0].isdigit():
        return False
    last = values[0][-1:].casefold()
    if last.isalnum() and not standard_headers[0].endswith(last):  # a quick way out for nearly every row
        return False
    return all(standard_name(value) == header for value, header in zip(values, standard_headers, strict=True))


@lru_cache(maxsize=4096)  # equal cells then share their memory too
def clean(cell: str) -> str:
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\ufeff\u200b "))
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:  # how exports keep leading zeros
        return cell[2:-1]
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def parse_number(cell: str) -> float | None:
    """A decimal point or comma. None if it is no finite number."""
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if abs(number) < float("inf") else None


def one_of(choices: Aliases) -> Callable[[str], str | None]:
    """A function from any spelling of a choice to its name."""
    names = {spelling: name for name, others in choices.items() for spelling in (name, *others)}
    return lru_cache(maxsize=256)(lambda cell: names.get(re.sub(r"[\s_-]+", "_", cell.casefold())))


def count_of(count: int, one: str, several: str = "") -> str:
    """`1 row`, `2,000 rows`."""
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run gets an apostrophe in front, which `read_table` takes off again."""
    lines = []
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\r\n")  # it quotes only the line breaks that are in its terminator
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow("'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)
