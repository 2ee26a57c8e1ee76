"""What all kinds of users' detectors have in common, and the loop over a protocol's tasks."""

import math
import re
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from morphset.detectors.sandbox.limits import AttemptFailed
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

Log = Callable[[str], None]
"""Told what a detector writes to standard error."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Runner(ABC):
    @abstractmethod
    def score(self, files: list[Path]) -> float:
        """One attempt, on the suspect image and in D-MAD the probe. The detector's faults raise AttemptFailed."""

    def close(self) -> None:  # noqa: B027 (most runners have nothing to end)
        """End the process that is kept between attempts."""


def without_control_characters(text: str) -> str:
    return _CONTROL.sub("", text)


def log_to_terminal(text: str) -> None:
    sys.stderr.write(without_control_characters(text))


def attempt(runner: Runner, files: list[Path]) -> float:
    for file in files:
        if not file.is_file():
            raise MorphsetError(f"{file} is missing; run `morphset verify`.")
    score = runner.score(files)
    if not math.isfinite(score):
        raise AttemptFailed(f"the score is {score}")
    return score


def score_tasks(name: str, runner: Runner, benchmark: Benchmark, report: Report) -> Scores:
    """In random order, since the lists are sorted by class."""
    values = np.full(len(benchmark.tasks), np.nan)
    causes = Counter[str]()
    for done, index in enumerate(np.random.default_rng().permutation(len(values)), 1):
        try:
            values[index] = attempt(runner, benchmark.files(benchmark.tasks[index]))
        except AttemptFailed as failure:
            causes[str(failure)[:200]] += 1
        report(f"Running {name[:30]}", done, len(values))
    remarks = [f"{count} tasks failed with {cause}" for cause, count in causes.most_common(5)]
    return Scores(name, values, remarks=remarks)
