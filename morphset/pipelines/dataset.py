"""A built dataset, whose images can be read or made again."""

from os import PathLike
from pathlib import Path

from morphset.faces.decode import read_image
from morphset.manifests.folder import PRIVATE, DatasetFolder, read_json
from morphset.manifests.journal import Journal
from morphset.manifests.records import Record
from morphset.manifests.validate import problems_of
from morphset.pipelines.build.environment import library_versions
from morphset.pipelines.build.from_record import Maker
from morphset.pipelines.recipe import Recipe
from morphset.sharing.handing_out import journal_problems
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes
from morphset.support.paths import find_file

SOURCE = f"{PRIVATE}/source.json"
NOTES = f"{PRIVATE}/notes.json"
"""What the last build decided by itself, in words. It may name people, so a withdrawal deletes it."""


class Dataset(DatasetFolder):
    @property
    def recipe(self) -> Recipe:
        return Recipe.load(self.info.recipe)

    def image(self, record: Record | str) -> RGB:
        return read_image(self.file(self._record(record)))

    def verify(self, read_images: bool = True) -> list[str]:
        """One line for each fault; none if the dataset is sound."""
        problems = problems_of(self, read_images, journal_problems(Journal.of_dataset(self)))
        if read_images and not problems and self.info.format == 1:
            problems += self._made_with_other_versions()
        return problems

    def _made_with_other_versions(self) -> list[str]:
        """A rebuild in format 1 recorded new library versions beside old images. Making a few again shows that."""
        recorded = self.info.versions
        if any(recorded.get(name) != version for name, version in library_versions([]).items()):
            return []
        simulated = [r for r in self if not r.made_outside and not r.steered_by]
        sample = {(record.kind, record.medium): record for record in simulated}.values()
        try:
            differing = [record for record in sample if sha256_bytes(self.remake(record)) != record.sha256]
        except MorphsetError:  # the source photos are elsewhere
            return []
        return [f"record {r.id} was not made with the recorded library versions; build again" for r in differing]

    def remake(self, record: Record | str, photos: str | PathLike[str] | None = None) -> bytes:
        """A simulated image's file, from its record and the source photos.

        `photos` is the folder that the subjects table's paths start from, if it has moved since the build.
        """
        record = self._record(record)
        if record.origin == "imported":
            raise MorphsetError(f"{record.id} was imported, so it cannot be made again")
        needed = [] if record.made_outside else record.subjects
        paths = self.photo_paths(needed, photos) if needed else {}
        return Maker(self.root, paths).make(record).file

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
