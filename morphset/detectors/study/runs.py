"""The detectors' runs on one test, each after it has learnt from other people."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from morphset.detectors.base import Detector
from morphset.detectors.score import score
from morphset.detectors.study.request import Request
from morphset.detectors.study.same_camera import SAME_CAMERA, came_from_its_camera, learns_its_camera
from morphset.evaluation.reports.cross_database import CrossResult
from morphset.evaluation.results import ProtocolResult
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.training import dev_set, training_set
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report


@dataclass(frozen=True)
class Test:
    data: TrialSet
    benchmark: Benchmark
    folds: int | None = None
    dev: Benchmark | None = None
    """Where the thresholds are fixed, if the user wants them from a dev split."""


class Runs:
    def __init__(self, request: Request, test: Test, report: Report, taken: set[str]) -> None:
        """`taken` are the names that other results have."""
        self._request = request
        self._test = test
        self._report = report
        self._taken = taken
        self._training: dict[Path, Benchmark] = {}
        self._origins: dict[str, tuple[str, str | None]] = {}
        self.scores: list[Scores] = []
        self.dev_scores: list[Scores] = []
        self.caveats: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self.errors: dict[str, MorphsetError] = {}

    def run_all(self, skip_misfits: bool) -> None:
        """With `skip_misfits`, a detector that needs a probe is no error on a protocol that has none."""
        benchmark = self._test.benchmark
        for detector in self._request.detectors:
            if skip_misfits and detector.needs_probe and not benchmark.differential:
                self.notes.append(f"{detector.name} needs a probe, so it was not run on {benchmark.protocol}.")
            elif detector.learns:
                for source in self._request.train_sets or [self._test.data]:
                    self._try(detector, source)
            else:
                self._try(detector, None)

    def cross_results(self, result: ProtocolResult) -> Iterator[CrossResult]:
        for one in result.detectors:
            detector, trained_on = self._origins.get(one.detector, (one.detector, None))
            yield CrossResult(detector, trained_on, result.dataset, result.protocol, one.rates["eer"])

    def _try(self, detector: Detector, source: TrialSet | None) -> None:
        """`source` is the set to learn from."""
        test = self._test
        is_own_set = source is not None and source.path == test.data.path
        is_one_of_several = source is not None and len(self._request.train_sets) > 1
        name = self._free_name(f"{detector.name} ({source.title})" if source and is_one_of_several else detector.name)
        if is_one_of_several and is_own_set and test.benchmark.split == ALL and not test.folds:
            self.notes.append(f"{name} was not tested on its own training set. `folds=` would do that.")
            return
        try:
            detector.require_probes(test.benchmark)
            if is_own_set and test.folds:
                self._keep(name, detector, self._cross_validated(detector, test.folds), self.scores)
                knows_camera = True
            else:
                knows_camera = self._learn_and_score(name, detector, source)
        except MorphsetError as error:
            self.errors[name] = error
            return
        self._origins[name] = detector.name, source.title if source else None
        if knows_camera:
            self.caveats[name] = [SAME_CAMERA]

    def _learn_and_score(self, name: str, detector: Detector, source: TrialSet | None) -> bool:
        """Returns whether it has learnt from the camera of the test."""
        test = self._test
        if source is None:
            ready = detector
            knows_camera = came_from_its_camera(detector.trained_on, test.benchmark)
        elif self._has_nobody_else(source) and (stand_in := detector.without_training()):
            ready = stand_in
            knows_camera = False
        else:
            train = self._training_set(detector, source)
            dev = dev_set(test.benchmark, source, self._report) if detector.needs_dev else None
            ready = detector.fit(train, dev, self._report)
            knows_camera = learns_its_camera(train, test.benchmark)
        on_test = self._score(ready, test.benchmark)
        if test.dev:
            self._keep(name, detector, self._score(ready, test.dev), self.dev_scores)
        self._keep(name, detector, on_test, self.scores)
        return knows_camera

    def _score(self, detector: Detector, benchmark: Benchmark) -> Scores:
        return score(detector, benchmark, self._request.options, self._report)

    def _keep(self, name: str, detector: Detector, scores: Scores, kept: list[Scores]) -> None:
        high_means = "attack" if detector.high_is_attack else self._request.high_means
        kept.append(replace(scores.meaning(high_means), detector=name))

    def _free_name(self, name: str) -> str:
        choices = (name, *(f"{name} ({number})" for number in range(2, len(self._taken) + 2)))
        free = next(choice for choice in choices if choice not in self._taken)
        self._taken.add(free)
        return free

    def _has_nobody_else(self, source: TrialSet) -> bool:
        """Whether it is the tested set, and all whom it could teach with are in the test."""
        test = self._test
        return source.path == test.data.path and (bool(source.sealed) or test.benchmark.split in (ALL, "train"))

    def _training_set(self, detector: Detector, source: TrialSet) -> Benchmark:
        if self._has_nobody_else(source) and not source.sealed:
            raise MorphsetError(
                f"{detector.name} would be tested on the people that it learns from. "
                "Cross-validate with `folds=5`, or learn from another set with `train=`."
            )
        if source.path not in self._training:
            self._training[source.path] = training_set(self._test.benchmark, source, self._report)
            self.notes += self._training[source.path].notes
        return self._training[source.path]

    def _cross_validated(self, detector: Detector, count: int) -> Scores:
        test = self._test.benchmark
        values = np.full(len(test.tasks), np.nan)
        remarks = []
        causes: Counter[str] = Counter()
        for fold in self._test.data.folds_of(test.protocol, test.tasks, count, self._report):
            train = replace(test, split=f"all but {fold.name}", tasks=fold.train)
            held_out = replace(test, split=fold.name, tasks=[test.tasks[place] for place in fold.tested])
            scores = self._score(detector.fit(train, None, self._report), held_out)
            values[fold.tested] = scores.values
            remarks += [f"{fold.name}: {remark}" for remark in scores.remarks]
            causes.update(scores.causes)
        note = f"The detectors that learn were cross-validated in {count} folds of people, and their scores pooled."
        if note not in self.notes:
            self.notes.append(note)
        return Scores(detector.name, values, remarks=remarks, causes=dict(causes.most_common()))
