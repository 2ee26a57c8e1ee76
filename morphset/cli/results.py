"""The options and the output that `evaluate` and `vulnerability` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.cli.display import refuse_overwriting, say, table
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic

if TYPE_CHECKING:
    from morphset.evaluation.reports.document import Document
    from morphset.evaluation.reports.tables import ResultTable

ByOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="All rates for each group of a column, such as site or glasses. Repeatable."),
]
PageOption = Annotated[Path | None, typer.Option("-o", "--html", metavar="FILE", help="Also write an HTML page.")]
TablesOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also write every table as CSV and LaTeX, and every figure as PDF.")
]
MorphsOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="The morphs that go with a folder of bona fide images. Repeatable."),
]
ProbesOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="The probes that go with a folder of bona fide images. Repeatable."),
]


def check_outputs(page: Path | None, folders: Sequence[Path | None]) -> None:
    if page and page.suffix.lower() not in ("", ".html", ".htm"):
        raise MorphsetError(
            f"-o writes an HTML page, so {page} must end in .html. "
            "--tables DIR writes PDF figures, and tables as CSV and LaTeX; --json FILE writes JSON."
        )
    for folder in filter(None, folders):
        if folder.exists() and not folder.is_dir():
            raise MorphsetError(f"{folder} is a file; name a folder.")


def show(result: "ResultTable") -> None:
    say(result.caption)
    table(result.text())


def write_into(folder: Path, files: Iterable[tuple[str, str | bytes]], others: Sequence[Path | None]) -> None:
    """`others` are the command's inputs and further outputs, which must not be replaced."""
    contents = {folder / name: content for name, content in files}
    refuse_overwriting(list(contents), others)
    for path, content in contents.items():
        write_atomic(path, content)


def write_document(document: "Document", page: Path | None, tables: Path | None, others: Sequence[Path | None]) -> None:
    if page:
        write_atomic(page, document.page())
    if tables:
        write_into(tables, document.files(), [page, *others])


def say_tables_written(tables: Path | None) -> None:
    if tables:
        say(f"The tables and figures are in {tables}. There, `pdflatex report.tex` shows them all.")
