"""The detectors that this user has saved. They hold features of their people, so a withdrawal names them."""

from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from morphset.manifests.folder import MANIFEST, read_json
from morphset.manifests.known_datasets import known_datasets
from morphset.manifests.ledger import mark_of
from morphset.manifests.state import state_folder
from morphset.support.files import write_atomic
from morphset.support.folders import make_private
from morphset.support.seeds import digest


class _TrainedFile(BaseModel):
    path: Path
    marks: set[str]
    """Digests of the images and photos that it learnt from."""


def note_trained(file: Path, hashes: Iterable[str], source: Path) -> None:
    """A table may list a dataset's images, which a rebuild replaces. So their source photos are noted too."""
    learnt = set(hashes)
    for dataset in known_datasets(source):
        if (dataset.root / MANIFEST).is_file():
            learnt.update(*(record.sources for record in dataset if record.sha256 in learnt))
    note = _TrainedFile(path=file.resolve(), marks=set(map(mark_of, learnt)))
    with suppress(OSError):  # as for a dataset's note
        write_atomic(make_private(_folder()) / f"{digest(str(note.path))}.json", note.model_dump_json())


def trained_files_with(hashes: Set[str]) -> list[Path]:
    """Where they were saved, even if they are no longer there: a file that was moved still holds the features."""
    marks = set(map(mark_of, hashes))
    notes = (read_json(path, _TrainedFile) for path in _folder().glob("*.json"))
    return sorted(note.path for note in notes if not marks.isdisjoint(note.marks))


def _folder() -> Path:
    return state_folder() / "trained"
