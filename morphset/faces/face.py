"""A photo with its landmarks, ready to be morphed."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.crown import Crown, find_crown
from morphset.faces.decode import PhotoRejected, decode, read_bytes
from morphset.faces.detect import Detection, locate
from morphset.faces.landmarks import Pose, find_landmarks, read_template, template_beside
from morphset.faces.padding import pad
from morphset.faces.sketch import draw_sketch, skin_colour, smooth
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points
from morphset.support.files import sha256_bytes

MARGIN = 6
"""Edge pixels repeated around a level, so that a bicubic look-up never reads past it."""
_KEEP = 4.0
"""How much of the photo is kept on each side of the eyes, in inter-eye distances."""
_LARGEST_EYES = 768


@dataclass(frozen=True)
class Landmarks:
    detection: Detection
    mesh: Points
    points68: Points
    yaw: float
    pitch: float
    depth: Array | None = None
    """Of each mesh point, in pixels, growing away from the camera. `find` gives it; the store does not keep it."""
    smile: float = 0.0

    @classmethod
    def find(cls, image: RGB, detection: Detection | None = None) -> "Landmarks":
        detection = detection or locate(image)
        found = find_landmarks(image, detection)
        return cls(detection, found.mesh, found.points68, found.yaw, found.pitch, found.depth, found.smile)

    @property
    def pose(self) -> Pose:
        return Pose(self.yaw, self.pitch, self.smile)

    @property
    def eye_distance(self) -> float:
        return geometry.span(regions.eye_centres(self.mesh))

    def moved(self, matrix: Array) -> "Landmarks":
        return replace(
            self,
            detection=self.detection.moved(matrix),
            mesh=geometry.apply(matrix, self.mesh),
            points68=geometry.apply(matrix, self.points68),
            depth=None if self.depth is None else self.depth * geometry.scale_of(matrix),
        )


@dataclass(frozen=True, eq=False)
class Face:
    """The part of a photo around one face. All points are in the coordinates of `pixels`."""

    pixels: RGB = field(repr=False)
    landmarks: Landmarks = field(repr=False)
    sketch: Array = field(repr=False)
    sha256: str
    """Of the photo's file."""
    bounds: Points = field(repr=False)
    """The photo's first and last pixel. Beyond them, `pixels` are padding."""
    template: Points | None = field(default=None, repr=False)
    """Landmarks that the user supplied."""
    _levels: dict[int, RGB] = field(default_factory=dict, repr=False, init=False)
    _sketches: dict[float, tuple[Array, Array]] = field(default_factory=dict, repr=False, init=False)

    @classmethod
    def open(cls, path: str | PathLike[str], template: bool | str | PathLike[str] = False) -> "Face":
        """Read a photo. `template` names a `.tem` file to morph by; True takes the one beside the photo."""
        path = Path(path)
        try:
            data = read_bytes(path)
            return cls.from_image(decode(data), sha256_bytes(data), template=load_template(path, template))
        except PhotoRejected as error:
            raise PhotoRejected(error.reason, error.detail, path) from error

    @classmethod
    def from_image(
        cls, image: RGB, sha256: str | None = None, landmarks: Landmarks | None = None, template: Points | None = None
    ) -> "Face":
        landmarks = landmarks or Landmarks.find(image)
        if template is not None:
            check_template(template, landmarks)
        pixels, matrix = _crop(image, landmarks, _KEEP, math.ceil(landmarks.eye_distance / _LARGEST_EYES))
        last = np.array([pixels.shape[1] - 1, pixels.shape[0] - 1])
        pixels, corner = pad(pixels, geometry.apply(matrix, regions.eye_centres(landmarks.mesh)))
        matrix[:, 2] += corner
        moved = landmarks.moved(matrix)
        bounds = np.array([corner, corner + last])
        template = None if template is None else geometry.apply(matrix, template)
        sha256 = sha256 or sha256_bytes(image.tobytes())
        return cls(pixels, moved, draw_sketch(pixels, moved.mesh, bounds), sha256, bounds, template)

    def reduced(self, eye_distance: float, keep: float) -> "Face":
        """A small copy that holds what a frame needs, `keep` inter-eye distances around the eyes."""
        pixels, matrix = _crop(self.pixels, self.landmarks, keep, self.reduction_for(eye_distance))
        return Face(pixels, self.landmarks.moved(matrix), self.sketch, self.sha256, geometry.apply(matrix, self.bounds))

    @cached_property
    def eyes(self) -> Points:
        return regions.eye_centres(self.landmarks.mesh)

    @cached_property
    def crown(self) -> Crown | None:
        (left, top), (right, bottom) = np.maximum(self.bounds, 0).astype(int)
        return find_crown(self.pixels[top : bottom + 1, left : right + 1], self.eyes - (left, top))

    @property
    def headroom(self) -> float | None:
        return self.crown.headroom if self.crown else None

    @cached_property
    def skin(self) -> Array:
        return skin_colour(self.sketch)

    def reduction_for(self, eye_distance: float) -> int:
        """Bicubic sampling would alias below about two thirds, so such outputs read averaged blocks."""
        return max(1, int(geometry.span(self.eyes) / eye_distance + 0.4))

    def level(self, factor: int) -> RGB:
        """The pixels averaged in blocks of `factor`, with a margin."""
        if factor not in self._levels:
            reduced = geometry.reduce(self.pixels, factor)
            self._levels[factor] = cv2.copyMakeBorder(reduced, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
        return self._levels[factor]

    def smooth_sketch(self, sigma: float) -> tuple[Array, Array]:
        if sigma not in self._sketches:
            self._sketches[sigma] = smooth(self.sketch, sigma)
        return self._sketches[sigma]


def load_template(photo: Path, template: bool | str | PathLike[str]) -> Points | None:
    if template is False:
        return None
    path = template_beside(photo) if template is True else Path(template)
    if path is None or not path.is_file():
        raise PhotoRejected("bad_landmarks", f"there is no template {(path or photo.with_suffix('.tem')).name}")
    return read_template(path)


def check_template(template: Points, landmarks: Landmarks) -> None:
    centre = landmarks.mesh.mean(axis=0)
    if math.dist(np.median(template, axis=0), centre) > 0.6 * landmarks.eye_distance:
        raise PhotoRejected("bad_landmarks", "the template does not lie on the face; was the photo resized?")


def _crop(image: RGB, landmarks: Landmarks, keep: float, factor: int) -> tuple[RGB, Array]:
    """The pixels within `keep` inter-eye distances of the eyes, averaged in blocks, and the matrix that leads there."""
    centre = regions.eye_centres(landmarks.mesh).mean(axis=0)
    reach = keep * landmarks.eye_distance
    left, top = np.maximum(centre - reach, 0).astype(int)
    right, bottom = np.ceil(centre + reach).astype(int)
    pixels = np.array(geometry.reduce(image[top:bottom, left:right], factor))
    x, y = geometry.reduced_points(np.array([-left, -top]), factor)
    return pixels, np.array([[1 / factor, 0, x], [0, 1 / factor, y]])
