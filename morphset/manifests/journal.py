"""The journal of everything that has left a dataset or a table. An entry is written before its copy starts.

Each entry is kept with its source, so that it moves with it, and in the user's state folder, so that a backup, a
second copy or another table of the same images finds it.
"""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from morphset.manifests.folder import HANDOUTS, DatasetFolder
from morphset.manifests.handouts import Handout
from morphset.manifests.kept import keep
from morphset.manifests.state import state_folder
from morphset.manifests.upgrade import entries as older
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import private_partial, write_atomic
from morphset.support.folders import discard_partial, is_partial, make_private
from morphset.support.seeds import digest

BESIDE_A_TABLE = ".morphset-handouts"


@dataclass(frozen=True)
class _InFolder:
    """A file for each entry."""

    folder: Path

    def read(self) -> list[Handout]:
        return [older.read_entry(path) for path in sorted(self.folder.glob("*.json"))]

    def put(self, handout: Handout) -> None:
        path = self.folder / f"{handout.id}.json"
        if not path.exists() or older.read_entry(path) != handout:
            make_private(self.folder)
            write_atomic(path, handout.model_dump_json())

    def drop(self, handout: Handout) -> None:
        (self.folder / f"{handout.id}.json").unlink(missing_ok=True)


@dataclass(frozen=True)
class _InDataset:
    """One file with all entries. Whoever writes it holds the dataset's lock."""

    dataset: DatasetFolder

    def read(self) -> list[Handout]:
        return older.as_handouts(self._stored(), self.dataset)

    def put(self, handout: Handout) -> None:
        if handout not in self._stored():
            self._write([*(other for other in self.read() if other.id != handout.id), handout])

    def drop(self, handout: Handout) -> None:
        entries = self.read()
        if any(other.id == handout.id for other in entries):
            self._write([other for other in entries if other.id != handout.id])

    def _stored(self) -> list[Handout | older.Format1Entry]:
        return older.stored_entries(self.dataset)

    def _write(self, entries: list[Handout]) -> None:
        ordered = sorted(entries, key=lambda handout: handout.id)
        write_atomic(self.dataset.root / HANDOUTS, TypeAdapter(list[Handout]).dump_json(ordered, indent=1))


