"""An entry's first run, on synthetic people. Its log is the only output of an entry that the entrant ever sees."""

import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from morphset.detectors.runners.base import Runner, attempt
from morphset.detectors.sandbox.limits import AttemptFailed
from morphset.faces.decode import read_image
from morphset.pipelines.demo import SAMPLE
from morphset.sets.benchmark import Benchmark

_PEOPLE = ("s0001", "s0002", "s0003")
_MOST_CHARACTERS = 4000


class EntryRejected(Exception):
    """The entry is at fault. It is raised only before the entry has seen a sealed image, so the entrant may read it."""


class TrialLog:
    """Takes what an entry prints until it is closed, and nothing after that."""

    def __init__(self) -> None:
        self.text = ""
        self._open = True

    def write(self, text: str) -> None:
        if not self._open or not text.strip():
            return
        if len(text) > _MOST_CHARACTERS:
            text = f"[...]\n{text[-_MOST_CHARACTERS:]}"
        self.text += text.rstrip() + "\n"

    def close(self) -> None:
        self._open = False


@dataclass(frozen=True)
class ImageFormat:
    suffix: str
    size: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.suffix} files of {self.size[0]} \N{MULTIPLICATION SIGN} {self.size[1]} pixels"


def image_formats(benchmark: Benchmark) -> list[ImageFormat]:
    """Of the suspect image, and in D-MAD of the probe, in the task whose random name comes first."""
    formats = []
    for file in benchmark.files(min(benchmark.tasks, key=lambda task: task.task)):
        height, width, _ = read_image(file).shape
        formats.append(ImageFormat(file.suffix, (width, height)))
    return formats


def trial_run(runner: Runner, formats: list[ImageFormat], folder: Path, log: TrialLog) -> None:
    """The images have the benchmark's file type and size, so that an entry that cannot read those fails here."""
    for number, person in enumerate(_PEOPLE, 1):
        sources = [SAMPLE / f"enrolment/{person}.jpg", SAMPLE / f"probe/{person}_1.jpg"]
        files = [_convert(source, wanted, folder) for source, wanted in zip(sources, formats, strict=False)]
        log.write(f"Attempt {number} of {len(_PEOPLE)}, on a synthetic person:")
        started = time.monotonic()
        try:
            score = attempt(runner, files)
        except AttemptFailed as failure:
            log.write(f"Failed: {failure}")
            raise EntryRejected(f"It failed on a synthetic image: {failure}") from failure
        log.write(f"Score {score:.6g}, after {time.monotonic() - started:.2f} s.")


def _convert(source: Path, wanted: ImageFormat, folder: Path) -> Path:
    target = folder / f"{source.stem}{wanted.suffix}"
    ImageOps.fit(Image.fromarray(read_image(source)), wanted.size).save(target)
    return target
