"""The datasets that this user has built, so that work on a bare table can respect their splits and withdrawals."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel

from morphset.manifests.folder import LEDGER, read_json, read_ledger
from morphset.manifests.ledger import Ledger
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.folders import make_private
from morphset.support.seeds import digest


class _Note(BaseModel):
    path: str
    withdrawn: list[str]
    """A copy of the ledger's digests, since a withdrawal holds even when its dataset is moved or deleted."""


@dataclass
class Custody:
    """What known datasets say about some photos, by hash."""

    withdrawn: set[str] = field(default_factory=set)
    splits: dict[str, set[str]] = field(default_factory=dict)
    datasets: list[Path] = field(default_factory=list)


def notes_folder() -> Path:
    if given := os.environ.get("MORPHSET_STATE") or os.environ.get("MORPHSET_CACHE"):
        return Path(given).expanduser().absolute() / "datasets"
    return user_state_path("morphset") / "datasets"


def remember(root: Path, ledger: Ledger) -> None:
    """A machine with no writable home can still build; its datasets are then found only beside their table."""
    with suppress(OSError):
        path = make_private(notes_folder()) / f"{digest(str(root.resolve()))}.json"
        before = read_json(path, _Note).withdrawn if path.exists() else []
        note = _Note(path=str(root.resolve()), withdrawn=sorted({*before, *ledger.withdrawn}))
        write_atomic(path, note.model_dump_json())


def custody_of(photo_hashes: Collection[str], near: Path) -> Custody:
    """Asks the datasets that were built by this user, and those that lie beside `near` or in the current folder."""
    notes = [read_json(path, _Note) for path in sorted(notes_folder().glob("*.json"))]
    ledgers = {Path(note.path): Ledger(withdrawn=note.withdrawn) for note in notes}
    for root in {*ledgers, *_folders_beside(near)}:
        with suppress(MorphsetError, OSError):  # most of these folders are no datasets
            if (root / LEDGER).is_file() and (ledger := read_ledger(root)):
                ledger.withdrawn += ledgers.get(root, Ledger()).withdrawn
                ledgers[root] = ledger
    custody = Custody()
    asked = set(photo_hashes)
    for root, ledger in sorted(ledgers.items()):
        withdrawn = {photo for photo in asked if ledger.shows_withdrawn(photo)}
        placed = [(photo, m.split) for m in ledger.members.values() for photo in asked.intersection(m.photos)]
        custody.withdrawn |= withdrawn
        for photo, split in placed:
            custody.splits.setdefault(photo, set()).add(split)
        if withdrawn or placed:
            custody.datasets.append(root)
    return custody


def _folders_beside(near: Path) -> Iterator[Path]:
    for place in {Path.cwd(), near.resolve().parent, near.resolve()}:
        with suppress(OSError):
            yield from (path.resolve() for path in place.iterdir())
