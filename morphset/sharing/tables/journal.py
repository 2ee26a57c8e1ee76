"""The journal of the releases that were sealed from a table or a folder. An entry is written before its copy starts.

Each entry is kept twice: beside the table, so that it moves with the set, and in the user's own state folder, so that
another table of the same files finds it, as does a set in a read-only place.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from morphset.manifests.folder import read_json
from morphset.manifests.lock import holding
from morphset.pipelines.known_datasets import notes_folder
from morphset.sharing.journal import require_gone
from morphset.sharing.tables.images import ImageForm
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import write_atomic
from morphset.support.folders import make_private

_BESIDE = ".morphset-handouts"


class SealedTask(BaseModel):
    images: list[str]
    """The hashes of their pixels."""
    people: list[int]
    """Places in the entry's `people`."""
    is_attack: bool


class TableHandout(BaseModel):
    id: str = Field(default_factory=lambda: f"{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}")
    path: str
    source: str
    hosted: bool
    places: list[str] = []
    """Digests of the paths of all files that its tasks were chosen from."""
    people: list[list[str]] = []
    """For each person, the hashes of their images among those."""
    tasks: dict[str, list[SealedTask]] = {}
    """By protocol. Empty for a hosted release."""
    forms: dict[str, ImageForm] = {}

    @property
    def images(self) -> set[str]:
        released = {image for tasks in self.tasks.values() for task in tasks for image in task.images}
        return released.union(*self.people)


class TableJournal:
    def __init__(self, source: Path) -> None:
        self.source = source.resolve()
        self._beside = (self.source if self.source.is_dir() else self.source.parent) / _BESIDE
        self._own = notes_folder().with_name("tables")

    def entries(self, places: frozenset[str] = frozenset()) -> list[TableHandout]:
        """Those beside the set, and those made elsewhere from this table or from files at these `places`."""
        found = {entry.id: entry for entry in _read(self._beside)}
        for entry in _read(self._own):
            if entry.source == str(self.source) or not places.isdisjoint(entry.places):
                found[entry.id] = entry
        return [found[name] for name in sorted(found)]

    def add(self, entry: TableHandout) -> None:
        for folder in self._writable():
            write_atomic(folder / f"{entry.id}.json", entry.model_dump_json())

    def remove(self, entry: TableHandout) -> None:
        for folder in self._writable():
            (folder / f"{entry.id}.json").unlink(missing_ok=True)

    def forget_destroyed(self, path: Path) -> None:
        """Take a release off the journal of which no copy is left anywhere."""
        entries = [*_read(self._beside), *_read(self._own)]
        gone = [entry for entry in entries if Path(entry.path).resolve() == path.resolve()]
        if not gone:
            raise MorphsetError(unknown("handout", str(path), dict.fromkeys(one.path for one in self.entries())))
        require_gone(path)
        for entry in gone:
            self.remove(entry)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with holding(self._writable()[0] / "lock", f"Another command is sealing {self.source}"):
            yield

    def _writable(self) -> list[Path]:
        folders = []
        for folder in (self._beside, self._own):
            with suppress(OSError):
                (make_private(folder) / "lock").touch()
                folders.append(folder)
        if not folders:
            raise MorphsetError(f"The journal of releases can be written to neither {self._beside} nor {self._own}.")
        return folders


def _read(folder: Path) -> list[TableHandout]:
    return [read_json(path, TableHandout) for path in sorted(folder.glob("*.json"))]
