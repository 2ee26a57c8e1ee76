"""Deep face representations: the difference between a matcher's embeddings of the image and the probe, and an SVM."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, Svm
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Attempt, Feature, FeatureStore
from morphset.faces.matchers import get_matcher, matcher_name
from morphset.support.arrays import Array
from morphset.support.seeds import digest

_DEFAULT_MATCHER = "sface"
"""Like the paper's ArcFace, it was trained with a margin on the angle between identities."""


class Dfr(FeatureDetector):
    """`dfr:NAME` uses another matcher."""

    needs_probe = True
    has_variants = True

    def new_classifier(self) -> Classifier:
        return Svm("rbf", scale_each_column=False)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        matcher = matcher_name(self.variant or _DEFAULT_MATCHER)
        feature = Feature(f"dfr-{self.version}-{digest(matcher)[:12]}", partial(_embedding, matcher))
        return features.differences(feature, attempts)


def _embedding(matcher: str, image: AnalysedImage) -> Array:
    return np.asarray(get_matcher(matcher).embed(image.pixels, image.landmarks.detection), np.float32)
