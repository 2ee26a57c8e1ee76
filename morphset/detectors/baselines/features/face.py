"""The face analysis that all baselines share: landmarks, and the crops that are aligned by them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.decode import read_image
from morphset.faces.detect import Detection
from morphset.faces.face import Face, Landmarks
from morphset.measurements.cache import Entry
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

ANALYSIS_VERSION = 1
"""Raise it when the landmarks or the crops change. Cached features and saved detectors then stop being used."""

CROP_SIDE = 320
"""The size of the paper's normalised face."""
_CROP_EYES = np.array([[85.0, 100.0], [235.0, 100.0]])
WHOLE_SIDE = 160
WHOLE_EYES = np.array([[51.5, 52.0], [107.5, 52.0]])
"""The whole face fits, at about the resolution of the poorest gate camera."""
_SMALL_CROPS = np.dtype([("grey", "u1", (CROP_SIDE, CROP_SIDE)), ("whole", "u1", (WHOLE_SIDE, WHOLE_SIDE, 3))])
_SMALL_EYE_DISTANCE = 64

_STORED_LANDMARKS = np.dtype(
    [
        ("five_points", "<f4", (5, 2)),
        ("width", "<f4"),
        ("score", "<f4"),
        ("mesh", "<f4", (478, 2)),
        ("depth", "<f4", (478,)),
        ("points68", "<f4", (68, 2)),
        ("yaw", "<f4"),
        ("pitch", "<f4"),
    ]
)


def analyse(path: Path, kept: Entry | None = None) -> Array:
    """The landmarks of the face in an image file, as one record that NumPy can store.

    Two small crops are cached on the way, since each feature would otherwise decode the file for them.
    """
    pixels = read_image(path)
    landmarks = Landmarks.find(pixels)
    record = np.zeros((), _STORED_LANDMARKS)
    record["five_points"] = landmarks.detection.points
    record["width"] = landmarks.detection.width
    record["score"] = landmarks.detection.score
    record["mesh"] = landmarks.mesh
    record["depth"] = landmarks.depth
    record["points68"] = landmarks.points68
    record["yaw"] = landmarks.yaw
    record["pitch"] = landmarks.pitch
    if kept:
        eyes = regions.eye_centres(record["mesh"].astype(float))
        kept.write(_small_crops(pixels, eyes).tobytes())
    return record


def _crop(pixels: RGB, eyes: Points) -> RGB:
    return geometry.cut_out(pixels, geometry.between(eyes, _CROP_EYES), (CROP_SIDE, CROP_SIDE))


def _small_crops(pixels: RGB, eyes: Points) -> Array:
    crops = np.zeros((), _SMALL_CROPS)
    crops["grey"] = cv2.cvtColor(_crop(pixels, eyes), cv2.COLOR_RGB2GRAY)
    crops["whole"] = geometry.cut_out(pixels, geometry.between(eyes, WHOLE_EYES), (WHOLE_SIDE, WHOLE_SIDE))
    return crops


@dataclass(frozen=True, eq=False)
class AnalysedImage:
    """What a feature is computed from. The file is decoded only if the feature asks for pixels."""

    path: Path
    sha256: str
    analysis: Array
    """What `analyse` found."""
    kept: Entry | None = None

    @cached_property
    def pixels(self) -> RGB:
        return read_image(self.path)

    @cached_property
    def landmarks(self) -> Landmarks:
        record = self.analysis
        return Landmarks(
            detection=Detection(record["five_points"].astype(float), float(record["width"]), float(record["score"])),
            mesh=record["mesh"].astype(float),
            points68=record["points68"].astype(float),
            yaw=float(record["yaw"]),
            pitch=float(record["pitch"]),
        )

    @cached_property
    def depth(self) -> Array:
        """Of each point of the mesh, in pixels."""
        return self.analysis["depth"].astype(float)

    @cached_property
    def eyes(self) -> Points:
        return regions.eye_centres(self.landmarks.mesh)

    @cached_property
    def crop(self) -> RGB:
        """The face from the brows to the lips, levelled, with 150 pixels between the eyes."""
        return _crop(self.pixels, self.eyes)

    @cached_property
    def grey_crop(self) -> Array:
        return self._small_crops["grey"].copy()

    @cached_property
    def whole_face(self) -> RGB:
        return self._small_crops["whole"].copy()

    @cached_property
    def _small_crops(self) -> Array:
        kept = self.kept.read() if self.kept else None
        if kept and len(kept) == _SMALL_CROPS.itemsize:
            return np.frombuffer(kept, _SMALL_CROPS).reshape(())
        return _small_crops(self.pixels, self.eyes)

    @cached_property
    def small_face(self) -> Face:
        """The form that morphers take. A worker holds many, so the photo itself is not kept."""
        face = Face.from_image(read_image(self.path), self.sha256, self.landmarks)
        return face.reduced(_SMALL_EYE_DISTANCE, keep=3.5)
