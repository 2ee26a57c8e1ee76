"""Making an image from its record."""

from dataclasses import dataclass, field
from pathlib import Path

from morphset.faces.decode import read_image
from morphset.faces.face import Face, Landmarks
from morphset.faces.store import FaceStore
from morphset.manifests.folder import IMPORTED, LATENTS, PRIVATE
from morphset.manifests.records import Record
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.pipelines.single_image import finish
from morphset.postprocess import icao
from morphset.postprocess.encoding import encode
from morphset.printscan.simulate import movement, print_and_scan
from morphset.rendering.blend import Blend
from morphset.rendering.frame import frame_for
from morphset.support import geometry
from morphset.support.arrays import RGB, Points
from morphset.support.seeds import digest


def face_store(root: Path) -> FaceStore:
    return FaceStore(root / PRIVATE / "faces")


@dataclass(frozen=True)
class Picture:
    pixels: RGB
    mesh: Points
    yaw: float
    pitch: float

    @classmethod
    def found_in(cls, pixels: RGB) -> "Picture":
        marks = Landmarks.find(pixels)
        return cls(pixels, marks.mesh, marks.yaw, marks.pitch)

    @property
    def geometry(self) -> dict[str, float]:
        return icao.measure(self.mesh, self.yaw, self.pitch, (self.pixels.shape[1], self.pixels.shape[0]))


@dataclass
class Maker:
    """Keeps the faces that it has opened and its last result, which the next record often starts from."""

    root: Path
    photos: dict[str, Path]
    """By hash."""
    _faces: dict[tuple[str, bool], Face] = field(default_factory=dict)
    _blend: tuple[str, Blend] | None = None
    _digital: tuple[str, Picture] | None = None

    def make(self, record: Record) -> tuple[bytes, Picture]:
        picture = self._digital_picture(record)
        if step := record.step("printscan"):
            before = (picture.pixels.shape[1], picture.pixels.shape[0])
            size = tuple(step.params["size"])
            mesh = geometry.apply(movement(step.params, before, size), picture.mesh)
            picture = Picture(print_and_scan(picture.pixels, step.params, size), mesh, picture.yaw, picture.pitch)
        settings = record.steps[-1].params
        return encode(picture.pixels, settings["format"], settings.get("budget")), picture

    def face(self, sha256: str, template: bool = False) -> Face:
        if (sha256, template) not in self._faces:
            self._faces[sha256, template] = face_store(self.root).open(self.photos[sha256], sha256, template)
        return self._faces[sha256, template]

    def _digital_picture(self, record: Record) -> Picture:
        key = (record.parent if record.medium == "printscan" else None) or record.id
        if not self._digital or self._digital[0] != key:
            if record.step("edit"):
                picture = Picture.found_in(read_image(self.root / IMPORTED / f"{key}.png"))
            else:
                blend, retouching = self._blend_of(record), record.step("retouch")
                a, b = blend.holder.landmarks, blend.other.landmarks
                pose = (a.yaw + blend.shape * (b.yaw - a.yaw), a.pitch + blend.shape * (b.pitch - a.pitch))
                picture = Picture(
                    finish(blend, retouching.params["steps"] if retouching else False), blend.mesh(), *pose
                )
            self._digital = key, picture
        return self._digital[1]

    def _blend_of(self, record: Record) -> Blend:
        step, size = record.steps[0], next(s for s in record.steps if s.name == "frame").params["size"]
        key = digest(record.sources, step.model_dump(), size)
        if not self._blend or self._blend[0] != key:
            frame, params = frame_for(tuple(size)), step.params
            faces = [self.face(source, "templates" in params) for source in record.sources]
            if step.name == "frame":
                blend = Blend.of_one(faces[0], frame)
            else:  # a reconstruction is a generator's morph of one face with itself
                shares = params.get("shape", 0.0), params.get("texture", 0.0)
                request = Request(frame, *shares, params["seed"], self.root / LATENTS)
                blend = get_morpher(params["method"]).blend(faces[0], faces[-1], request)
            self._blend = key, blend
        return self._blend[1]
