"""The interface that every morphing method implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from morphset.faces import regions
from morphset.faces.face import Face
from morphset.morphers.field import displacement_field
from morphset.rendering.blend import Blend
from morphset.rendering.frame import Frame
from morphset.support import geometry
from morphset.support.arrays import Points


@dataclass(frozen=True)
class Request:
    frame: Frame
    shape: float
    texture: float
    """The hidden identity's share of the geometry, and of the colours. Both are alpha unless set apart."""
    seed: int = 0
    store: Path | None = None
    """A folder for what `Morpher.prepare` works out."""


class Morpher(ABC):
    symmetric = False
    """An unretouched morph at alpha 0.5 shows the same face and surroundings whoever the holder is."""
    easy = False
    """Its morphs stay out of the headline protocols."""
    prepares = False
    """It has slow work to do once for each face, in `prepare`."""
    steered_by: tuple[str, ...] = ()
    """The matchers that take part in making its pixels. Their scores are not independent."""
    models: tuple[str | Path, ...] = ()
    """What it needs from the model store, by name, and a plug-in's own models, by name or as files."""
    version = ""
    """Of a plug-in. It is part of its records' ids, as is the version of its package."""
    package = ""
    """The name and version of a plug-in's package, which the registry fills in."""

    def prepare(self, face: Face, store: Path) -> None:  # noqa: B027
        """Slow work for one face. If `prepares` is set, a build calls this once before any morph."""

    def prepared(self, sha256: str, store: Path) -> Path:
        """The file that `prepare` writes for a photo. Its name must start with the photo's hash."""
        raise NotImplementedError

    @abstractmethod
    def blend(self, holder: Face, hidden: Face, request: Request) -> Blend: ...


class WarpingMorpher(Morpher):
    """Warps both faces to the mean of their landmarks."""

    symmetric = True

    @abstractmethod
    def points(self, holder: Face, hidden: Face) -> tuple[Points, Points]:
        """Corresponding landmarks, each in its own face's pixels."""

    def blend(self, holder: Face, hidden: Face, request: Request) -> Blend:
        field = _field(holder, hidden, self.points(holder, hidden), request.shape, request.frame)
        return Blend(request.frame, holder, hidden, field, shape=request.shape, texture=request.texture)


class GeneratingMorpher(Morpher):
    """Draws a new picture, which is then set into the holder's photo."""

    @abstractmethod
    def generate(self, holder: Face, hidden: Face, request: Request) -> Face:
        """The morphed face, as `Face.from_image` of a picture of any size and framing."""

    def blend(self, holder: Face, hidden: Face, request: Request) -> Blend:
        made = self.generate(holder, hidden, request)
        meshes = (holder.landmarks.mesh[: regions.FACE_POINTS], made.landmarks.mesh[: regions.FACE_POINTS])
        field = _field(holder, made, meshes, 1.0, request.frame)
        return Blend(request.frame, holder, made, field, shape=1.0, texture=1.0, generated=True)


def _field(a: Face, b: Face, points: tuple[Points, Points], shape: float, frame: Frame) -> Points:
    placed_a = geometry.apply(frame.place(a), points[0])
    placed_b = geometry.apply(frame.place(b), points[1])
    return displacement_field(placed_a, placed_b, shape, frame)
