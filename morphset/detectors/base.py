"""What every detector is, whoever wrote it, and what is known of one run."""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.sandbox.secrets import Secrets
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent

Log = Callable[[str], None]
"""Told what a detector prints."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def log_to_terminal(text: str) -> None:
    sys.stderr.write(_CONTROL.sub("", text))


class Attempt(NamedTuple):
    """What a detector is shown: a suspect image, and in differential detection a trusted probe."""

    image: Path
    probe: Path | None = None
    more_images: tuple[Path, ...] = ()
    """Of the same presentation, such as depth and infrared."""

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.image, *self.more_images, *([self.probe] if self.probe else []))


def attempts_of(benchmark: Benchmark) -> list[Attempt]:
    file = cache(benchmark.file)
    return [
        Attempt(file(trial.image), file(trial.probe) if trial.probe else None, tuple(map(file, trial.more_images)))
        for trial in benchmark.tasks
    ]


@dataclass(frozen=True)
class Failure:
    """In place of a score or a feature that could not be had."""

    cause: str
    over_limit: bool = False
    """The detector was ended for its time, memory or processes."""


@dataclass(frozen=True)
class Outcome:
    value: float | Failure
    seconds: float | None = None
    """None where all attempts were scored together."""


Outcomes = Generator[tuple[int, Outcome], None, None]
"""Each attempt's place in its list, with its outcome. Closing it ends the detector."""


class DetectorRejected(MorphsetError):
    """The detector failed before it was shown any image of the set, so the message gives nothing away."""


class TrainedOn(BaseModel):
    """What a detector says about its training. Whatever it does not say is empty."""

    source: str = ""
    protocol: str = ""
    set_sha256: str = ""
    images: list[str] = []
    """The SHA-256 of each image and probe that it learnt from."""
    photos: list[str] = []
    """The SHA-256 of the photos of their people."""


@dataclass(frozen=True)
class RunOptions:
    trust: bool = False
    """Run it without the sandbox, even on a release."""
    limits: Limits = field(default_factory=Limits)
    secrets: Sequence[Path] = ()
    """What a sandboxed detector must not see besides the release: its key, and the sets that hold its people."""
    workers: int | None = None
    resume: Path | None = None
    """A file to which each outcome is added, and from which a run that was stopped goes on."""
    recipe: Path | None = None
    """A recipe or dataset that defines the user's own matchers."""
    log: Log = log_to_terminal
    trial_log: Log | None = None
    """Told of the trial run on synthetic images, with all that the detector prints in it."""


@dataclass(frozen=True)
class Run:
    """One detector's run, as `score` has settled it."""

    options: RunOptions
    secrets: Secrets | None = None
    """What the sandbox hides. None where there is to be no sandbox."""
    cached: bool = True
    """Whether features of the images may be kept."""
    report: Report = silent


class Detector(ABC):
    """`load_detector` gives one, and `score` runs it."""

    name: str
    learns = False
    """It scores only after `fit`."""
    needs_dev = False
    """It learns better if `fit` is also given trials of other people."""
    needs_probe = False
    ignores_probe = False
    """It is known to judge single images."""
    pretrained = True
    """It came ready, so it may have learnt from anyone whom `trained_on` does not rule out."""
    trained_on = TrainedOn()
    high_is_attack = False
    """The direction of its scores is ours, and not for the user to say."""
    threshold: float | None = None
    """The score from which it calls an image an attack, if it says."""
    remarks: Sequence[str] = ()
    """What the reader of its results should know."""

    def fit(self, train: Benchmark, dev: Benchmark | None = None, report: Report = silent) -> "Detector":
        """A new detector that has learnt from these trials. This one stays as it is."""
        return self

    def without_training(self) -> "Detector | None":
        """What stands for it where there is nothing to learn from."""
        return None if self.learns else self

    @abstractmethod
    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        """Gives each outcome as soon as it is known."""

    def require_probes(self, benchmark: Benchmark) -> None:
        if self.needs_probe and not all(len(trial.paths) > 1 for trial in benchmark.tasks):
            raise MorphsetError(
                f"{self.name} needs a probe in every trial, and {benchmark.protocol} has no probes; "
                "use a dmad protocol."
            )


def benchmark_files(benchmark: Benchmark) -> list[Path]:
    """Each image and probe once."""
    return [benchmark.file(path) for path in {path for trial in benchmark.tasks for path in trial.paths}]


def require_files(benchmark: Benchmark) -> None:
    """A missing file is a fault of the set, and must not count as a detector's failure."""
    for file in benchmark_files(benchmark):
        if not file.is_file():
            advice = "" if benchmark.origin == "foreign" else "; run `morphset.verify()`"
            raise MorphsetError(f"{file} is missing{advice}.")
