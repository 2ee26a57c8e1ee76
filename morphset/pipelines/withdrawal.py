"""Removing a person who has withdrawn consent, and all that was made from them."""

from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import IMPORTED, LATENTS, PRIVATE, SHEETS, read_json
from morphset.manifests.ledger import Ledger, withdrawal_marks
from morphset.manifests.records import Record, unpaired
from morphset.manifests.sharing.journal import Handout, read_handouts, write_handouts
from morphset.manifests.subjects import Subject
from morphset.manifests.tables import clean
from morphset.pipelines.build.publish import Contents, mark_unfinished, publish, read_imported, write_ledger
from morphset.pipelines.dataset import Dataset, open_locked
from morphset.pipelines.round_trips.paper import PrintedPage
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import inside, user_cache, write_atomic


@dataclass(frozen=True)
class Withdrawal:
    ids: list[str]
    """The subject, and any other id of the same person."""
    photos: list[str]
    """Those that are known to show the person."""
    records: list[Record]
    derived: list[Path]
    """Latents, embeddings and cached faces."""
    handouts: list[Handout]


def plan_withdrawal(dataset: Dataset, subject: str) -> Withdrawal:
    subject, ledger = clean(subject), dataset.ledger
    known = dataset.subjects.keys() | ledger.members.keys()
    if subject not in known:
        if ledger.has_withdrawn(Subject(subject)):
            raise MorphsetError(f"{subject} has already withdrawn from {dataset.root}")
        near = sorted(name for name in known if name.casefold().lstrip("0") == subject.casefold().lstrip("0"))
        raise MorphsetError(f"{dataset.root} has no subject {subject!r}" + f"; it has {some_of(near)}" * bool(near))
    ids = ledger.ids_of(subject)
    in_use = {s for r in dataset for s, name in zip(r.sources, r.subjects, strict=True) if name not in ids}
    photos = {photo for name in ids if name in ledger.members for photo in ledger.members[name].photos} - in_use
    listed = {photo.sha256 for name in ids if name in dataset.subjects for photo in dataset.subjects[name].photos}
    records = {r.id: r for r in [*read_imported(dataset.root), *dataset] if set(r.subjects) & set(ids)}
    cached = (photos | listed) - in_use
    folders = (dataset.root / LATENTS, dataset.root / PRIVATE, user_cache())
    derived = [path for folder in folders for path in sorted(folder.rglob("*")) if path.name[:64] in cached]
    handouts = [handout for handout in read_handouts(dataset.root) if set(handout.subjects) & set(ids)]
    return Withdrawal(ids, sorted(photos), list(records.values()), derived, handouts)


def withdraw(root: Path, subject: str) -> Withdrawal:
    """Nobody else changes split, and later builds in this folder leave the person out."""
    with open_locked(root) as dataset:
        plan = plan_withdrawal(dataset, subject)
        gone, ledger = set(plan.ids), _without(dataset.ledger, plan)
        subjects = [person for person in dataset.subjects.values() if person.id not in gone]
        records = [record for record in dataset if gone.isdisjoint(record.subjects)]
        partners = {name for pair in dataset.ledger.pairs if gone & set(pair.subjects) for name in pair.subjects}
        alone = partners - gone - {name for record in records if record.kind == "morph" for name in record.subjects}
        rejects = [reject for reject in dataset.rejects if gone.isdisjoint((reject.subject, reject.other))]
        rejects += [unpaired(name) for name in sorted(alone & {person.id for person in subjects if person.split})]
        mark_unfinished(dataset.root, dataset.info)
        _erase(dataset.root, plan)
        write_ledger(dataset.root, ledger)
        publish(dataset.root, Contents(dataset.info, ledger, subjects, records, rejects))
    return plan


def _without(ledger: Ledger, plan: Withdrawal) -> Ledger:
    gone = set(plan.ids)
    marks = [mark for name in plan.ids for mark in withdrawal_marks(name, plan.photos)]
    changes = {
        "members": {name: member for name, member in ledger.members.items() if name not in gone},
        "pairs": [pair for pair in ledger.pairs if gone.isdisjoint(pair.subjects)],
        "twins": [group for group in ledger.twins if gone.isdisjoint(group)],
        "crossings": [group for group in ledger.crossings if gone.isdisjoint(group)],
        "withdrawn": sorted({*ledger.withdrawn, *marks}),
    }
    return ledger.model_copy(update=changes)


def _erase(root: Path, plan: Withdrawal) -> None:
    """What a build would not clear away by itself."""
    gone = set(plan.ids)
    for record in plan.records:
        if record.origin == "imported":
            (root / IMPORTED / f"{record.id}.json").unlink(missing_ok=True)
        inside(root, record.path).unlink(missing_ok=True)
    for path in plan.derived:
        path.unlink(missing_ok=True)
    for path in (root / SHEETS).glob("*.json"):
        page = read_json(path, PrintedPage)
        page.photos = [photo if photo and gone.isdisjoint(photo.subjects) else None for photo in page.photos]
        write_atomic(path, page.model_dump_json())
    if handouts := read_handouts(root):
        for handout in handouts:
            handout.reissue |= not gone.isdisjoint(handout.subjects)
            handout.subjects = [name for name in handout.subjects if name not in gone]
        write_handouts(root, handouts)
