"""One run of `evaluate`: several detectors and score files on several protocols of several sets."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from morphset.detectors.base import Detector
from morphset.detectors.load import load_detector
from morphset.evaluation.judge import judge
from morphset.evaluation.metrics.subsets import attribute_names, groups_of, resolve_attribute
from morphset.evaluation.reports.cross_database import CrossResult
from morphset.evaluation.results import Scored
from morphset.evaluation.score_files.matching import Matched, match_files
from morphset.evaluation.scores import Direction, Scores
from morphset.manifests.inputs.columns import Columns
from morphset.sets.benchmark import Benchmark
from morphset.sets.naming import distinct_names
from morphset.sets.open import open_set
from morphset.sets.training import dev_set, training_set
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent

Run = Callable[[Detector, Benchmark, Benchmark | None], Scores]
"""Runs a detector on a test, after letting it learn from other trials."""


@dataclass(frozen=True)
class Request:
    sources: Sequence[TrialSet]
    protocols: Sequence[str] = ()
    split: str | None = None
    score_files: Sequence[Path] = ()
    detectors: Sequence[str] = ()
    train_sources: Sequence[TrialSet] = ()
    folds: int | None = None
    by: Sequence[str] = ()
    threshold: float | None = None
    high_means: Direction | None = None
    lenient: bool = False
    keep_alive: bool = False
    score_columns: Columns = field(default_factory=Columns)


@dataclass(frozen=True)
class _Test:
    source: TrialSet
    benchmark: Benchmark


class Plan:
    """A request whose input has been read and checked. Making one opens no image."""

    def __init__(self, request: Request) -> None:
        _check(request)
        self.request = request
        self._tests = list(_tests_of(request))
        benchmarks = [test.benchmark for test in self._tests]
        self._by = [_attribute(given, benchmarks) for given in request.by]
        other_splits = [
            Benchmark.as_listed(test.source, test.benchmark.protocol, ALL)
            for test in self._tests
            if test.source.origin == "foreign" and test.benchmark.split != ALL
        ]
        self._matched = Matched([_stored_scores(test.source, request.high_means) for test in self._tests])
        if request.score_files:
            for test in self._tests:
                if others := test.source.other_trials(test.benchmark.protocol):
                    other_splits.append(test.benchmark.with_tasks(others))
            self._matched = match_files(
                request.score_files,
                benchmarks,
                request.score_columns,
                request.high_means,
                request.lenient,
                other_splits,
            )

    def reading(self) -> Iterator[str]:
        sources = {source.path: source for source in (*self.request.sources, *self.request.train_sources)}
        for source in sources.values():
            yield from source.reading
        yield from self._matched.reading

    def run(self, run: Run, report: Report = silent) -> tuple[list[Scored], list[CrossResult], dict[str, str]]:
        left_out = dict(self._matched.refused)
        parts, matrix = [], []
        for test, from_files in zip(self._tests, self._matched.scores, strict=True):
            runs = _Runs(self.request, test, run, report, list(from_files))
            runs.run_detectors(skip_misfits=any(other.benchmark.differential for other in self._tests))
            where = f" on {test.benchmark.title}, {test.benchmark.protocol}" if len(self._tests) > 1 else ""
            left_out |= {name + where: cause for name, cause in runs.left_out.items()}
            if not runs.scores:
                continue
            benchmark = replace(test.benchmark, notes=[*test.benchmark.notes, *runs.notes])
            evaluation = judge(benchmark, runs.scores, threshold=self.request.threshold, by=self._by)
            evaluation = replace(evaluation, left_out=self._matched.refused | runs.left_out | evaluation.left_out)
            parts.append(Scored(benchmark, runs.scores[len(from_files) :], evaluation))
            for result in evaluation.detectors:
                detector, trained_on = runs.origins.get(result.detector, (result.detector, None))
                matrix.append(
                    CrossResult(detector, trained_on, benchmark.title, benchmark.protocol, result.rates["eer"])
                )
        if not parts:
            raise MorphsetError("\n".join(dict.fromkeys(left_out.values())))
        is_cross = len(self.request.sources) > 1 or len(self.request.train_sources) > 1
        return parts, matrix if is_cross else [], left_out


class _Runs:
    """The detectors' runs on one test."""

    def __init__(self, request: Request, test: _Test, run: Run, report: Report, scores: list[Scores]) -> None:
        self._request = request
        self._run = run
        self._report = report
        self._source = test.source
        self._test = test.benchmark
        self._training: dict[Path, Benchmark] = {}
        self.scores = scores
        self.notes: list[str] = []
        self.left_out: dict[str, str] = {}
        self.origins: dict[str, tuple[str, str | None]] = {}
        """By the name in the results: the detector, and the set that it learnt from."""

    def run_detectors(self, skip_misfits: bool) -> None:
        """With `skip_misfits`, a detector that needs a probe is no error on a protocol that has none."""
        for given in dict.fromkeys(self._request.detectors):
            try:
                detector = load_detector(given, keep_alive=self._request.keep_alive)
            except MorphsetError as error:
                self.left_out[given] = str(error)
                continue
            if skip_misfits and not self._test.differential and detector.needs_probe:
                self.notes.append(f"{detector.name} needs a probe, so it was not run on {self._test.protocol}.")
            elif detector.learns:
                for source in self._request.train_sources or [self._source]:
                    self._try(detector, source)
            else:
                self._try(detector, None)

    def _try(self, detector: Detector, train_source: TrialSet | None) -> None:
        suffix = f" ({train_source.title})" if train_source and len(self._request.train_sources) > 1 else ""
        is_own_set = train_source is not None and train_source.path == self._source.path
        if suffix and is_own_set and self._test.split == ALL and not self._request.folds:
            self.notes.append(f"{detector.name}{suffix} was not tested on its own training set. --folds would do that.")
            return
        try:
            if train_source is None:
                scores = self._run(detector, self._test, None)
            elif is_own_set and self._request.folds:
                scores = self._cross_validated(detector, self._request.folds)
            elif is_own_set and not self._has_own_training() and detector.without_training():
                scores = self._run(detector, self._test, None)
            else:
                scores = self._run(detector, self._test, self._training_set(detector, train_source))
        except MorphsetError as error:
            self.left_out[detector.name + suffix] = str(error)
            return
        high_means = "attack" if detector.high_is_attack else self._request.high_means
        name = self._free_name(scores.detector + suffix)
        self.origins[name] = scores.detector, train_source.title if train_source else None
        self.scores.append(replace(scores.meaning(high_means), detector=name))

    def _free_name(self, name: str) -> str:
        taken = {scores.detector for scores in self.scores}
        choices = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
        return next(choice for choice in choices if choice not in taken)

    def _has_own_training(self) -> bool:
        """Whether the tested set has people to learn from who are not in the test."""
        return self._source.origin != "release" and self._test.split not in (ALL, "train")

    def _training_set(self, detector: Detector, source: TrialSet) -> Benchmark:
        if source.path == self._source.path and not self._has_own_training():
            if source.origin == "release":
                raise MorphsetError("A release has no train split; name the dataset to learn from with --train DIR.")
            raise MorphsetError(
                f"{detector.name} would be tested on the people that it learns from. "
                "Cross-validate with --folds K, or learn from another set with --train."
            )
        if source.path not in self._training:
            train = training_set(self._test, source, self._report)
            self.notes += train.notes
            self._training[source.path] = train
        train = self._training[source.path]
        if detector.needs_dev:
            return replace(train, dev=self._dev_set(source, train))
        return train

    def _dev_set(self, source: TrialSet, train: Benchmark) -> Benchmark | None:
        """None where the set has no dev split with both classes and with other people than the test."""
        if train.split != "train" or (source.path == self._source.path and self._test.split != "test"):
            return None
        return dev_set(self._test, source, self._report)

    def _cross_validated(self, detector: Detector, count: int) -> Scores:
        test = self._test
        values = np.full(len(test.tasks), np.nan)
        remarks = []
        for fold in self._source.folds_of(test.protocol, test.tasks, count, self._report):
            held_out = replace(test, split=fold.name, tasks=[test.tasks[index] for index in fold.tested])
            scores = self._run(detector, held_out, replace(test, split=f"all but {fold.name}", tasks=fold.train))
            values[fold.tested] = scores.values
            remarks += [f"{fold.name}: {remark}" for remark in scores.remarks]
        note = f"The detectors that learn were cross-validated in {count} folds of people, and their scores pooled."
        if note not in self.notes:
            self.notes.append(note)
        return Scores(scores.detector, values, remarks=remarks)


