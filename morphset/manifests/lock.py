"""One writer at a time in a dataset folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from morphset.manifests.folder import PRIVATE, DatasetFolder, read_ledger
from morphset.manifests.journal import Journal
from morphset.manifests.state import remember
from morphset.manifests.upgrade.folder import upgrade
from morphset.support.errors import MorphsetError

D = TypeVar("D", bound=DatasetFolder)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    (root / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    with holding(root / PRIVATE / "lock", f"Another build or command is already working in {root}"):
        yield


@contextmanager
def holding(lock_file: Path, busy: str) -> Iterator[None]:
    """Refuses at once with `busy` if the lock is taken. The system drops it when its process ends, however it ends."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise MorphsetError(f"{busy}; wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def reopened_locked(dataset: D, to_finish: bool = False) -> Iterator[D]:
    """The dataset as it is once it is locked: another command may have changed it since it was opened."""
    with locked(dataset.root):
        dataset = type(dataset).open(dataset.root, to_finish)
        make_ready(dataset)
        yield dataset


def make_ready(dataset: DatasetFolder, rebuilding: bool = False) -> None:
    """What comes before any change: upgrade the folder, and bring it level with the user's state folder."""
    upgrade(dataset, rebuilding)
    remember(dataset.root, dataset.info.seed, read_ledger(dataset.root))
    journal = Journal.of_dataset(dataset)
    journal.settle()
    journal.catch_up()
