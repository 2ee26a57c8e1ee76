"""The scale-space ensemble: three texture descriptors, at three scales of six colour channels, each with a CRC."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import Example, FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, Crc, State, SumRule
from morphset.detectors.baselines.features import texture
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.support.arrays import Array

_CHANNELS = 6
_LEVELS = 3
_GRADIENT_CELLS = 4
_DESCRIPTOR_LENGTHS = (256, texture.UNIFORM_PATTERNS, _GRADIENT_CELLS**2 * texture.GRADIENT_DIRECTIONS)
_GAIN = 10.0
"""Residuals of unit vectors differ little. This spreads the scores over 0 to 1, and changes no decision."""


class ScaleSpaceEnsemble(FeatureDetector):
    filters: Array

    def new_classifier(self) -> Classifier:
        lengths = _DESCRIPTOR_LENGTHS * (_CHANNELS * _LEVELS)
        return SumRule([(length, Crc()) for length in lengths], gain=_GAIN)

    def examples(self, attempts: list[Attempt], features: FeatureStore) -> list[Example]:
        self.filters = texture.learn_bsif_filters([attempt.image for attempt in attempts], features)
        return super().examples(attempts, features)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        name = f"sse-{self.version}-{texture.name_of_filters(self.filters)}"
        feature = Feature(name, partial(_descriptors, self.filters))
        return features.of_images(feature, [attempt.image for attempt in attempts])

    def state(self) -> State:
        return super().state() | {"filters": self.filters}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.filters = state["filters"]


def _descriptors(filters: Array, image: AnalysedImage) -> Array:
    histograms = []
    for colour_space in (cv2.COLOR_RGB2YCrCb, cv2.COLOR_RGB2HSV):
        for channel in cv2.split(cv2.cvtColor(image.crop, colour_space)):
            for level in _laplacian_pyramid(channel):
                histograms.append(texture.cell_histograms(texture.bsif_codes(level, filters), 256, cells=1))
                histograms.append(
                    texture.cell_histograms(texture.uniform_patterns(level), texture.UNIFORM_PATTERNS, cells=1)
                )
                histograms.append(texture.gradient_histograms(level, _GRADIENT_CELLS))
    return np.sqrt(np.concatenate(histograms))


def _laplacian_pyramid(channel: Array) -> Iterator[Array]:
    current = channel.astype(np.float32)
    for _ in range(_LEVELS):
        smaller = cv2.pyrDown(current)
        yield current - cv2.pyrUp(smaller)
        current = smaller
