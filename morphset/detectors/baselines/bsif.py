"""BSIF: the difference between the texture histograms of the image and the probe, and an SVM."""

from collections.abc import Sequence
from functools import partial

import cv2

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import Example, FeatureDetector, numbered
from morphset.detectors.baselines.classifiers import Classifier, State, Svm
from morphset.detectors.baselines.features import texture
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore, subtract
from morphset.support.arrays import Array


class Bsif(FeatureDetector):
    needs_probe = True
    filters: Array

    def new_classifier(self) -> Classifier:
        return Svm("rbf")

    def examples(self, attempts: list[Attempt], features: FeatureStore) -> list[Example]:
        """As in the paper it also learns from post-processed images: each trial counts once more, in that form."""
        self.filters = texture.learn_bsif_filters([attempt.image for attempt in attempts], features)
        plain = self.vectors(attempts, features)
        of_processed = features.of_images(self._feature(processed=True), [attempt.image for attempt in attempts])
        processed = subtract(of_processed, features.of_probes(self._feature(), attempts))
        return numbered(plain) + numbered(processed)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        return features.differences(self._feature(), attempts)

    def state(self) -> State:
        return super().state() | {"filters": self.filters}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.filters = state["filters"]

    def _feature(self, processed: bool = False) -> Feature:
        name = f"bsif-{self.version}-{texture.name_of_filters(self.filters)}"
        if processed:
            name += "-processed"
        return Feature(name, partial(_histograms, self.filters, processed))


def _histograms(filters: Array, processed: bool, image: AnalysedImage) -> Array:
    """4,096 numbers: 256 codes in 4 x 4 blocks. The file's hash picks the post-processing."""
    grey = image.grey_crop
    if processed:
        steps = (_median_filtered, cv2.equalizeHist, _sharpened)
        grey = steps[int(image.sha256, 16) % len(steps)](grey)
    return texture.cell_histograms(texture.bsif_codes(grey, filters), 256, cells=4)


def _median_filtered(grey: Array) -> Array:
    return cv2.medianBlur(grey, 3)


def _sharpened(grey: Array) -> Array:
    return cv2.addWeighted(grey, 2, cv2.GaussianBlur(grey, (0, 0), 1), -1, 0)
