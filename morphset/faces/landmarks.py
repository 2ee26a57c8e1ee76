"""Landmarks: MediaPipe's dense mesh, dlib's 68 and 5 points, and templates that the user supplies."""

import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphset.faces.decode import PhotoRejected
from morphset.faces.detect import Detection
from morphset.faces.models import model_path
from morphset.faces.runtime import native_lock, native_logs_muted, once_per_process
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

_CROP = 640
_CROP_EYES = np.array([[250.0, 280.0], [390.0, 280.0]])
_PITCH_BIAS = 0.6
"""MediaPipe takes the crop for a wide-angle photo, so its pitch grows by 0.28 degrees for each degree that the head
lies below the middle. Our crop puts the head two degrees below."""


class Pose(NamedTuple):
    yaw: float
    pitch: float
    """In degrees, as MediaPipe gives them. See `true_pitch`."""
    smile: float
    """From 0 to 1."""

    def towards(self, other: "Pose", share: float) -> "Pose":
        return Pose(*(own + share * (others - own) for own, others in zip(self, other, strict=True)))


def true_pitch(pitch: float) -> float:
    """Degrees by which the chin is raised."""
    return pitch - _PITCH_BIAS


class FoundLandmarks(NamedTuple):
    mesh: Points
    depth: Array
    points68: Points
    yaw: float
    pitch: float
    smile: float


def find_landmarks(image: RGB, detection: Detection) -> FoundLandmarks:
    """The 478-point mesh with its depth, the 68 points, and the pose in degrees, all found on a levelled crop."""
    import mediapipe

    matrix = geometry.between(detection.eyes, _CROP_EYES)
    crop = geometry.cut_out(image, matrix, (_CROP, _CROP))
    with native_lock:
        landmarker = _landmarker()
        with native_logs_muted():
            result = landmarker.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, crop))
    if not result.face_landmarks:
        raise PhotoRejected("no_face", "a face was detected, but its features could not be located")
    mesh = np.array([(point.x, point.y) for point in result.face_landmarks[0]]) * _CROP - 0.5
    shape = dlib_shape("dlib-68", crop, detection.moved(matrix))
    points68 = np.array([(point.x, point.y) for point in shape.parts()], float)
    back = geometry.invert(matrix)
    depth = np.array([point.z for point in result.face_landmarks[0]]) * _CROP * geometry.scale_of(back)
    yaw, pitch = _pose(result.facial_transformation_matrixes[0])
    smile = sum(part.score for part in result.face_blendshapes[0] if part.category_name.startswith("mouthSmile")) / 2
    return FoundLandmarks(geometry.apply(back, mesh), depth, geometry.apply(back, points68), yaw, pitch, smile)


def _pose(transform: Array) -> tuple[float, float]:
    x, y, z = transform[:3, 2]
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def dlib_shape(model: str, image: RGB, detection: Detection) -> Any:
    """Run a dlib shape predictor in the square that dlib's own detector would draw."""
    import dlib

    x, y = detection.points.mean(axis=0)
    half = detection.width / 2
    box = dlib.rectangle(round(x - half), round(y - half), round(x + half), round(y + half))
    return _predictor(model)(np.ascontiguousarray(image), box)


def template_beside(photo: Path) -> Path | None:
    for suffix in (".tem", ".TEM"):
        if photo.with_suffix(suffix).is_file():
            return photo.with_suffix(suffix)
    return None


def read_template(path: Path) -> Points:
    """The points of a WebMorph or Psychomorph `.tem` file: a count, then one `x y` a line."""
    try:
        count, *values = path.read_text("utf-8-sig").split()
        points = np.array(values[: 2 * int(count)], float).reshape(int(count), 2)
    except ValueError as error:
        raise PhotoRejected("bad_landmarks", f"{path.name} is not a .tem template ({error})") from error
    if len(points) < 3 or not np.isfinite(points).all():
        raise PhotoRejected("bad_landmarks", f"{path.name} needs at least three finite points")
    return points


@cache
def _predictor(model: str) -> Any:
    import dlib

    path = model_path(model)
    if str(path).isascii():
        return dlib.shape_predictor(str(path))
    # On Windows dlib cannot open such a path. Unpickling takes the same bytes, with 200 MB more for a moment.
    predictor = dlib.shape_predictor.__new__(dlib.shape_predictor)
    predictor.__setstate__((path.read_bytes(),))
    return predictor


@once_per_process
def _landmarker() -> Any:
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_buffer=model_path("mesh").read_bytes()),
        output_facial_transformation_matrixes=True,
        output_face_blendshapes=True,
    )
    with native_logs_muted():
        landmarker = vision.FaceLandmarker.create_from_options(options)
    # It lives as long as the process. Closing it then needs a thread pool that Python has already stopped.
    landmarker.close = lambda: None
    return landmarker
