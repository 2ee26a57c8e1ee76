from pathlib import Path

import numpy as np

from morphset.detectors.base import attempts_of
from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Svm
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial


class MadeUp(FeatureDetector):
    """Each image has a vector of its own, in which a morph shows only weakly. All its trials repeat it."""

    def new_classifier(self):
        return Svm("rbf")

    def vectors(self, attempts, features):
        numbers = [int(attempt.image.name) for attempt in attempts]
        return [np.random.default_rng(number).normal(size=300) + 0.1 * (number % 10 > 0) for number in numbers]


def trials_of(people):
    """Each person has one bona fide image and nine morphs."""
    tasks = [
        Trial("", str(10 * person + image), label="morph" if image else "bona_fide", people=(str(person),))
        for person in people
        for image in range(10)
    ]
    return Benchmark(Path(), "made-up", "train", tasks)


def test_the_threshold_is_fair_to_strangers_after_few_bona_fide_people():
    detector = MadeUp()
    detector.fit(trials_of(range(30)), features=None)
    test = trials_of(range(100, 200))
    called_morph = detector.score(attempts_of(test), features=None) >= 0.5
    assert called_morph[~test.morph].mean() < 0.5
    assert called_morph[test.morph].mean() > 0.5