def _stored_scores(source: TrialSet, high_means: Direction | None) -> list[Scores]:
    if source.stored_scores is None:
        return []
    return [Scores(source.title, np.array(source.stored_scores)).meaning(high_means)]


def _check(request: Request) -> None:
    if stored := [source for source in request.sources if source.stored_scores is not None]:
        if request.score_files or request.detectors:
            raise MorphsetError(f"{stored[0].path} holds scores and no images; leave out --scores and --detector.")
    elif not request.score_files and not request.detectors:
        raise MorphsetError("Give --scores FILE or --detector NAME.")
    if request.threshold is not None and not math.isfinite(request.threshold):
        raise MorphsetError(f"The threshold must be a finite number, not {request.threshold}")
    if request.folds and request.split and request.split.lower() != ALL:
        raise MorphsetError("--folds tests on the people of all splits, so leave out --split.")
    tested = {source.path for source in request.sources}
    if request.folds and request.train_sources and not any(one.path in tested for one in request.train_sources):
        raise MorphsetError(
            "--folds learns from the tested set, and --train from another. Use --train with --split all."
        )


def _tests_of(request: Request) -> Iterator[_Test]:
    for source in request.sources:
        split = ALL if request.folds else request.split or source.default_split
        resolved = [source.resolve(name, split) for name in request.protocols or source.default_protocols()]
        for protocol, part in dict.fromkeys(resolved):
            yield _Test(source, Benchmark.of(source, protocol, part))


