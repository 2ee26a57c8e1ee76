"""Erasing all that was made from a person. Every part can be repeated, and a file goes before the record of it."""

from pathlib import Path

from morphset.manifests import imported, kept
from morphset.manifests.folder import AUDIT_FILES, SHEETS, DatasetFolder, read_json
from morphset.manifests.handouts import Handout
from morphset.manifests.journal import Journal
from morphset.manifests.ledger import Withdrawn
from morphset.manifests.records import Record
from morphset.manifests.state import remember
from morphset.measurements.cache import cached_files
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.publish import write_ledger
from morphset.pipelines.dataset import NOTES
from morphset.support.files import inside, write_atomic
from morphset.support.folders import discard_partial


def images_of(person: Withdrawn, records: list[Record], handouts: list[Handout]) -> set[str]:
    """The hashes of these records' files, and of the files in sealed tables that show the person."""
    hashes = {record.sha256 for record in records}
    theirs = hashes.union(person.photos)
    in_tables = [image for handout in handouts if handout.table for image in handout.table.images]
    return hashes | {image.file for image in in_tables if image.file and image.marks & theirs}


def erase(dataset: DatasetFolder, person: Withdrawn) -> None:
    """The manifest and the lists still name the person afterwards, until the dataset is published again."""
    root = dataset.root
    journal = Journal.of_dataset(dataset)
    imports = [record for record in imported.read_listings(root) if person.is_in(record)]
    copies = [record for record in kept.read_kept(root) if person.is_in(record)]
    records = [*(record for record in dataset if person.is_in(record)), *imports, *copies]
    images = images_of(person, records, journal.entries())
    remember(root, dataset.info.seed, dataset.ledger.without(person), images)
    for path in cached_files(root, {*person.photos, *images}):
        path.unlink(missing_ok=True)
    _erase_from_journal(journal, {*person.photos, *images})
    others = [subject for subject in dataset.subjects.values() if subject.id not in person.ids]
    face_store(root).keep_only({photo.sha256 for subject in others for photo in subject.photos})
    for record in records:
        inside(root, record.path).unlink(missing_ok=True)
    for record in imports:
        imported.listing_of(root, record).unlink()
    for record in copies:
        kept.listing_of(root, record).unlink()
    for name in (*AUDIT_FILES, NOTES):
        (root / name).unlink(missing_ok=True)
    for path in (root / SHEETS).glob("*.json"):
        page = read_json(path, imported.PrintedPage)
        page.photos = [None if photo is None or person.is_in(photo) else photo for photo in page.photos]
        write_atomic(path, page.model_dump_json())
    write_ledger(root, dataset.ledger.without(person))


def _erase_from_journal(journal: Journal, hashes: set[str]) -> None:
    for handout in journal.entries():
        if not hashes.isdisjoint(handout.marks):
            discard_partial(Path(handout.path))
            journal.put(handout.without(hashes))
