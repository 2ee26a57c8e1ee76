"""The options and the output that `evaluate` and `vulnerability` share."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import say

ByOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="All rates for each group of a column, such as site or glasses. Repeatable."),
]
PageOption = Annotated[Path | None, typer.Option("-o", "--html", metavar="FILE", help="Also write an HTML page.")]
TablesOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also write every table as CSV and LaTeX, and every figure as PDF.")
]


def say_where_the_rest_is(page: Path | None, json_file: Path | None, tables: Path | None) -> None:
    if files := [str(path) for path in (page, json_file) if path]:
        say(f"The full results are in {' and '.join(files)}.")
    elif not tables:
        say("For all rates, subsets and figures, add -o results.html, --json results.json or --tables DIR.")
    if tables:
        say(f"The tables and figures are in {tables}. There, `pdflatex report.tex` shows them all.")
