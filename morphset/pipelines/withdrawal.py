"""Removing a person who has withdrawn consent. The withdrawal is recorded first, so it can always be finished."""

from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder, Pending
from morphset.manifests.handouts import Handout
from morphset.manifests.imported import read_imported
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import clean
from morphset.manifests.journal import read_journal
from morphset.manifests.known_datasets import custody_of
from morphset.manifests.ledger import Withdrawn
from morphset.manifests.lock import reopened_locked
from morphset.manifests.owners import Owners
from morphset.manifests.records import UNPAIRED, Record, unpaired
from morphset.manifests.trained_files import trained_files_with
from morphset.measurements.cache import cached_files
from morphset.pipelines.build.publish import Contents, mark_unfinished, publish
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.erasure import erase, images_of
from morphset.pipelines.round_trips.imports import take_in
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import silent


@dataclass(frozen=True)
class Withdrawal:
    person: Withdrawn
    records: list[Record]
    derived: list[Path]
    """Latents, embeddings, cached faces and features."""
    handouts: list[Handout]
    """The releases and exports to reissue, and the sheets to destroy."""
    trained_files: list[Path]
    """Saved detectors that learnt from the person."""
    other_datasets: list[Path]
    """Those on this machine that hold the person too."""

    @property
    def ids(self) -> list[str]:
        return self.person.ids

    @property
    def advice(self) -> list[str]:
        """What is left for the owner to do."""
        trained = [f"Delete this detector and its copies, or train it again: {path}" for path in self.trained_files]
        others = [f"Withdraw them from this dataset too: {path}" for path in self.other_datasets]
        return [*dict.fromkeys(handout.advice for handout in self.handouts), *trained, *others]


def plan_withdrawal(dataset: DatasetFolder, subject: str) -> Withdrawal:
    person = _recorded(dataset, subject) or _identify(dataset, clean(subject))
    records = {record.id: record for record in [*read_imported(dataset.root), *dataset] if person.is_in(record)}
    journal = read_journal(dataset)
    hashes = images_of(person, list(records.values()), journal).union(person.photos)
    handouts = [handout for handout in journal if not hashes.isdisjoint(handout.marks)]
    derived = cached_files(dataset.root, hashes)
    others = [path for path in custody_of(person.photos, dataset.root).holders if path != dataset.root.resolve()]
    return Withdrawal(person, list(records.values()), derived, handouts, trained_files_with(hashes), others)


def _recorded(dataset: DatasetFolder, subject: str) -> Withdrawn | None:
    person = dataset.info.pending.person if dataset.info.pending else None
    return person if person and clean(subject) in person.ids else None


def _identify(dataset: DatasetFolder, subject: str) -> Withdrawn:
    ledger = dataset.ledger
    known = dataset.subjects.keys() | ledger.members.keys()
    if subject not in known:
        if ledger.has_withdrawn(Subject(subject)):
            raise MorphsetError(f"{subject} has already withdrawn from {dataset.root}")
        near = sorted(name for name in known if name.casefold().lstrip("0") == subject.casefold().lstrip("0"))
        hint = f"; it has {some_of(near)}" if near else ""
        raise MorphsetError(f"{dataset.root} has no subject {subject!r}{hint}")
    ids = ledger.ids_of(subject)
    owners = Owners(ledger, dataset.records)
    photos = {photo for name in ids if name in ledger.members for photo in ledger.members[name].photos}
    # A photo that could not be used is theirs too, unless it shows someone else or the table gives it to another.
    strangers = {reject.path for reject in dataset.rejects if reject.reason == "someone_else"}
    listed: set[str] = set()
    of_others: set[str] = set()
    for person in dataset.subjects.values():
        hashes = {photo.sha256 for photo in person.photos if photo.sha256 and photo.path not in strangers}
        (listed if person.id in ids else of_others).update(hashes)
    photos |= {photo for photo in listed - of_others if not owners.of(photo)}
    photos = {photo for photo in photos if not owners.of(photo) or not owners.of(photo).isdisjoint(ids)}
    return Withdrawn(ids=ids, photos=sorted(photos))


def withdraw(root: Path, subject: str) -> Withdrawal:
    """Nobody else changes split, and later builds in this folder leave the person out."""
    with reopened_locked(Dataset.open(root, to_finish=True), to_finish=True) as dataset:
        if dataset.info.pending and not _recorded(dataset, subject):
            dataset = finish_pending(dataset)
        plan = plan_withdrawal(dataset, subject)
        mark_unfinished(dataset.root, dataset.info, Pending(command="withdraw", person=plan.person))
        finish_pending(Dataset.open(root, to_finish=True))
    return plan


def finish_pending(dataset: Dataset) -> Dataset:
    """Finish a withdrawal or an import that was recorded. The caller holds the lock, and needs no source photo."""
    pending = dataset.info.pending
    if pending and pending.person:
        erase(dataset, pending.person)
        publish(dataset.root, _contents_without(dataset, pending.person), pending)
    elif pending:
        take_in(dataset, silent)
    return Dataset.open(dataset.root, to_finish=True)  # an old copy may have missed another withdrawal too


def _contents_without(dataset: Dataset, person: Withdrawn) -> Contents:
    """Each table may be from before the withdrawal or from after it, and gives the same result."""
    gone = set(person.ids)
    ledger = dataset.ledger.without(person)
    subjects = [subject for subject in dataset.subjects.values() if subject.id not in gone]
    records = [record for record in dataset if not person.is_in(record)]
    owners = Owners(ledger, records)
    records = [owners.up_to_date(record) for record in records]
    rejects = [reject for reject in dataset.rejects if gone.isdisjoint((reject.subject, reject.other))]
    usable = {subject.id for subject in subjects if subject.split}
    listed = {reject.subject for reject in rejects if reject.reason == UNPAIRED}
    rejects += [unpaired(name) for name in ledger.unpaired(usable) if name not in listed]
    return Contents(dataset.info, ledger, subjects, records, rejects)
