"""Erasing all that was made from a person. Every part can be repeated, and a file goes before the record of it."""

import shutil
from pathlib import Path

from morphset.manifests import imported
from morphset.manifests.folder import AUDIT_FILES, LATENTS, PRIVATE, SHEETS, DatasetFolder, read_json
from morphset.manifests.ledger import Withdrawn
from morphset.manifests.records import Record
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.publish import write_ledger
from morphset.pipelines.dataset import NOTES
from morphset.sharing import kept
from morphset.sharing.handout import Handout
from morphset.sharing.journal import settle_journal, write_journal
from morphset.sharing.traces import abandoned_copies
from morphset.support.files import hashes_in_name, inside, user_cache, write_atomic
from morphset.support.folders import discard_partial


def cached_files(root: Path, person: Withdrawn, records: list[Record]) -> list[Path]:
    """A cached file's name holds the hash of every photo or image that it was made from."""
    hashes = {*person.photos, *(record.sha256 for record in records)}
    paths = (path for folder in (root / LATENTS, root / PRIVATE, user_cache()) for path in sorted(folder.rglob("*")))
    return [path for path in paths if hashes.intersection(hashes_in_name(path)) and path.is_file()]


def erase(dataset: DatasetFolder, person: Withdrawn) -> None:
    """The manifest and the lists still name the person afterwards, until the dataset is published again."""
    root = dataset.root
    journal = settle_journal(dataset)
    imports = [record for record in imported.read_listings(root) if person.is_in(record)]
    copies = [record for record in kept.read_kept(root) if person.is_in(record)]
    records = [*(record for record in dataset if person.is_in(record)), *imports, *copies]
    _erase_from_journal(dataset, journal, person, {record.sha256 for record in records})
    for path in cached_files(root, person, records):
        path.unlink(missing_ok=True)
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


def _erase_from_journal(dataset: DatasetFolder, journal: list[Handout], person: Withdrawn, images: set[str]) -> None:
    for folder in abandoned_copies(dataset, journal):
        shutil.rmtree(folder)
    for handout in journal:
        remaining = sorted(set(handout.photos).difference(person.photos))
        if remaining == handout.photos:
            continue
        discard_partial(Path(handout.path))
        handout.reissue = True
        handout.photos = remaining
        if handout.tasks:
            handout.tasks = [task for task in handout.tasks if images.isdisjoint((task.image, task.probe))]
    if journal:
        write_journal(dataset.root, journal)
