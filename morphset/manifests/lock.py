"""One writer at a time in a dataset folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from morphset.manifests.folder import PRIVATE
from morphset.support.errors import MorphsetError


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however it ends."""
    (root / PRIVATE).mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / PRIVATE / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise MorphsetError(f"Another build or command is already working in {root}; wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()
