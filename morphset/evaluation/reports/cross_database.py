"""The EERs of detectors that learnt from one set and were tested on another."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.reports.tables import Cell, ResultTable


@dataclass(frozen=True)
class CrossResult:
    detector: str
    trained_on: str | None
    """None for a detector that came ready."""
    tested_on: str
    protocol: str
    eer: Rate


def cross_database_table(cells: Sequence[CrossResult]) -> ResultTable:
    columns = list(dict.fromkeys((cell.tested_on, cell.protocol) for cell in cells))
    lines: dict[tuple[str, str], dict[tuple[str, str], Rate]] = {}
    for cell in cells:
        lines.setdefault((cell.detector, cell.trained_on or ""), {})[cell.tested_on, cell.protocol] = cell.eer
    one_each = len({title for title, _ in columns}) == len(columns)
    titles = [title if one_each else f"{title}, {protocol}" for title, protocol in columns]
    rows: list[list[Cell]] = [[*key, *(line.get(column) for column in columns)] for key, line in lines.items()]
    caption = "Cross-database EER in percent, with 95% intervals over people. Each column is a test set."
    return ResultTable("cross-database", caption, ["Detector", "Trained on", *titles], rows, keys=2)