def _attribute(given: str, benchmarks: Sequence[Benchmark]) -> str:
    available = sorted({name for benchmark in benchmarks for name in attribute_names(benchmark.tasks)})
    name = resolve_attribute(given, available)
    for benchmark in benchmarks:
        list(groups_of(benchmark.tasks, name))  # refuses a column with too many values before any long work
    return name


def open_sets(
    tests: Sequence[Path],
    trains: Sequence[Path],
    key: Path | None,
    columns: Columns,
    morphs: Sequence[Path],
    probes: Sequence[Path],
    protocols: Sequence[str],
) -> tuple[list[TrialSet], list[TrialSet]]:
    """The sets to test on and to learn from, each opened once and with a title of its own."""
    if (morphs or probes) and len(tests) > 1:
        raise MorphsetError(
            "--morphs and --probes go with one folder of bona fide images. Give several sets as tables."
        )
    opened = {
        path.resolve(): open_set(path, key, columns, morphs, probes, protocols=protocols)
        for path in dict.fromkeys(tests)
    }
    for path in trains:
        if path.resolve() not in opened:
            opened[path.resolve()] = open_set(path, columns=columns)
        if opened[path.resolve()].sealed:
            raise MorphsetError(f"{path} is a sealed release, so nothing may be trained on it.")
    for path, title in distinct_names(list(opened)).items():
        opened[path].title = title

    def sources_at(paths: Sequence[Path]) -> list[TrialSet]:
        return [opened[path] for path in dict.fromkeys(path.resolve() for path in paths)]

    return sources_at(tests), sources_at(trains)
