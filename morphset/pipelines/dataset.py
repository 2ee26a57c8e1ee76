"""A built dataset, whose images can be read or made again."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from morphset.faces.decode import read_image
from morphset.manifests.folder import PRIVATE, DatasetFolder, read_json
from morphset.manifests.lock import locked
from morphset.manifests.records import Record
from morphset.manifests.validate import problems_of
from morphset.pipelines.build.from_record import Maker
from morphset.pipelines.recipe import Recipe
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.paths import find_file

SOURCE = f"{PRIVATE}/source.json"


class Dataset(DatasetFolder):
    @property
    def recipe(self) -> Recipe:
        return Recipe.load(self.info.recipe)

    def image(self, record: Record | str) -> RGB:
        return read_image(self.file(self._record(record)))

    def verify(self, read_images: bool = True) -> list[str]:
        """One line for each fault; none if the dataset is sound."""
        return problems_of(self, read_images)

    def remake(self, record: Record | str, photos: str | PathLike[str] | None = None) -> bytes:
        """A simulated image's file, from its record and the source photos.

        `photos` is the folder that the subjects table's paths start from, if it has moved since the build.
        """
        record = self._record(record)
        if record.origin == "imported":
            raise MorphsetError(f"{record.id} was imported, so it cannot be made again")
        needed = [] if record.step("edit") else record.subjects
        paths = self.photo_paths(needed, photos) if needed else {}
        return Maker(self.root, paths).make(record)[0]

    def photo_paths(self, subjects: list[str], photos: str | PathLike[str] | None = None) -> dict[str, Path]:
        """The source photos of some subjects, by hash."""
        if photos is None and not (self.root / SOURCE).exists():
            raise MorphsetError(f"{self.root} does not say where its source photos are; pass photos=FOLDER.")
        folder = Path(read_json(self.root / SOURCE, str) if photos is None else photos).absolute()
        return {p.sha256: find_file(folder, p.path) for name in subjects for p in self.subjects[name].photos}

    def _record(self, record: Record | str) -> Record:
        if isinstance(record, str) and record not in self.by_id:
            raise MorphsetError(f"{self.root} has no record {record!r}")
        return self.by_id[record] if isinstance(record, str) else record


@contextmanager
def open_locked(root: Path) -> Iterator[Dataset]:
    """A dataset to change. It is opened twice: so that only our own folders get a lock, then as it is once locked."""
    with locked(Dataset.open(root).root):
        yield Dataset.open(root)
