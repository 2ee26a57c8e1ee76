"""The user's state folder. It outlives a dataset, so a backup or a second copy learns from it what it has missed.

Datasets with one seed count as copies of each other, as far as they hold the same photos.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from morphset.manifests.ledger import Ledger, mark_of
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import write_atomic
from morphset.support.folders import make_private
from morphset.support.seeds import digest


class Note(BaseModel):
    """What is remembered of one dataset. People are in it as digests, and not by any hash that a file has."""

    path: str
    seed: int | None = None
    """None in a note of format 2, which binds datasets of every seed."""
    withdrawn: list[str] = []
    """The ledger's digests, and those of the images that were erased."""
    unpublished: list[str] = []
    """Digests of the photos of people who did not agree to publication."""

    @property
    def file(self) -> Path:
        name = digest(self.path) if self.seed is None else digest(self.path, self.seed)
        return state_folder() / "datasets" / f"{name}.json"

    def save(self) -> None:
        """A machine with no writable home can still build; its datasets are then found only beside their table."""
        with suppress(OSError):
            make_private(self.file.parent)
            write_atomic(self.file, self.model_dump_json())


def state_folder() -> Path:
    if given := os.environ.get("MORPHSET_STATE") or os.environ.get("MORPHSET_CACHE"):
        return Path(given).expanduser().absolute()
    return user_state_path("morphset")


def read_notes(seed: int | None = None) -> list[Note]:
    """Those of the datasets with this seed, or all."""
    notes = []
    for path in sorted((state_folder() / "datasets").glob("*.json")):
        try:
            notes.append(Note.model_validate_json(path.read_bytes()))
        except ValidationError as error:
            raise MorphsetError(f"{path}, a note of who has withdrawn, is damaged; restore or delete it.") from error
    return [note for note in notes if seed is None or note.seed in (seed, None)]


def remember(root: Path, seed: int, ledger: Ledger, erased_images: Iterable[str] = ()) -> None:
    """Note a dataset and its withdrawals, which hold even when it is moved, deleted or restored from a backup."""
    before = _note_of(root, seed)
    withdrawn = {*before.withdrawn, *ledger.withdrawn, *map(mark_of, erased_images)}
    if withdrawn != set(before.withdrawn) or not before.file.exists():
        before.model_copy(update={"withdrawn": sorted(withdrawn)}).save()


def remember_publication(root: Path, seed: int, photos: Collection[str], unpublished: Collection[str]) -> None:
    """Note which of a build's photos may not be published. The last build's word replaces that of any copy."""
    settled = set(map(mark_of, photos))
    own = _note_of(root, seed)
    notes = {note.file: note for note in [own, *read_notes(seed)]}
    for note in notes.values():
        marks = set(note.unpublished) - settled
        if note.file == own.file:
            marks.update(map(mark_of, unpublished))
        if marks != set(note.unpublished):
            note.model_copy(update={"unpublished": sorted(marks)}).save()


def _note_of(root: Path, seed: int) -> Note:
    new = Note(path=str(root.resolve()), seed=seed)
    return next((note for note in read_notes(seed) if note.file == new.file), new)


def withdrawn_marks(seed: int | None = None) -> frozenset[str]:
    return frozenset(mark for note in read_notes(seed) for mark in note.withdrawn)


def unpublished_marks(seed: int | None = None) -> frozenset[str]:
    return frozenset(mark for note in read_notes(seed) for mark in note.unpublished)


def require_caught_up(root: Path, ledger: Ledger, withdrawn: frozenset[str]) -> None:
    """Refuse a copy that still holds someone who has withdrawn. Erasing is for good, so it is left to `withdraw`."""
    gone = {name: [mark_of(photo) in withdrawn for photo in member.photos] for name, member in ledger.members.items()}
    behind = [name for name, photos in gone.items() if any(photos)]
    # Someone who merely shares a file with that person is cleared by the same withdrawal.
    if names := [name for name in behind if all(gone[name])] or behind:
        raise MorphsetError(
            f"{root} is an older or a second copy of a dataset, and still holds {some_of(names, most=20)}, who "
            "withdrew from it. Nothing is read from it until you run `morphset.withdraw()` on it for each of them."
        )
