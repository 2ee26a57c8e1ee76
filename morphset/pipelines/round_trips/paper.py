"""The round trip through a real printer and scanner."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from morphset.faces.decode import PhotoRejected
from morphset.manifests.folder import read_json
from morphset.manifests.handouts import Handout
from morphset.manifests.imported import PrintedPage, page_listing, read_imported
from morphset.manifests.journal import Journal
from morphset.manifests.lock import reopened_locked
from morphset.manifests.records import Record
from morphset.manifests.steps import ScanStep
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.runner import chunks
from morphset.pipelines.round_trips.importing import importing
from morphset.pipelines.round_trips.imports import Imported, code_for, files_in, store
from morphset.pipelines.round_trips.selection import require_current
from morphset.printscan.layout import CODE_DIGITS, PAPERS, paper_name
from morphset.printscan.scan_files import scanned_pages
from morphset.printscan.scans import NotPlaced, Page, place
from morphset.printscan.sheets import draw_pages
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, write_atomic, write_private
from morphset.support.progress import Report, silent
from morphset.support.seeds import digest

MOST_PHOTOS = 2000
"""In one PDF, which is put together in memory."""


def write_sheets(
    dataset: Dataset, records: list[Record], target: Path, paper: str = "a4", report: Report = silent
) -> int:
    """Returns the number of pages. The dataset keeps what is on each, for `import_scans`."""
    paper = paper_name(paper)
    if len(records) > MOST_PHOTOS:
        raise MorphsetError(f"{len(records)} photos are over the limit of {MOST_PHOTOS} a PDF; choose fewer at a time.")
    if target.suffix.lower() != ".pdf":
        raise MorphsetError(f"Sheets are a PDF, so name the output something.pdf, not {target.name}")
    refuse_if_owned(target)
    mixed = chunks(sorted(records, key=lambda record: digest("sheet", record.sha256)), len(PAPERS[paper].slots))
    pages = {_page_code(paper, photos): photos for photos in mixed}

    def drawn() -> Iterator[tuple[str, list[RGB]]]:
        for done, (code, photos) in enumerate(pages.items(), 1):
            yield code, [dataset.image(record) for record in photos]
            report("Laying out pages", done, len(pages))

    with reopened_locked(dataset) as dataset:
        require_current(dataset, records)
        document = draw_pages(PAPERS[paper], drawn())
        journal = Journal.of_dataset(dataset)
        journal.put(journal.signed(Handout.of("sheets", "work", target, records)))
        for code, photos in pages.items():
            write_atomic(page_listing(dataset.root, code), PrintedPage(paper=paper, photos=[*photos]).model_dump_json())
        write_private(target, document)
    return len(pages)


def _page_code(paper: str, photos: Sequence[Record]) -> str:
    return digest(paper, [[photo.id, photo.sha256] for photo in photos])[:CODE_DIGITS]


def import_scans(root: Path, scans: Sequence[Path], printer: str, scanner: str, report: Report = silent) -> Imported:
    devices = {"printer": code_for("printer", printer), "scanner": code_for("scanner", scanner)}
    files = list(files_in(scans))
    result = Imported()
    with importing(root, report) as dataset:
        if devices["printer"] in {record.printer for record in dataset if record.origin == "simulated"}:
            raise MorphsetError(
                f"{printer!r} is a simulated profile in this dataset; give the real printer another name."
            )
        scans_before = [record for record in read_imported(dataset.root) if record.printer == devices["printer"]]
        stored = {record.parent_sha256: record for record in scans_before if record.scanner == devices["scanner"]}
        for where, load in scanned_pages(files, report):
            try:
                _import_page(dataset, place(load()), devices, stored, where, result)
            except PhotoRejected as error:
                result.skipped.append(f"{where}: {error.detail}")
    return result


def _import_page(
    dataset: Dataset,
    page: Page,
    devices: dict[str, str],
    stored: dict[str | None, Record],
    where: str,
    result: Imported,
) -> None:
    """`stored` has the scans so far from these devices, by the hash of the image that was printed."""
    listing = page_listing(dataset.root, page.code)
    if not listing.exists():
        raise NotPlaced(f"the page code {page.code} is not from this dataset")
    for slot, parent in enumerate(read_json(listing, PrintedPage).photos):
        if parent is None:
            result.skipped.append(f"{where}, photo {slot + 1}: its subject has withdrawn")
            continue
        before = stored.get(parent.sha256)
        if before and dataset.file(before).exists():
            result.already_there += 1
            continue
        step = ScanStep(page=page.code, photo=slot + 1, dpi=page.dpi)
        try:
            pixels = page.photo(slot, dataset.recipe.images.size)
            name = before.id if before else digest(parent.sha256, devices, sha256_bytes(pixels.tobytes()))[:16]
            stored[parent.sha256] = store(dataset, name, parent, pixels, step, medium="printscan", **devices)
            result.added += 1
        except PhotoRejected as error:
            result.skipped.append(f"{where}, photo {slot + 1}: {error.detail}")