class Journal:
    def __init__(
        self,
        source: Path,
        own: Sequence[_InFolder | _InDataset],
        datasets: Sequence[DatasetFolder],
        marks: Set[str] = frozenset(),
        seed: int | None = None,
    ) -> None:
        """It has the entries in its `own` places, and those of the state folder that share its people or `marks`."""
        self.source = source.resolve()
        self.datasets = datasets
        self.seed = seed
        self._own = own
        self._marks = marks
        self._state = _InFolder(handouts_folder())

    @classmethod
    def of_dataset(cls, dataset: DatasetFolder) -> "Journal":
        return cls(dataset.root, [_InDataset(dataset)], [dataset], seed=dataset.info.seed)

    @classmethod
    def of_table(
        cls,
        table: Path,
        marks: Set[str] = frozenset(),
        datasets: Sequence[DatasetFolder] = (),
        locked: Sequence[DatasetFolder] = (),
    ) -> "Journal":
        """`datasets` hold some of its people. Those of them that the caller has `locked` get its entries too."""
        beside = _InFolder((table if table.is_dir() else table.parent) / BESIDE_A_TABLE)
        return cls(table, [beside, *map(_InDataset, locked)], datasets, marks)

    def entries(self) -> list[Handout]:
        """In the order in which they left."""
        return [handout for handout in self._with_destroyed() if not handout.destroyed]

    def _with_destroyed(self) -> list[Handout]:
        own = [handout for place in self._own for handout in place.read()]
        own_ids = {handout.id for handout in own}
        if self.seed is None:  # the tables of one folder share a place, and the folder may have moved
            of_datasets = [handout for dataset in self.datasets for handout in _InDataset(dataset).read()]
            own_ids = {handout.id for handout in own if Path(handout.source).name == self.source.name}
            own_ids.update(handout.id for handout in of_datasets)
            own += of_datasets
        entries = []
        for handout in _latest([*own, *self._noted()]):
            if handout.id in own_ids or self.seed is None or handout.seed in (self.seed, None):
                for dataset in self.datasets:
                    handout = _linked(older.with_its_tasks(handout, dataset), dataset)
                if handout.id in own_ids or self._concerns(handout):
                    entries.append(handout)
        return entries

    def _noted(self) -> list[Handout]:
        return [*_InFolder(state_folder() / older.TABLE_ENTRIES).read(), *self._state.read()]

    def _concerns(self, handout: Handout) -> bool:
        if self.seed is None:
            return handout.source == str(self.source) or not self._marks.isdisjoint(handout.marks)
        marks = handout.marks
        members = self.datasets[0].ledger.members.values()
        return any(not marks.isdisjoint(member.photos) for member in members)

    def signed(self, handout: Handout) -> Handout:
        """A new entry that says where it comes from."""
        return handout.model_copy(update={"source": str(self.source), "seed": self.seed})

    def put(self, handout: Handout) -> None:
        """Add an entry, or a revision of one. A table may lie in a read-only place, and a home may be read-only."""
        failures = []
        for place in (self._state, *self._own):
            try:
                place.put(handout)
            except OSError as error:
                failures.append(error)
                if isinstance(place, _InDataset) or len(failures) > len(self._own):
                    raise

    def drop(self, handout: Handout) -> None:
        """Take back the entry of a copy that never became visible."""
        for place in (*self._own, self._state):
            with suppress(OSError):  # an entry too many gives nothing away
                place.drop(handout)

    @contextmanager
    def alone(self, name: str = "journal") -> Iterator[None]:
        """Wait for whoever holds this name. Between checking an entry and adding it, no other may be added."""
        lock: FileLock | nullcontext[None] = nullcontext()
        with suppress(OSError):
            path = make_private(self._state.folder) / f"{name}.lock"
            path.touch()
            lock = FileLock(path)
        with lock:
            yield

    def settle(self) -> None:
        """Remove what this source's interrupted copies left, with their entries. The caller holds the source's lock."""
        for handout in self.entries():
            if handout.source != str(self.source) and Path(handout.source).exists():
                continue  # its own command may be at work
            path = Path(handout.path)
            if handout.is_one_file and private_partial(path).exists():
                private_partial(path).unlink()
            if not handout.copied and is_partial(path):
                discard_partial(path)
                self.drop(handout)
            elif not handout.copied:  # without its scratch folder, nothing says that the copy did not leave
                self.put(handout.revised(copied=True))

    def catch_up(self) -> None:
        """Bring a dataset's own file and the state folder level, and keep the images that a reissue will need."""
        [dataset] = self.datasets
        for handout in self._with_destroyed():
            released = {sha256 for task in handout.tasks or [] for sha256 in task.images}
            keep(dataset, (record for record in dataset if record.sha256 in released and dataset.file(record).exists()))
            self.put(handout)

    def note_in_state(self) -> None:
        with suppress(OSError):
            for handout in self._with_destroyed():
                self._state.put(handout)

    def retire(self) -> None:
        """End every sealed test so far. Its people may then be exported, and can never be sealed again."""
        tests = [handout for handout in self.entries() if handout.is_sealed_test]
        if self.seed is None:  # a table does not end the test of a dataset whose photos it lists
            tests = [handout for handout in tests if handout.table]
        if not tests:
            raise MorphsetError(f"{self.source} has no sealed release to retire.")
        for handout in tests:
            self.put(handout.revised(use="open", tasks=None))

    def forget(self, path: Path) -> None:
        """Take something off the journal of which no copy is left anywhere."""
        entries = self.entries()
        if self.seed is None:  # a table that has moved is refused for a release that only its images lead to
            entries = [handout for handout in _latest([*self._noted(), *entries]) if not handout.destroyed]
        gone = [handout for handout in entries if Path(handout.path).resolve() == path.resolve()]
        if not gone:
            raise MorphsetError(unknown("handout", str(path), dict.fromkeys(one.path for one in self.entries())))
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise MorphsetError(f"{path} is still there. Delete it, and every copy of it, first.")
        for handout in gone:
            self.put(handout.revised(destroyed=True, photos=[], table=None, tasks=None, disguise=None))


def handouts_folder() -> Path:
    """The state folder's entries. Those of tables tell the class of each image."""
    return state_folder() / "handouts"


def read_journal(dataset: DatasetFolder) -> list[Handout]:
    return Journal.of_dataset(dataset).entries()


def place_of(file: Path) -> str:
    return digest(str(file.resolve()))


def _latest(versions: list[Handout]) -> list[Handout]:
    """The highest revision of each entry, and of equal ones the last."""
    ordered = sorted(versions, key=lambda handout: (handout.id, handout.revision))
    return list({handout.id: handout for handout in ordered}.values())


def _linked(handout: Handout, dataset: DatasetFolder) -> Handout:
    """A table's entry with the photos behind this dataset's images, if the dataset was not found when it was sealed."""
    if not handout.table or all(image.photos for image in handout.table.images):
        return handout
    by_mark = {record.sha256: record.sources for record in dataset}
    if not all(image.file for image in handout.table.images):
        by_mark |= {place_of(dataset.file(record)): record.sources for record in dataset}
    images = [
        image.model_copy(update={"photos": image.photos or by_mark.get(image.file or image.place, [])})
        for image in handout.table.images
    ]
    if images == handout.table.images:
        return handout
    return handout.revised(table=handout.table.model_copy(update={"images": images}))
