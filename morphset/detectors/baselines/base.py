"""The interface that every baseline implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from morphset.detectors.baselines.classifiers import Classifier, State
from morphset.detectors.baselines.features.store import Attempt, FeatureStore
from morphset.evaluation.benchmark import Benchmark
from morphset.pipelines.execution.runner import chunks
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError

MOST_TRAINING_TRIALS = 6000
"""An SVM's time and memory grow with the square of the trials."""
_SCORED_AT_ONCE = 5000


class Detector(ABC):
    """Learns from labelled trials, scores image files, and gives all that it has learnt as arrays."""

    name = ""
    """As given to `--detector`. The registry sets it."""
    version = 1
    """Raise it when files that were saved before would give other scores. They are then refused."""
    needs_probe = False
    learns = True
    threshold: float | None = 0.5
    """The score from which it calls an image a morph."""
    has_variants = False
    """Whether it takes text after a colon, as in `dfr:dlib`."""

    def __init__(self, variant: str = "", differential: bool = False) -> None:
        """`differential` says whether the trials that it will learn from have probes."""
        self.variant = variant
        self.remarks: list[str] = []
        """What the user should know about how it learnt."""

    @abstractmethod
    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        """`dev` holds other people than `train`, for what must not be learnt from the same trials."""

    @abstractmethod
    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        """A number for each attempt, higher for a morph, or NaN for a failure to process."""

    @abstractmethod
    def state(self) -> State:
        """What `fit` has learnt, as arrays of numbers or text."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Take up what `state` gave, in place of `fit`."""


class FeatureDetector(Detector):
    """A feature vector for each attempt, and a classifier. Scores run from 0 to 1."""

    def __init__(self, variant: str = "", differential: bool = False) -> None:
        super().__init__(variant, differential)
        self.classifier = self.new_classifier()

    @abstractmethod
    def new_classifier(self) -> Classifier: ...

    @abstractmethod
    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        """None for an attempt that cannot be processed."""

    def training_vectors(
        self, attempts: list[Attempt], morph: Array, features: FeatureStore
    ) -> tuple[list[Array | None], Array]:
        """The vectors and labels to learn from. Override it to learn something first, or to add examples."""
        return self.vectors(attempts, features), morph

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        if len(train.tasks) > MOST_TRAINING_TRIALS:
            self.remarks.append(f"learnt from a random {MOST_TRAINING_TRIALS:,} of the {len(train.tasks):,} trials")
            train = _sample_of(train)
        vectors, morph = self.training_vectors(attempts_of(train), train.morph, features)
        usable = [index for index, vector in enumerate(vectors) if vector is not None]
        if len(set(morph[usable])) < 2:
            raise MorphsetError(f"{self.name} could process no image of one class in the trials to learn from.")
        if len(usable) < len(vectors):
            left_out = len(vectors) - len(usable)
            self.remarks.append(f"{left_out} of {len(vectors)} training examples could not be processed")
        self.classifier.fit(np.array([vectors[index] for index in usable]), morph[usable])

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        scores = np.full(len(attempts), np.nan)
        for indices in chunks(range(len(attempts)), _SCORED_AT_ONCE):
            vectors = self.vectors([attempts[index] for index in indices], features)
            usable = {index: vector for index, vector in zip(indices, vectors, strict=True) if vector is not None}
            if usable:
                scores[list(usable)] = expit(self.classifier.decide(np.array(list(usable.values()))))
        return scores

    def state(self) -> State:
        return dict(self.classifier.state)

    def restore(self, state: State) -> None:
        self.classifier.state = state


def attempts_of(benchmark: Benchmark) -> list[Attempt]:
    return [
        Attempt(benchmark.file(trial.image), benchmark.file(trial.probe) if trial.probe else None)
        for trial in benchmark.tasks
    ]


def require_probes(detector: Detector, benchmark: Benchmark) -> None:
    if detector.needs_probe and not all(trial.probe for trial in benchmark.tasks):
        raise MorphsetError(
            f"{detector.name} needs a probe in every trial, and {benchmark.protocol} lacks them; use a dmad protocol."
        )


def _sample_of(train: Benchmark) -> Benchmark:
    """The smaller class is kept whole, unless it would fill more than half of the sample."""
    rng = np.random.default_rng(0)
    smaller, larger = sorted([np.flatnonzero(train.morph), np.flatnonzero(~train.morph)], key=len)
    of_smaller = rng.permutation(smaller)[: MOST_TRAINING_TRIALS // 2]
    of_larger = rng.permutation(larger)[: MOST_TRAINING_TRIALS - len(of_smaller)]
    return train.with_tasks(train.tasks[index] for index in sorted([*of_smaller, *of_larger]))
