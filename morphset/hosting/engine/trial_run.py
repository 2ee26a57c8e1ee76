"""The log of an entry's first run, on synthetic people. It is the only output that the entrant ever sees."""

from morphset.detectors.trial_run import ImageFormat
from morphset.sets.benchmark import Benchmark

_MOST_CHARACTERS = 4000


class EntryRejected(Exception):
    """The entry is at fault. It is raised only before the entry has seen a sealed image, so the entrant may read it."""


class TrialLog:
    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> None:
        if not text.strip():
            return
        if len(text) > _MOST_CHARACTERS:
            text = f"[...]\n{text[-_MOST_CHARACTERS:]}"
        self.text += text.rstrip() + "\n"


def image_formats(benchmark: Benchmark) -> list[ImageFormat]:
    """Of the suspect image, and in D-MAD of the probe, in the task whose random name comes first."""
    return [ImageFormat.of(file) for file in benchmark.files(min(benchmark.tasks, key=lambda task: task.task))]
