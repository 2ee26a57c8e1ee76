"""The people that a stream draws from, and their faces, cut small and cached on disk."""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from morphset.faces.face import Face
from morphset.faces.matchers import BUILT_IN
from morphset.faces.store import FaceStore, pack, unpack
from morphset.manifests.folder import LATENTS, read_info
from morphset.manifests.ledger import Ledger, first_ids
from morphset.manifests.records import SPLITS
from morphset.manifests.subjects import Subject, read_subjects, require_files
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.intake import admit, analyse_missing, source_of
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.lookalikes import codes, likeness
from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.pipelines.recipe import Recipe
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import user_cache, write_atomic
from morphset.support.progress import silent

_MEMORY = 256 << 20
_SKETCH_BYTES = 700_000


@dataclass(frozen=True)
class Cast:
    subjects: list[Subject]
    person: Array
    """Equal for ids that are one person."""
    paths: dict[str, Path]
    store: FaceStore
    latents: Path

    def __post_init__(self) -> None:
        if len(set(self.person.tolist())) < 2:
            raise MorphsetError("A stream needs two people in its split, both with probes if probe=True.")

    def with_probes(self) -> "Cast":
        kept = [row for row, subject in enumerate(self.subjects) if subject.with_role("probe")]
        return replace(self, subjects=[self.subjects[row] for row in kept], person=self.person[kept])

    def lookalikes(self, count: int) -> Array:
        found = [self.store.known(source_of(subject).sha256).embeddings for subject in self.subjects]
        features = likeness({name: np.array([own[name] for own in found], float) for name in BUILT_IN})
        return nearest(replace(Candidates.unconstrained(features), differ=self.person[:, None]), count)[0]


def gather_cast(source: Path, split: str, photos: str | PathLike[str] | None, runner: Runner) -> Cast:
    """A dataset's own split, or for a table the split that a default build would give."""
    if split not in (*SPLITS, "all"):
        raise MorphsetError(unknown("split", split, (*SPLITS, "all")))
    if read_info(source):
        dataset = Dataset.open(source)
        store, ledger, latents = face_store(dataset.root), dataset.ledger, dataset.root / LATENTS
        used = {sha256 for record in dataset for sha256 in record.sources}
        usable = [
            replace(s, photos=[p for p in s.photos if p.sha256 in used]) for s in dataset.subjects.values() if s.split
        ]
        paths = dataset.photo_paths([subject.id for subject in usable], photos)
    else:
        population, store, recipe = read_subjects(source), FaceStore(user_cache() / "faces"), Recipe()
        require_files(population, source)
        user_cache().mkdir(mode=0o700, parents=True, exist_ok=True)
        admitted = admit(population, recipe, Ledger(), store, runner, silent)
        ledger = allocate(admitted, recipe, Ledger())
        usable, latents = admitted.subjects, user_cache() / LATENTS
        paths = {photo.sha256: population.locate(photo) for subject in usable for photo in subject.photos}
    subjects = [s for s in usable if split in ("all", ledger.members[s.id].split) and s.with_role("enrolment")]
    paths = {photo.sha256: paths[photo.sha256] for subject in subjects for photo in subject.photos}
    analyse_missing(paths, list(BUILT_IN), store, runner, silent)
    first = first_ids(ledger.twins)
    person = codes([first.get(subject.id, subject.id) for subject in subjects])
    return Cast(subjects, person, paths, store, latents)


@dataclass
class FaceShelf:
    """Faces at the size that one frame needs. The most recently used stay in memory, up to a fixed amount."""

    store: FaceStore
    paths: dict[str, Path]
    eye_distance: float
    reach: float
    _open: OrderedDict[str, Face] = field(default_factory=OrderedDict)
    _bytes: int = 0

    def stock(self, hashes: list[str], runner: Runner) -> None:
        missing = [sha256 for sha256 in hashes if not self._file(sha256).exists()]
        batches = [[(sha256, self.paths[sha256]) for sha256 in batch] for batch in chunks(missing, 16)]
        run_stage(runner, silent, "Cutting faces", partial(_cut_all, replace(self.emptied(), paths={})), batches)

    def emptied(self) -> "FaceShelf":
        return FaceShelf(self.store, self.paths, self.eye_distance, self.reach)

    def get(self, sha256: str) -> Face:
        if sha256 in self._open:
            self._open.move_to_end(sha256)
            return self._open[sha256]
        if not (stored := unpack(self._file(sha256))):
            self.cut(sha256, self.paths[sha256])
            stored = unpack(self._file(sha256))
        assert stored
        landmarks, arrays = stored
        face = self._open[sha256] = Face(arrays["pixels"], landmarks, arrays["sketch"], sha256, arrays["bounds"])
        self._bytes += 2 * face.pixels.nbytes + _SKETCH_BYTES
        while self._bytes > _MEMORY and len(self._open) > 2:
            self._bytes -= 2 * self._open.popitem(last=False)[1].pixels.nbytes + _SKETCH_BYTES
        return face

    def cut(self, sha256: str, path: Path) -> None:
        face = self.store.open(path, sha256).reduced(self.eye_distance, self.reach)
        write_atomic(
            self._file(sha256), pack(face.landmarks, pixels=face.pixels, sketch=face.sketch, bounds=face.bounds)
        )

    def _file(self, sha256: str) -> Path:
        return self.store.folder / "cut" / f"{sha256}.{self.eye_distance:.1f}-{self.reach:.1f}.npz"


def _cut_all(shelf: FaceShelf, photos: list[tuple[str, Path]]) -> None:
    for sha256, path in photos:
        shelf.cut(sha256, path)
