"""The datasets on this machine, so that work on a bare table can respect their splits, withdrawals and handouts."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from morphset.manifests.folder import LEDGER, DatasetFolder, read_info, read_ledger
from morphset.manifests.ledger import mark_of
from morphset.manifests.state import read_notes, withdrawn_marks
from morphset.support.errors import MorphsetError


@dataclass
class Custody:
    """What known datasets say about some photos, by hash."""

    withdrawn: set[str] = field(default_factory=set)
    splits: dict[str, set[str]] = field(default_factory=dict)
    datasets: list[Path] = field(default_factory=list)
    holders: list[Path] = field(default_factory=list)
    """Those of the datasets that still hold any of the photos."""


def known_datasets(near: Path, others: Iterable[Path] = ()) -> list[DatasetFolder]:
    """Those that this user has worked on, and any beside `near`, in the current folder or among `others`.

    They are only for looking people up: one may be unfinished, or an old copy.
    """
    roots = {*others, *(Path(note.path) for note in read_notes())}
    for place in {Path.cwd(), near.resolve().parent, near.resolve()}:
        with suppress(OSError):
            roots.update(path.resolve() for path in place.iterdir())
    datasets = []
    for root in sorted(roots):
        with suppress(MorphsetError, OSError):  # most of these folders are no datasets
            if (root / LEDGER).is_file() and (info := read_info(root)):
                dataset = DatasetFolder(root, info)
                dataset.ledger = read_ledger(root)
                datasets.append(dataset)
    return datasets


def folders_above(files: Iterable[Path]) -> set[Path]:
    """Those that could be a dataset with any of these files in it."""
    folders = {folder.resolve() for folder in {file.parent for file in files}}
    return {above for folder in folders for above in folder.parents}


def refuse_old_copies(files: Iterable[Path]) -> None:
    """A table or a folder may lead into a copy of a dataset that has missed a withdrawal."""
    for root in folders_above(files) if withdrawn_marks() else ():
        if info := read_info(root):
            DatasetFolder(root, info).require_caught_up()


def custody_of(photo_hashes: Collection[str], near: Path) -> Custody:
    asked = set(photo_hashes)
    noted = withdrawn_marks()
    custody = Custody(withdrawn={photo for photo in asked if noted and mark_of(photo) in noted})
    for dataset in known_datasets(near):
        ledger = dataset.ledger
        withdrawn = {photo for photo in asked if ledger.shows_withdrawn(photo)}
        placed = [(photo, m.split) for m in ledger.members.values() for photo in asked.intersection(m.photos)]
        custody.withdrawn |= withdrawn
        for photo, split in placed:
            custody.splits.setdefault(photo, set()).add(split)
        if withdrawn or placed:
            custody.datasets.append(dataset.root)
        if placed:
            custody.holders.append(dataset.root)
    return custody
