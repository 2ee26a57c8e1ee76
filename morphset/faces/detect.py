"""Finding the face, with YuNet."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from morphset.faces import yunet
from morphset.faces.decode import PhotoRejected
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points, Size

_SIDE = 320
_SURE_SCORE = 0.88
_SURELY_UPRIGHT = 0.93
"""YuNet takes an upside-down face for an upright one with a score of up to 0.91."""
_PROMINENT = 0.6
"""A second face at least this share of the first one's width makes the photo ambiguous."""
LEVEL_ABOVE = 10.0
"""Degrees of tilt beyond which detectors and landmark models get a levelled copy."""


@dataclass(frozen=True)
class Detection:
    points: Points
    """Left eye, right eye, nose, left and right mouth corner, as seen in the image."""
    width: float
    score: float

    @property
    def eyes(self) -> Points:
        return self.points[:2]

    def moved(self, matrix: Array) -> "Detection":
        return Detection(geometry.apply(matrix, self.points), self.width * geometry.scale_of(matrix), self.score)


def locate(image: RGB) -> Detection:
    """The one prominent face of a photo, at any tilt."""
    faces = _search(image)
    if not faces:
        raise PhotoRejected("no_face", "no face was found")
    face = faces[0]
    if any(other.width >= _PROMINENT * face.width and other.score >= 0.8 for other in faces[1:]):
        raise PhotoRejected("several_faces", "two prominent faces; crop the photo to one person")
    small = _is_small(face, image)
    for _ in range(3):
        if not small and abs(geometry.tilt(face.eyes)) <= LEVEL_ABOVE:
            break
        tilt_before = geometry.tilt(face.eyes)
        face = _look_closer(image, face)
        small = False
        if abs(geometry.tilt(face.eyes) - tilt_before) < 3:
            break
    return face


def locate_quickly(image: RGB) -> Detection:
    """As `locate`, in half the time on a plain portrait. It rounds differently, so it must not shape stored pixels."""
    from morphset.support.resizing import resize_quickly

    size, matrix = _upright_view(image, _SIDE)
    faces = _detect(resize_quickly(image, size), yunet.by_onnxruntime)
    if len(faces) == 1 and faces[0].score >= _SURELY_UPRIGHT:
        face = faces[0].moved(geometry.invert(matrix))
        if not _is_small(face, image) and abs(geometry.tilt(face.eyes)) <= LEVEL_ABOVE:
            return face
    return locate(image)


def _is_small(face: Detection, image: RGB) -> bool:
    return face.width < max(image.shape[:2]) / 5


def _search(image: RGB) -> list[Detection]:
    """Faces, largest first, from the first view that shows one for sure, or else the most convincing."""
    best: list[Detection] = []
    turns = [(_SIDE, angle) for angle in (0, 180, 90, -90, 40, -40)]
    other_sizes = [(_SIDE // 2, 0), (_SIDE * 4, 0)]
    for number, (side, angle) in enumerate(turns + other_sizes, 1):
        faces = _detect_in_view(image, side, angle)
        if faces and (not best or faces[0].score > best[0].score + 0.01):
            best = faces
        enough = _SURELY_UPRIGHT if number < len(turns) else _SURE_SCORE
        if best and best[0].score >= enough:
            break
    return best


def _detect_in_view(image: RGB, side: int, angle: float) -> list[Detection]:
    if angle:
        height, width = image.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, side / max(height, width))
        matrix[:, 2] += (side / 2 - width / 2, side / 2 - height / 2)
        view = geometry.cut_out(image, matrix, (side, side))
    else:
        size, matrix = _upright_view(image, side)
        view = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return [face.moved(geometry.invert(matrix)) for face in _detect(view)]


def _upright_view(image: RGB, side: int) -> tuple[Size, Array]:
    """Its size, and the matrix that leads into it."""
    height, width = image.shape[:2]
    scale = side / max(height, width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return size, np.array([[size[0] / width, 0, 0], [0, size[1] / height, 0]])


def _look_closer(image: RGB, face: Detection) -> Detection:
    centre = face.points.mean(axis=0)
    matrix = cv2.getRotationMatrix2D(tuple(centre), geometry.tilt(face.eyes), _SIDE / 3 / face.width)
    matrix[:, 2] += _SIDE / 2 - centre
    found = _detect(geometry.cut_out(image, matrix, (_SIDE, _SIDE)))
    return found[0].moved(geometry.invert(matrix)) if found else face


def _detect(view: RGB, run: Callable[[RGB], list[Array]] = yunet.by_opencv) -> list[Detection]:
    faces = [
        Detection(points=row[4:14].reshape(5, 2).astype(float), width=float(row[2]), score=float(row[14]))
        for row in run(view)
    ]
    return sorted(faces, key=lambda face: -face.width)
