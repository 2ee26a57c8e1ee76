"""Writing results, without harm to the inputs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic

if TYPE_CHECKING:
    from morphset.evaluation.reports.document import Document


def refuse_overwriting(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Outputs replace earlier ones, but never an input, each other, or anything that a dataset or release owns."""
    from morphset.sharing.ownership import refuse_if_owned

    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken or path.is_dir():
            raise MorphsetError(f"{path} is an input, a folder or another output; name a new file.")
        refuse_if_owned(path)
        taken.add(path.resolve())


def check_outputs(page: Path | None, folders: Sequence[Path | None]) -> None:
    if page and page.suffix.lower() not in ("", ".html", ".htm"):
        raise MorphsetError(
            f"`out=` writes an HTML page, so {page} must end in .html. "
            "`tables=` writes PDF figures, and tables as CSV and LaTeX; `json=` writes JSON."
        )
    for folder in filter(None, folders):
        if folder.exists() and not folder.is_dir():
            raise MorphsetError(f"{folder} is a file; name a folder.")


def write_into(folder: Path, files: Iterable[tuple[str, str | bytes]], others: Sequence[Path | None]) -> None:
    """`others` are the inputs and further outputs, which must not be replaced."""
    contents = {folder / name: content for name, content in files}
    refuse_overwriting(list(contents), others)
    for path, content in contents.items():
        write_atomic(path, content)


def write_document(document: "Document", page: Path | None, tables: Path | None, others: Sequence[Path | None]) -> None:
    if page:
        write_atomic(page, document.page())
    if tables:
        write_into(tables, document.files(), [page, *others])
