"""The journal's older entries. Format 1 named people by id and did not say what a release held. Format 2 gave a
dataset's entries no id, and kept those of tables in a form of their own."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from morphset.manifests.folder import HANDOUTS, PROTOCOLS, DatasetFolder, read_json
from morphset.manifests.handouts import Handout, ImageForm, Kind, ReleasedTask, TableContents, TableImage, Use
from morphset.manifests.kept import read_kept
from morphset.manifests.owners import Owners
from morphset.manifests.protocols.detection import read_tasks
from morphset.manifests.records import Record
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest

TABLE_ENTRIES = "tables"
"""Where format 2 kept the entries of tables in the state folder."""


class Format1Entry(BaseModel):
    kind: Kind
    path: str
    subjects: list[str]
    reissue: bool = False


class _Format1Release(BaseModel):
    hosted: bool
    protocols: list[str]
    files: dict[str, str]


class _Format2Task(BaseModel):
    images: list[str]
    is_attack: bool


class _Format2TableEntry(BaseModel):
    id: str
    path: str
    source: str
    hosted: bool
    places: list[str]
    people: list[list[str]]
    """For each person, the hashes of the pixels of their images."""
    tasks: dict[str, list[_Format2Task]]
    forms: dict[str, ImageForm]


def stored_entries(dataset: DatasetFolder) -> list[Handout | Format1Entry]:
    path = dataset.root / HANDOUTS
    return read_json(path, list[Handout | Format1Entry]) if path.exists() else []


def as_handouts(stored: list[Handout | Format1Entry], dataset: DatasetFolder) -> list[Handout]:
    """An older entry gets an id that every copy of the dataset agrees on, and that sorts before newer ones."""
    handouts = []
    for number, entry in enumerate(stored):
        handout = _from_format_1(entry, dataset) if isinstance(entry, Format1Entry) else entry
        if not handout.id:
            seed = dataset.info.seed
            name = f"0{number:05d}-{digest(seed, handout.use, handout.path, handout.photos)[:16]}"
            handout = handout.model_copy(update={"id": name, "seed": seed, "source": str(dataset.root.resolve())})
        handouts.append(handout)
    return handouts


def read_entry(path: Path) -> Handout:
    entry = read_json(path, Handout | _Format2TableEntry)  # type: ignore[arg-type]
    return entry if isinstance(entry, Handout) else _from_table_entry(entry)


def _from_table_entry(entry: _Format2TableEntry) -> Handout:
    images: dict[str, TableImage] = {}
    for person, hashes in enumerate(entry.people):
        for pixels in hashes:
            images.setdefault(pixels, TableImage(pixels=pixels)).people.append(person)
    tasks = []
    for protocol, listed in entry.tasks.items():
        for task in listed:
            for pixels in task.images:
                images.setdefault(pixels, TableImage(pixels=pixels))
            image, *more = task.images
            images[image].is_attack = task.is_attack
            probe = more.pop() if protocol == "dmad" else ""
            tasks.append(ReleasedTask(protocol, image, probe, tuple(more)))
    places = [TableImage(place=place) for place in entry.places]
    return Handout(
        id=entry.id,
        kind="sealed release",
        use="hosted" if entry.hosted else "public",
        path=entry.path,
        source=entry.source,
        table=TableContents(images=[*images.values(), *places], forms=entry.forms),
        tasks=None if entry.hosted else sorted(tasks),
    )


def _from_format_1(entry: Format1Entry, dataset: DatasetFolder) -> Handout:
    members = dataset.ledger.members
    present = [name for name in entry.subjects if name in members]
    return Handout(
        kind=entry.kind,
        use=_use_of(entry, dataset),
        path=entry.path,
        photos=sorted({photo for name in present for photo in members[name].photos}),
        checked=False,
        reissue=entry.reissue or len(present) < len(entry.subjects),
    )


def _use_of(entry: Format1Entry, dataset: DatasetFolder) -> Use:
    if entry.kind == "sealed release":
        return "public"
    if entry.kind == "sheets" or any(Path(entry.path).glob("*.png")):
        return "work"
    # Every export but one for editors held all splits.
    training = {name for name, member in dataset.ledger.members.items() if member.split == "train"}
    return "work" if training and training.isdisjoint(entry.subjects) else "open"


def with_its_tasks(handout: Handout, dataset: DatasetFolder) -> Handout:
    """A release that is not at its path counts as public, with unknown tasks, until it is put back."""
    if handout.use != "public" or handout.tasks is not None or handout.destroyed:
        return handout
    root = Path(handout.path)
    with suppress(MorphsetError, KeyError):  # a damaged release tells no more than a missing one
        release = read_json(root / "release.json", _Format1Release)
        if release.hosted:
            return handout.revised(use="hosted")
        tasks = [
            ReleasedTask(name, release.files[task.image], release.files.get(task.probe, ""))
            for name in release.protocols
            for task in read_tasks(root / PROTOCOLS / f"{name}.csv")
        ]
        return handout.revised(tasks=sorted(_without_withdrawn(handout, tasks, dataset) if handout.reissue else tasks))
    return handout


def _without_withdrawn(handout: Handout, tasks: list[ReleasedTask], dataset: DatasetFolder) -> list[ReleasedTask]:
    """Drop the images that are gone, unless a rebuild took some: then a paired person has lost theirs too."""
    by_hash = {record.sha256: record for record in [*read_kept(dataset.root), *dataset]}
    remaining = [task for task in tasks if task.image in by_hash]
    owners = Owners(dataset.ledger, dataset.records)
    shown = owners.people_in(photo for task in remaining for photo in by_hash[task.image].sources)
    paired = {name for pair in dataset.ledger.pairs for name in pair.subjects}
    lost = owners.people_in(handout.photos) - shown
    return tasks if lost & paired else remaining


def images_to_keep(handout: Handout, dataset: DatasetFolder) -> list[Record]:
    """What an editor's return, or the reissue of a release that is away, may need. Format 1 kept no copy of it."""
    photos = set(handout.photos)
    records = [record for record in dataset if photos.issuperset(record.sources) and dataset.file(record).exists()]
    if handout.use == "public" and handout.tasks is None:
        return records
    if handout.kind != "export" or handout.use != "work":
        return []
    morphs = [record for record in records if record.kind == "morph" and record.medium == "digital"]
    names = {path.stem for path in Path(handout.path).glob("*.png")}
    return [record for record in morphs if (record.id in names if names else record.retouch != "none")]
