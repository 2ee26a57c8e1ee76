"""The interface that every baseline implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from morphset.detectors.base import Attempt, TrainedOn, attempts_of
from morphset.detectors.baselines.classifiers import Classifier, State, under_prefix, with_prefix
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.pipelines.execution.runner import chunks
from morphset.sets.benchmark import Benchmark
from morphset.sets.folds import make_folds
from morphset.sets.trial import Trial
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes
from morphset.support.seeds import digest

MOST_TRAINING_TRIALS = 6000
"""An SVM's time and memory grow with the square of the trials."""
_SCORED_AT_ONCE = 5000
_FOLDS = 3


class Example(NamedTuple):
    trial: int
    """Its place among the trials to learn from."""
    vector: Array


class _Learnt(NamedTuple):
    lesson: str
    """A digest of all that it was learnt from."""
    state: State
    boundary: float


_last_learnt: dict[type, _Learnt] = {}
"""For each kind of baseline, so that `fusion` need not teach its members what they have just learnt alone."""


class Baseline(ABC):
    """Learns from labelled trials, scores image files, and gives all that it has learnt as arrays."""

    name = ""
    """As the user gives it. The registry sets it."""
    version = 1
    """Raise it when files that were saved before would give other scores. They are then refused."""
    needs_probe = False
    learns = True
    needs_dev = False
    stand_in = ""
    """The baseline that takes its place where there is nothing to learn from."""
    holds_files = False
    """It is made of ready detectors' files, which may be strangers'."""
    trained_parts: Sequence[TrainedOn] = ()
    """What those say that they learnt from."""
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


class FixedBaseline(Baseline):
    """One that learns nothing."""

    learns = False

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        pass

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


class FeatureDetector(Baseline):
    """A feature vector for each attempt, and a classifier. Scores run from 0 to 1."""

    def __init__(self, variant: str = "", differential: bool = False) -> None:
        super().__init__(variant, differential)
        self.classifier = self.new_classifier()
        self.boundary = 0.0
        """The classifier's decision that becomes a score of 0.5."""

    @abstractmethod
    def new_classifier(self) -> Classifier: ...

    @abstractmethod
    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        """None for an attempt that cannot be processed."""

    def examples(self, attempts: list[Attempt], features: FeatureStore) -> list[Example]:
        """What to learn from. Override it to learn something first, or to add further examples of a trial."""
        return numbered(self.vectors(attempts, features))

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        if len(train.tasks) > MOST_TRAINING_TRIALS:
            self.remarks.append(f"learnt from a random {MOST_TRAINING_TRIALS:,} of the {len(train.tasks):,} trials")
            train = sample_of(train, MOST_TRAINING_TRIALS)
        examples = self.examples(attempts_of(train), features)
        trials = [train.tasks[example.trial] for example in examples]
        morph = np.array([trial.is_attack for trial in trials])
        if len(set(morph)) < 2:
            raise MorphsetError(f"{self.name} could process no image of one class in the trials to learn from.")
        if left_out := len(train.tasks) - len({example.trial for example in examples}):
            self.remarks.append(f"could not process {left_out} of the {len(train.tasks)} training trials")
        rows = np.array([example.vector for example in examples])
        lesson = digest(self.name, sha256_bytes(rows.tobytes()), morph.tolist(), list(map(people_in, trials)))
        last = _last_learnt.get(type(self))
        if last is None or last.lesson != lesson:
            self.classifier.fit(rows, morph)
            last = _Learnt(lesson, dict(self.classifier.state), self._boundary_on_unseen_people(rows, morph, trials))
            _last_learnt[type(self)] = last
        self.classifier.state = dict(last.state)
        self.boundary = last.boundary

    def _boundary_on_unseen_people(self, rows: Array, morph: Array, trials: list[Trial]) -> float:
        """Midway between the two classes' mean decisions in a cross-validation, or 0 if the people are too few.

        A classifier that has seen few bona fide people would otherwise call nearly every stranger a morph.
        """
        named = [replace(trial, task=str(row), people=people_in(trial)) for row, trial in enumerate(trials)]
        try:
            folds = list(make_folds(named, named, _FOLDS))
        except MorphsetError:
            return 0.0
        decisions = np.zeros(len(rows))
        for fold in folds:
            kept = [int(trial.task) for trial in fold.train]
            classifier = self.new_classifier()
            classifier.fit(rows[kept], morph[kept])
            decisions[fold.tested] = classifier.decide(rows[fold.tested])
        return float(decisions[morph].mean() + decisions[~morph].mean()) / 2

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        scores = np.full(len(attempts), np.nan)
        for indices in chunks(range(len(attempts)), _SCORED_AT_ONCE):
            vectors = self.vectors([attempts[index] for index in indices], features)
            usable = {index: vector for index, vector in zip(indices, vectors, strict=True) if vector is not None}
            if usable:
                decisions = self.classifier.decide(np.array(list(usable.values())))
                scores[list(usable)] = expit(decisions - self.boundary)
        return scores

    def state(self) -> State:
        return with_prefix("classifier", self.classifier.state) | {"boundary": np.array(self.boundary)}

    def restore(self, state: State) -> None:
        self.classifier.state = under_prefix("classifier", state)
        self.boundary = float(state["boundary"])


def numbered(vectors: Sequence[Array | None]) -> list[Example]:
    return [Example(trial, vector) for trial, vector in enumerate(vectors) if vector is not None]


def people_in(trial: Trial) -> tuple[str, ...]:
    """Where a set names nobody, each image stands for a person of its own."""
    return trial.people or (trial.image,)


def sample_of(train: Benchmark, count: int) -> Benchmark:
    """The smaller class is kept whole, unless it would fill more than half of the sample."""
    rng = np.random.default_rng(0)
    smaller, larger = sorted([np.flatnonzero(train.morph), np.flatnonzero(~train.morph)], key=len)
    of_smaller = rng.permutation(smaller)[: count // 2]
    of_larger = rng.permutation(larger)[: count - len(of_smaller)]
    return train.with_tasks(train.tasks[index] for index in sorted([*of_smaller, *of_larger]))
