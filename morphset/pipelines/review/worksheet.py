"""The worksheet for an editor: each morph that a reviewer sent for retouching, with the note and both sources."""

import shutil
from pathlib import Path

from morphset.evaluation.reports.pages import render_page
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.protocols.demorphing import truths_by_photo
from morphset.manifests.records import Record
from morphset.manifests.verdicts import Review
from morphset.support.files import write_atomic

_SOURCES = "sources"
_TABLE = "worksheet.csv"
_COLUMNS = ("morph", "holder", "hidden", "note", "reviewer")


def request_for_retouching(record: Record) -> Review | None:
    if record.medium != "digital" or any(review.decision == "reject" for review in record.reviews):
        return None
    return next((review for review in record.reviews if review.decision == "retouch"), None)


def is_a_worksheets_source(file: Path) -> bool:
    """It is there to look at, and is no edit."""
    return file.parent.name == _SOURCES and (file.parent.parent / _TABLE).exists()


def write_worksheet(dataset: DatasetFolder, morphs: list[Record], folder: Path) -> None:
    """Nothing, if no reviewer has asked for any of these morphs."""
    unmorphed = truths_by_photo(dataset.records)

    def copy_of_source(photo: str) -> str:
        if photo not in unmorphed:
            return ""
        name = f"{_SOURCES}/{unmorphed[photo].id}.png"
        (folder / _SOURCES).mkdir(exist_ok=True)
        shutil.copyfile(dataset.file(unmorphed[photo]), folder / name)
        return name

    rows = [
        (f"{morph.id}.png", *map(copy_of_source, morph.sources), request.note, request.reviewer)
        for morph in morphs
        if (request := request_for_retouching(morph))
    ]
    if rows:
        write_atomic(folder / _TABLE, to_csv([_COLUMNS, *rows]))
        write_atomic(folder / "worksheet.html", render_page("worksheet.html", rows=rows))
