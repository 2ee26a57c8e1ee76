"""Faces cut down to the size that a stream needs, kept on disk and in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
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

    @property
    def folder(self) -> Path:
        return self.store.folder / "stream"

    def fill(self, hashes: list[str], runner: Runner, report: Report) -> None:
        make_private(self.folder)
        missing = [(sha256, self.paths[sha256]) for sha256 in hashes if not self._file(sha256).exists()]
        run_stage(runner, report, "Cutting faces", partial(_cut_all, replace(self, paths={})), chunks(missing, 16))

    @cached_property
    def get(self) -> Callable[[str], Face]:
        """The face of a photo's hash. Each counts with the renderer's copy of its pixels, and its sketches."""
        # A face is reduced by a whole factor, so it is typically a little larger than is wanted.
        pixels = (2 * self.reach * 1.3 * self.eye_distance) ** 2
        most = int(_MEMORY * self.memory_share / (2 * 3 * pixels + _SKETCH_BYTES))
        return lru_cache(max(2, most))(self._read)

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
        return {name: value for name, value in self.__dict__.items() if name != "get"}


def _cut_all(cache: FaceCache, photos: list[tuple[str, Path]]) -> None:
    for sha256, path in photos:
        face = cache.store.open(path, sha256).reduced(cache.eye_distance, cache.reach)
        write_atomic(
            cache._file(sha256), pack(face.landmarks, pixels=face.pixels, sketch=face.sketch, bounds=face.bounds)
        )
