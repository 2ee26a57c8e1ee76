"""The face matcher alone is the line that a differential detector has to beat, so every D-MAD result has it."""

from collections.abc import Sequence
from dataclasses import replace

from morphset.detectors.base import RunOptions
from morphset.detectors.baselines.matcher import accepted_by_gate
from morphset.detectors.load import load_detector
from morphset.detectors.score import score
from morphset.evaluation.metrics.detection import ACCEPTED
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent

MATCHER = "matcher"


def with_matcher_line(
    test: Benchmark, scores: Sequence[Scores], options: RunOptions, report: Report = silent
) -> tuple[Benchmark, list[Scores]]:
    """The scores with the matcher's behind them, and the test with the attribute `accepted` on each attempt."""
    if not test.differential:
        return test, list(scores)
    options = replace(options, resume=None, trial_log=None)  # those belong to the user's detector
    try:
        line = score(load_detector(MATCHER), test, options, report).meaning("attack")
    except MorphsetError as error:
        return _noting(test, f"The face matcher could not be run as a baseline: {error}"), list(scores)
    if sum(line.causes.values()) == len(test.tasks):
        return _noting(test, "The face matcher found no faces, so it is no baseline."), list(scores)
    tasks = [
        replace(trial, attributes=trial.attributes | {ACCEPTED: ("yes" if is_accepted else "no",)})
        for trial, is_accepted in zip(test.tasks, accepted_by_gate(line.values).tolist(), strict=True)
    ]
    is_there = any(one.detector == MATCHER for one in scores)
    return test.with_tasks(tasks), [*scores] if is_there else [*scores, line]


def _noting(test: Benchmark, note: str) -> Benchmark:
    return replace(test, notes=[*test.notes, note])
