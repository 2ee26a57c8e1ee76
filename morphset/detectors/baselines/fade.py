"""Face demorphing: take the probe out of the image. What is left of a bona fide image still matches the probe."""

from collections.abc import Sequence

import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import Baseline, FeatureDetector, FixedBaseline, sample_of
from morphset.detectors.baselines.classifiers import Classifier, Logistic
from morphset.detectors.baselines.features.embeddings import embedding_feature
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore, subtract
from morphset.faces.matchers import get_matcher
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.postprocess.retouch.steps import retouch
from morphset.rendering.frame import frame_for
from morphset.rendering.render import render
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown

FIXED = "fixed"
PAPER_THRESHOLDS = (0.3699, 0.4565, 0.5469)
"""The distances at which the paper's equation 1 gives a score of 0, 0.5 and 1."""
_DEMORPHING_FACTOR = 0.3
_SIZE = (248, 319)
"""Of the demorphed image. It has 64 pixels between the eyes, a little more than dlib's network reads."""
_TRIALS_FOR_A_THRESHOLD = 240
"""Each costs a demorphing, and more of them hardly move one threshold."""
_VERSION = 1


def choose_fade(variant: str, differential: bool) -> Baseline:
    if variant.lower() == FIXED:
        return FixedFade()
    if variant:
        raise MorphsetError(unknown("detector", f"fade:{variant}", ["fade", f"fade:{FIXED}"]))
    return LearntFade()


class LearntFade(FeatureDetector):
    version = _VERSION
    needs_probe = True
    stand_in = f"fade:{FIXED}"

    def new_classifier(self) -> Classifier:
        return Logistic()

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        super().fit(sample_of(train, _TRIALS_FOR_A_THRESHOLD), features)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        return _distances(attempts, features)


class FixedFade(FixedBaseline):
    version = _VERSION
    needs_probe = True
    has_variants = True

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        distances = [np.nan if found is None else found[0] for found in _distances(attempts, features)]
        return paper_score(np.array(distances))


def paper_score(distances: Array) -> Array:
    """Equation 1. Its second line is printed with max where it must mean min, or no score would lie in (0.5, 1)."""
    return np.interp(distances, PAPER_THRESHOLDS, (0.0, 0.5, 1.0))


def _distances(attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
    of_demorphed = features.of_pairs(Feature(f"fade-{_VERSION}", _demorphed_embedding), attempts)
    of_probes = features.of_probes(embedding_feature("dlib"), attempts)
    differences = subtract(of_demorphed, of_probes)
    return [None if difference is None else np.array([np.linalg.norm(difference)]) for difference in differences]


def _demorphed_embedding(image: AnalysedImage, probe: AnalysedImage) -> Array:
    """Demorphing is a morph in which the probe has a negative share."""
    share = -_DEMORPHING_FACTOR / (1 - _DEMORPHING_FACTOR)
    frame = frame_for(_SIZE)
    blend = get_morpher("landmark").blend(
        image.small_face, probe.small_face, Request(frame, shape=share, texture=share)
    )
    blend, mix = retouch(blend, ["hair", "colour"])
    # The face stays where the image's was, so it need not be searched for again.
    detection = image.small_face.landmarks.detection.moved(frame.place(image.small_face))
    return get_matcher("dlib").embed(render(blend, mix), detection)
