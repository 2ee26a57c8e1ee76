"""Faces cut down to the size that a stream needs, kept on disk and in memory."""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from morphset.faces.face import Face
from morphset.faces.store import FaceStore, pack, unpack
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.support.files import write_atomic
from morphset.support.folders import make_private
from morphset.support.progress import Report

_MEMORY = 256 << 20
"""For all the sources of a stream together."""
_SKETCH_BYTES = 700_000


@dataclass
class FaceCache:
    """Each file's name starts with its photo's hash, by which a withdrawal finds it."""

    store: FaceStore
    paths: dict[str, Path]
    eye_distance: float
    reach: float
    """How much is kept around the eyes, in inter-eye distances."""
    memory_share: float = 1.0
    _open: OrderedDict[str, Face] = field(default_factory=OrderedDict, init=False)
    _bytes: int = field(default=0, init=False)

    @property
    def folder(self) -> Path:
        return self.store.folder / "stream"

    def fill(self, hashes: list[str], runner: Runner, report: Report) -> None:
        make_private(self.folder)
        missing = [(sha256, self.paths[sha256]) for sha256 in hashes if not self._file(sha256).exists()]
        run_stage(runner, report, "Cutting faces", partial(_cut_all, replace(self, paths={})), chunks(missing, 16))

    def get(self, sha256: str) -> Face:
        if sha256 in self._open:
            self._open.move_to_end(sha256)
            return self._open[sha256]
        face = self._read(sha256)
        self._open[sha256] = face
        self._bytes += _bytes_of(face)
        while self._bytes > _MEMORY * self.memory_share and len(self._open) > 2:
            _, oldest = self._open.popitem(last=False)
            self._bytes -= _bytes_of(oldest)
        return face

    def whole(self, sha256: str) -> Face:
        """The face at the photo's own size."""
        return self.store.open(self.paths[sha256], sha256)

    def _read(self, sha256: str) -> Face:
        stored = unpack(self._file(sha256))
        if stored is None:
            # It is not written again here, since it may be gone because the person has just withdrawn.
            self._file(sha256).unlink(missing_ok=True)
            return self.whole(sha256).reduced(self.eye_distance, self.reach)
        landmarks, arrays = stored
        return Face(arrays["pixels"], landmarks, arrays["sketch"], sha256, arrays["bounds"])

    def _file(self, sha256: str) -> Path:
        return self.folder / f"{sha256}.{self.eye_distance:.1f}-{self.reach:.1f}.npz"

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_open": OrderedDict(), "_bytes": 0}


def _bytes_of(face: Face) -> int:
    """With the copy that the renderer makes of the pixels, and the smoothed sketches."""
    return 2 * face.pixels.nbytes + _SKETCH_BYTES


def _cut_all(cache: FaceCache, photos: list[tuple[str, Path]]) -> None:
    for sha256, path in photos:
        face = cache.store.open(path, sha256).reduced(cache.eye_distance, cache.reach)
        write_atomic(
            cache._file(sha256), pack(face.landmarks, pixels=face.pixels, sketch=face.sketch, bounds=face.bounds)
        )
