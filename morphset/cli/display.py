"""Printing. Users' text is shown as it is, never read as markup."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.wording import for_the_command_line
from morphset.support.progress import Report

DatasetArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A dataset folder.")]
JsonOption = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Also write the results as JSON.")]
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(printable(text))


def printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", for_the_command_line(text)).encode(encoding, "backslashreplace").decode(encoding)


def table(rows: Sequence[Sequence[object]]) -> None:
    """The first row is the header."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    say()
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    say()


@contextmanager
def progress() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    name = TextColumn("{task.description}", markup=False)
    clock = TimeRemainingColumn(elapsed_when_finished=True)
    bars = Progress(name, BarColumn(), MofNCompleteColumn(), clock, console=Console(stderr=True), redirect_stdout=False)
    stages: dict[str, TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            bars.start()
            stages[stage] = bars.add_task(stage, total=total)
        bars.update(stages[stage], completed=done, total=total)

    try:
        yield report
    finally:
        if stages:
            bars.stop()
