"""The tests that a request leads to, and their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphset.detectors.study.matcher_line import with_matcher_line
from morphset.detectors.study.request import Request
from morphset.detectors.study.runs import Runs, Test
from morphset.evaluation.judge import judge
from morphset.evaluation.metrics.subsets import attribute_names, groups_of, resolve_attribute
from morphset.evaluation.metrics.thresholds import DevThreshold
from morphset.evaluation.reports.cross_database import CrossResult
from morphset.evaluation.results import Scored
from morphset.evaluation.score_files.matching import match_files
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.training import dev_set
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import Report, silent


@dataclass(frozen=True)
class Findings:
    parts: list[Scored]
    cross_database: list[CrossResult]
    left_out: dict[str, str]
    """Detectors and score files that gave no scores, each with the cause."""


class Plan:
    """A request whose input has been read and checked. No detector has run yet."""

    def __init__(self, request: Request, report: Report = silent) -> None:
        self._request = request
        self._report = report
        self._tests = [test for data in request.sets for test in self._tests_of(data)]
        benchmarks = [test.benchmark for test in self._tests]
        self._by = [_attribute(given, benchmarks) for given in request.by]
        self._matched = match_files(
            request.score_files,
            [*benchmarks, *(test.dev for test in self._tests if test.dev)],
            request.score_columns,
            request.high_means,
            request.lenient,
            other_splits=self._other_splits,
        )
        self._unusable = {**self._matched.refused, **request.not_loaded}

    def reading(self) -> Iterator[str]:
        for data in {data.path: data for data in (*self._request.sets, *self._request.train_sets)}.values():
            yield from data.reading
        yield from self._matched.reading

    def run(self) -> Findings:
        request = self._request
        parts: list[Scored] = []
        matrix: list[CrossResult] = []
        errors = dict(self._unusable)
        on_dev = iter(self._matched.scores[len(self._tests) :])
        has_probes = any(test.benchmark.differential for test in self._tests)
        for test, from_files in zip(self._tests, self._matched.scores, strict=False):
            ready = [*from_files, *self._stored_scores(test.data)]
            runs = Runs(request, test, self._report, taken={scores.detector for scores in ready})
            runs.run_all(skip_misfits=has_probes)
            where = f" on {test.benchmark.title}, {test.benchmark.protocol}" if len(self._tests) > 1 else ""
            errors |= {name + where: error for name, error in runs.errors.items()}
            dev_scores = [*next(on_dev), *runs.dev_scores] if test.dev else []
            if ready or runs.scores:
                part = self._judged(test, runs, ready, dev_scores)
                parts.append(part)
                matrix.extend(runs.cross_results(part.result))
        if not parts and len(errors) == 1:
            raise next(iter(errors.values()))
        if not parts:
            raise MorphsetError("\n".join(dict.fromkeys(map(str, errors.values()))))
        is_cross = len(request.sets) > 1 or len(request.train_sets) > 1
        return Findings(parts, matrix if is_cross else [], {name: str(error) for name, error in errors.items()})

    def _judged(self, test: Test, runs: Runs, ready: list[Scores], dev_scores: list[Scores]) -> Scored:
        request = self._request
        benchmark = replace(test.benchmark, notes=[*test.benchmark.notes, *runs.notes])
        scores = [*ready, *runs.scores]
        if request.with_matcher:
            benchmark, scores = with_matcher_line(benchmark, scores, request.options, self._report)
            if test.dev:
                _, dev_scores = with_matcher_line(test.dev, dev_scores, request.options, self._report)
        result = judge(
            benchmark,
            scores,
            threshold=request.threshold,
            dev=test.dev,
            dev_scores=dev_scores,
            by=self._by,
            caveats=runs.caveats,
            full=request.full,
        )
        left_out = {name: str(error) for name, error in (self._unusable | runs.errors).items()} | result.left_out
        return Scored(benchmark, runs.scores, replace(result, left_out=left_out))

    def _tests_of(self, data: TrialSet) -> Iterator[Test]:
        request = self._request
        split = ALL if request.folds else request.split or data.default_split
        resolved = [data.resolve(name, split) for name in request.protocols or data.default_protocols()]
        for protocol, part in dict.fromkeys(resolved):
            if request.folds and request.may_have_seen_the_sets:
                yield self._on_the_test_split(data, protocol)
            else:
                benchmark = Benchmark.of(data, protocol, part)
                yield Test(data, benchmark, request.folds, self._dev_for(data, benchmark))

    def _on_the_test_split(self, data: TrialSet, protocol: str) -> Test:
        """Folds would test the ready detectors on people whom they may have learnt from."""
        cause = f"{some_of(self._request.may_have_seen_the_sets)} may have learnt from people of {data.title}"
        remedy = "If they saw nobody of it, say so with `trained_elsewhere=True`."
        if "test" not in data.splits(protocol):
            raise MorphsetError(f"{cause}, which has no test split to compare on in place of folds. {remedy}")
        note = f"{cause}, so all are compared on its test split, and not in folds. {remedy}"
        return Test(data, replace(Benchmark.of(data, protocol, "test"), notes=[note]))

    def _dev_for(self, data: TrialSet, test: Benchmark) -> Benchmark | None:
        """The trials on which thresholds are fixed. A release has none, so they are then those of the training set."""
        if not isinstance(self._request.threshold, DevThreshold):
            return None
        for source in (data, *self._request.train_sets):
            if dev := dev_set(test, source, self._report):
                return dev
        raise MorphsetError(
            f'`threshold="dev"` needs a dev split with both classes and with other people than the test, and '
            f"{data.title} has none for {test.protocol}/{test.split}. A set that is given with `train=` may bring one."
        )

    def _other_splits(self) -> Iterator[Benchmark]:
        """The further tasks that a score file may have rows for."""
        for test in self._tests:
            protocol = test.benchmark.protocol
            if test.benchmark.split != ALL and not test.data.sealed:
                for split in test.data.splits(protocol):
                    yield test.benchmark.with_tasks(test.data.listed(protocol, split))
            if others := test.data.other_trials(protocol):
                yield test.benchmark.with_tasks(others)

    def _stored_scores(self, data: TrialSet) -> list[Scores]:
        if data.stored_scores is None:
            return []
        return [Scores(data.title, np.array(data.stored_scores)).meaning(self._request.high_means)]


def _attribute(given: str, benchmarks: Sequence[Benchmark]) -> str:
    available = sorted({name for benchmark in benchmarks for name in attribute_names(benchmark.tasks)})
    name = resolve_attribute(given, available)
    for benchmark in benchmarks:
        list(groups_of(benchmark.tasks, name))  # refuses a column with too many values before any long work
    return name
