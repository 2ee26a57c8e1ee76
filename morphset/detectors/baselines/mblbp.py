"""Multi-block local binary patterns: the paper's S-MBLBP for single images, and its MBLBP for an image and a probe."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import Baseline, FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, Svm
from morphset.detectors.baselines.features import texture
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.faces.decode import PhotoRejected
from morphset.support import geometry
from morphset.support.arrays import Array

_PORTRAIT_SIDE = 640
_PORTRAIT_EYES = np.array([[240.0, 250.0], [400.0, 250.0]])
"""Every image is levelled and brought to this scale, which is about that of a passport's chip image."""
_SEARCH_REDUCTION = 3


def choose_mblbp(variant: str, differential: bool) -> Baseline:
    return DifferentialMblbp(variant) if differential else SingleMblbp(variant)


class SingleMblbp(FeatureDetector):
    def new_classifier(self) -> Classifier:
        return Svm("linear")

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        feature = Feature(f"smblbp-{self.version}", uniform_histograms)
        return features.of_images(feature, [attempt.image for attempt in attempts])


class DifferentialMblbp(FeatureDetector):
    needs_probe = True

    def new_classifier(self) -> Classifier:
        return Svm("rbf")

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        return features.differences(Feature(f"mblbp-{self.version}", block_histograms), attempts)


def uniform_histograms(image: AnalysedImage) -> Array:
    """531 numbers: 59 uniform patterns in 3 x 3 blocks of the equalised box that dlib's HOG detector draws."""
    grey = cv2.cvtColor(image.pixels, cv2.COLOR_RGB2GRAY)
    portrait = cv2.warpAffine(
        grey,
        geometry.between(image.eyes, _PORTRAIT_EYES),
        (_PORTRAIT_SIDE, _PORTRAIT_SIDE),
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    face = cv2.equalizeHist(_hog_crop(portrait))
    return texture.cell_histograms(texture.uniform_patterns(face), texture.UNIFORM_PATTERNS, cells=3)


def block_histograms(image: AnalysedImage) -> Array:
    """4,096 numbers: 256 patterns of a 5 x 5 window, in 4 x 4 blocks of the normalised face."""
    return texture.cell_histograms(texture.binary_patterns(image.grey_crop, radius=2), 256, cells=4)


def _hog_crop(portrait: Array) -> Array:
    boxes = _hog_detector()(np.ascontiguousarray(geometry.reduce(portrait, _SEARCH_REDUCTION)))
    if not boxes:
        raise PhotoRejected("no_face", "dlib's HOG detector found no face")
    box = max(boxes, key=lambda found: found.area())
    rows = slice(max(box.top(), 0) * _SEARCH_REDUCTION, box.bottom() * _SEARCH_REDUCTION)
    columns = slice(max(box.left(), 0) * _SEARCH_REDUCTION, box.right() * _SEARCH_REDUCTION)
    return portrait[rows, columns]


@cache
def _hog_detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()
