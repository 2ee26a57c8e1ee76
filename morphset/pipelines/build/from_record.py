"""Making an image from its record."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from morphset.cameras.capture import capture
from morphset.cameras.field import photograph
from morphset.cameras.gates import gate_capture
from morphset.faces import regions
from morphset.faces.crown import Crown, find_crown
from morphset.faces.decode import read_image
from morphset.faces.face import Face, Landmarks
from morphset.faces.landmarks import Pose
from morphset.faces.store import FaceStore
from morphset.manifests.folder import IMPORTED, LATENTS, PRIVATE
from morphset.manifests.records import Record
from morphset.manifests.steps import (
    CaptureStep,
    FieldStep,
    FrameStep,
    GateStep,
    MorphStep,
    PrintScanStep,
    ReconstructStep,
    RetouchStep,
    Step,
)
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.pipelines.single_image import finish
from morphset.postprocess import icao
from morphset.postprocess.encoding import encode
from morphset.printscan.simulate import movement, print_and_scan
from morphset.rendering.blend import Blend
from morphset.rendering.frame import frame_for
from morphset.support import geometry
from morphset.support.arrays import RGB, Points, Size


def face_store(root: Path) -> FaceStore:
    return FaceStore(root / PRIVATE / "faces")


@dataclass(frozen=True)
class Picture:
    """Pixels, with where the face lies in them."""

    pixels: RGB
    mesh: Points
    pose: Pose
    crown: Crown | None

    @classmethod
    def found_in(cls, pixels: RGB) -> "Picture":
        marks = Landmarks.find(pixels)
        return cls(pixels, marks.mesh, marks.pose, find_crown(pixels, regions.eye_centres(marks.mesh)))

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def geometry(self) -> dict[str, float]:
        return icao.measure(self.mesh, self.pose, self.size, self.crown)


@dataclass(frozen=True)
class Made:
    file: bytes
    pixels: RGB
    """Before they were encoded."""
    geometry: dict[str, float]
    """Empty for a gate capture, which is no passport photo."""
    face: tuple[Points, Pose] | None = None


def _printed(step: PrintScanStep, picture: Picture) -> Picture:
    mesh = geometry.apply(movement(step.drawn, picture.size, step.size), picture.mesh)
    return replace(picture, pixels=print_and_scan(picture.pixels, step.drawn, step.size), mesh=mesh)


def _photographed(step: FieldStep, picture: Picture) -> Picture:
    return replace(picture, pixels=photograph(picture.pixels, step.drawn, step.seed))


ON_PICTURE: dict[type[Step], Callable[[Any, Picture], Picture]] = {
    FieldStep: _photographed,
    PrintScanStep: _printed,
}
"""The steps that take a digital image into another medium."""


@dataclass
class Maker:
    """Keeps the faces that it has opened and its last results, which the next record often starts from."""

    root: Path
    photos: dict[str, Path]
    """By hash."""
    _faces: dict[tuple[str, bool], Face] = field(default_factory=dict)
    _blend: tuple[object, Blend] | None = None
    _last_digital: tuple[object, Picture] | None = None

    def make(self, record: Record) -> Made:
        if gate := record.step(GateStep):
            pixels = gate_capture(self.face(record.sources[0]), gate.params)
            return Made(encode(pixels, record.encoding), pixels, geometry={})
        if record.made_outside:  # it is a copy of an import, whose file holds all the earlier steps
            picture = Picture.found_in(read_image(self.root / IMPORTED / f"{record.parent}.png"))
        else:
            picture = self._digital(record)
        for step in record.steps:
            if type(step) in ON_PICTURE:
                picture = ON_PICTURE[type(step)](step, picture)
        data = encode(picture.pixels, record.encoding)
        return Made(data, picture.pixels, picture.geometry, (picture.mesh, picture.pose))

    def face(self, sha256: str, template: bool = False) -> Face:
        if (sha256, template) not in self._faces:
            self._faces[sha256, template] = face_store(self.root).open(self.photos[sha256], sha256, template)
        return self._faces[sha256, template]

    def _digital(self, record: Record) -> Picture:
        """Morphing, retouching and framing are one pass, and the capture step follows."""
        retouching = record.step(RetouchStep)
        capturing = record.step(CaptureStep)
        blend_key = (record.sources, record.step(MorphStep), record.step(ReconstructStep), record.step(FrameStep))
        if self._last_digital and self._last_digital[0] == (blend_key, retouching, capturing):
            return self._last_digital[1]
        if not self._blend or self._blend[0] != blend_key:
            self._blend = blend_key, self._blend_of(record)
        blend = self._blend[1]
        holder = blend.holder.landmarks
        other = blend.other.landmarks
        pixels = finish(blend, retouching.steps, bool(retouching.holders_skin)) if retouching else finish(blend, False)
        picture = Picture(
            pixels=capture(pixels, capturing.drawn) if capturing else pixels,
            mesh=blend.mesh(),
            pose=holder.pose.towards(other.pose, blend.shape),
            crown=blend.holder.crown,
        )
        self._last_digital = (blend_key, retouching, capturing), picture
        return picture

    def _blend_of(self, record: Record) -> Blend:
        framing = record.step(FrameStep)
        assert framing
        frame = frame_for(framing.size, headroom=framing.headroom)
        latents = self.root / LATENTS
        if morph := record.step(MorphStep):
            holder, hidden = (self.face(source, template=bool(morph.templates)) for source in record.sources)
            request = Request(frame, morph.shape, morph.texture, morph.seed, latents)
            return get_morpher(morph.method).blend(holder, hidden, request)
        face = self.face(record.sources[0])
        if redrawn := record.step(ReconstructStep):  # a generator's morph of one face with itself
            return get_morpher(redrawn.method).blend(face, face, Request(frame, 0.0, 0.0, redrawn.seed, latents))
        return Blend.of_one(face, frame)
