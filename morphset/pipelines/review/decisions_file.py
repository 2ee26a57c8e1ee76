"""Reading the file of decisions that the review page saves."""

from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.inputs.tables import NoHeader, Table, read_table
from morphset.support.errors import MorphsetError, unknown

_REQUIRED = ("item", "decision", "reviewer")
_CHOICES = {"photo": ("accept", "reject", "pair"), "morph": ("accept", "reject", "retouch")}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


@dataclass(frozen=True)
class Row:
    where: str
    item: str
    decision: str
    reviewer: str
    note: str
    partner: str
    replaces: str
    """For the decision `pair`: the photos of the new partner, and of the one who makes room."""


def read_decisions(path: Path) -> tuple[list[Row], str]:
    """The rows that hold a decision, and a line that says how they were read."""
    try:
        table = read_table(path, _REQUIRED, {})
    except NoHeader as error:
        raise MorphsetError(f"{error} For a table of another tool's morphs, give `method=`.") from error
    rows = [_row(table, number, cells) for number, cells in table.rows if cells["decision"]]
    if not rows:
        raise MorphsetError(f"{path} has a header but no decisions")
    return rows, table.reading([*_REQUIRED, "note", "partner", "replaces", "shows"])


def _row(table: Table, number: int, cells: dict[str, str]) -> Row:
    item, decision, partner, replaces = (
        cells.get(column, "").lower() for column in ("item", "decision", "partner", "replaces")
    )
    choices = _CHOICES.get(item.partition("-")[0])
    if choices is None:
        raise table.error(number, f"{cells['item']!r} is no item of a review page")
    if decision not in choices:
        raise table.error(number, unknown("decision", cells["decision"], choices))
    if not cells["reviewer"]:
        raise table.error(number, "the reviewer's name is empty")
    if decision == "pair" and not partner:
        raise table.error(number, "the decision pair needs a partner")
    where = f"{table.path}, row {number}"
    return Row(where, item, decision, cells["reviewer"], cells.get("note", ""), partner, replaces)
