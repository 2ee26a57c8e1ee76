"""Diffuse reflectance: the image and the probe are compared in their unlit looks and in their 3D shape."""

from collections.abc import Sequence

import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, SumRule, Svm
from morphset.detectors.baselines.features import resnet, surface
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.support.arrays import Array

_ANGLE_STEPS = 1 << 12
"""Two angles of 12 bits make the paper's 24."""


class DiffuseReflectance(FeatureDetector):
    needs_probe = True

    def new_classifier(self) -> Classifier:
        of_looks = (resnet.FEATURES, Svm("polynomial"))
        of_shape = (2 * surface.NORMAL_CELLS**2, Svm("polynomial"))
        return SumRule([of_looks, of_shape])

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        differences = features.differences(Feature(f"dr-{self.version}", _looks_and_shape), attempts)
        return [None if difference is None else np.abs(difference) for difference in differences]


def _looks_and_shape(image: AnalysedImage) -> Array:
    looks = resnet.resnet_features(surface.diffuse_map(image))
    x, y, z = surface.normal_map(image).reshape(-1, 3).T
    # The poles are up and down, where no visible normal points, so neither angle ever wraps round.
    angles = np.concatenate([np.arctan2(x, z), np.arcsin(y)])
    return np.concatenate([looks, np.rint(angles / np.pi * _ANGLE_STEPS)]).astype(np.float32)
