"""Weighted landmarks: a morph's landmarks lie between two people's, so they are further from the probe's."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, Svm
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.support import geometry
from morphset.support.arrays import Array, Points

# dlib's 68 points. Left and right are as seen.
_LEFT_EYE = range(36, 42)
_RIGHT_EYE = range(42, 48)
_CONTOURS = {
    "jaw": range(0, 17),
    "left brow": range(17, 22),
    "right brow": range(22, 27),
    "bridge of the nose": range(27, 31),
    "base of the nose": range(31, 36),
    "left eye": _LEFT_EYE,
    "right eye": _RIGHT_EYE,
    "lips": range(48, 60),
}
_NEIGHBOURS = np.array([pair for contour in _CONTOURS.values() for pair in pairwise(contour)])
_UNIT_EYES = np.array([[-0.5, 0.0], [0.5, 0.0]])


class ReliabilityWeightedSvm(Svm):
    """Weighs each column by the inverse of its typical size in bona fide pairs, where all of it is error."""

    def fit(self, rows: Array, morph: Array) -> None:
        typical_error = np.sqrt(np.mean(rows[~morph] ** 2, axis=0))
        reliability = 1 / np.maximum(typical_error, 1e-3)
        super().fit(rows * reliability, morph)
        self.state["reliability"] = reliability

    def decide(self, rows: Array) -> Array:
        return super().decide(rows * self.state["reliability"])


class WeightedLandmarks(FeatureDetector):
    needs_probe = True

    def new_classifier(self) -> Classifier:
        return ReliabilityWeightedSvm("rbf", scale_each_column=False)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        pairs = features.of_both(Feature(f"wl-{self.version}", _normalised_points), attempts)
        return [None if pair is None else _distances_and_angles(*pair) for pair in pairs]


def _normalised_points(image: AnalysedImage) -> Points:
    points = image.landmarks.points68
    eyes = np.array([points[_LEFT_EYE].mean(axis=0), points[_RIGHT_EYE].mean(axis=0)])
    return geometry.apply(geometry.between(eyes, _UNIT_EYES), points)


def _distances_and_angles(of_image: Points, of_probe: Points) -> Array:
    """How far each landmark has moved, and how far each line between neighbours has turned."""
    aligned_probe = geometry.apply(geometry.fit(of_probe, of_image), of_probe)
    distances = np.linalg.norm(of_image - aligned_probe, axis=1)
    turn = _directions(of_image) - _directions(aligned_probe)
    angles = np.abs((turn + np.pi) % (2 * np.pi) - np.pi)
    return np.concatenate([distances, angles])


def _directions(points: Points) -> Array:
    lines = points[_NEIGHBOURS[:, 1]] - points[_NEIGHBOURS[:, 0]]
    return np.arctan2(lines[:, 1], lines[:, 0])
