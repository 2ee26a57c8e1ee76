"""Migrating the journal's entries from format 1, which named people by id and did not say what a release held."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.owners import Owners
from morphset.manifests.protocols.detection import read_tasks
from morphset.manifests.records import Record
from morphset.sets.release import is_release, read_release
from morphset.sharing.handout import Handout, Kind, ReleasedTask, Use
from morphset.support.errors import MorphsetError


class Entry(BaseModel):
    kind: Kind
    path: str
    subjects: list[str]
    reissue: bool = False


def migrated(entry: Handout | Entry, dataset: DatasetFolder) -> Handout:
    """A release that is not at its path counts as public, with unknown tasks, until it is put back."""
    if isinstance(entry, Entry):
        members = dataset.ledger.members
        present = [name for name in entry.subjects if name in members]
        entry = Handout(
            kind=entry.kind,
            use=_use_of(entry, dataset),
            path=entry.path,
            photos=sorted({photo for name in present for photo in members[name].photos}),
            checked=False,
            reissue=entry.reissue or len(present) < len(entry.subjects),
        )
    if entry.use == "public" and entry.tasks is None and is_release(Path(entry.path)):
        with suppress(MorphsetError, KeyError):  # a damaged release tells no more than a missing one
            return _with_its_content(entry, dataset)
    return entry


def _use_of(entry: Entry, dataset: DatasetFolder) -> Use:
    if entry.kind == "sealed release":
        return "public"
    if entry.kind == "sheets" or any(Path(entry.path).glob("*.png")):
        return "work"
    # Every export but one for editors held all splits.
    training = {name for name, member in dataset.ledger.members.items() if member.split == "train"}
    return "work" if training and training.isdisjoint(entry.subjects) else "open"


def _with_its_content(handout: Handout, dataset: DatasetFolder) -> Handout:
    root = Path(handout.path)
    release = read_release(root)
    if release.hosted:
        return handout.model_copy(update={"use": "hosted"})
    tasks = [
        ReleasedTask(name, release.files[task.image], release.files.get(task.probe, ""))
        for name in release.protocols
        for task in read_tasks(root / PROTOCOLS / f"{name}.csv")
    ]
    if handout.reissue:
        tasks = _without_withdrawn(handout, tasks, dataset)
    return handout.model_copy(update={"tasks": sorted(tasks)})


def _without_withdrawn(handout: Handout, tasks: list[ReleasedTask], dataset: DatasetFolder) -> list[ReleasedTask]:
    """Drop the images that are gone, unless a rebuild took some: then a paired person has lost theirs too."""
    by_hash = {record.sha256: record for record in dataset}
    remaining = [task for task in tasks if task.image in by_hash]
    shown = {name for task in remaining for name in by_hash[task.image].subjects}
    paired = {name for pair in dataset.ledger.pairs for name in pair.subjects}
    lost = Owners(dataset.ledger, dataset.records).people_in(handout.photos) - shown
    return tasks if lost & paired else remaining


def images_to_keep(handout: Handout, dataset: DatasetFolder) -> list[Record]:
    """What a reissue or an editor's return will need, and format 1 kept no copy of."""
    records = [record for record in dataset if dataset.file(record).exists()]
    if handout.kind == "export" and handout.use == "work":
        names = {path.stem for path in Path(handout.path).glob("*.png")}
        morphs = [record for record in records if record.kind == "morph" and record.medium == "digital"]
        if names:
            return [record for record in morphs if record.id in names]
        if dataset.info.format != 1:
            return []
        shown = set(handout.photos)
        return [record for record in morphs if record.retouch != "none" and shown.issuperset(record.sources)]
    released = {sha256 for task in handout.tasks or [] for sha256 in (task.image, task.probe)}
    return [record for record in records if record.sha256 in released]
