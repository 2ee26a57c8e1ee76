"""Entries for NIST's MORPH interface: a library as NIST's script packs it, or NIST's test driver linked to one."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from enum import IntEnum
from importlib.resources import files
from pathlib import Path

from morphset.detectors.base import Attempt, Detector, Outcomes, Run
from morphset.detectors.load import load_entry
from morphset.sets.benchmark import Benchmark

DRIVER = "bin/validate_morph"
LIBRARIES = "lib/libfrvt_morph_*.so"
_ADAPTER = "morphset_nist"


class Label(IntEnum):
    """What a library is told of an image, as FRVT::ImageLabel."""

    UNKNOWN = 0
    NON_SCANNED = 1
    SCANNED = 2


_LABELS: dict[tuple[str, ...], Label] = {
    ("digital",): Label.NON_SCANNED,
    ("field",): Label.NON_SCANNED,
    ("printscan",): Label.SCANNED,
}


def is_submission(folder: Path) -> bool:
    return (folder / DRIVER).is_file() or any(folder.glob(LIBRARIES))


class Submission(Detector):
    """It is run on the images of each medium in turn, since it is told their medium."""

    def __init__(self, folder: Path, benchmark: Benchmark) -> None:
        self.name = folder.name
        self._folder = folder
        self._labels = {
            benchmark.file(task.image): _LABELS.get(task.attributes.get("medium", ()), Label.UNKNOWN)
            for task in benchmark.tasks
        }

    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        groups = defaultdict(list)
        for place, attempt in enumerate(attempts):
            groups[self._labels[attempt.image]].append(place)
        for label, places in sorted(groups.items()):
            detector = load_entry(self._folder, _add_adapter(self._folder, self._labels_to_try(label)))
            with closing(detector.run([attempts[place] for place in places], run)) as outcomes:
                for number, outcome in outcomes:
                    yield places[number], outcome

    def _labels_to_try(self, own: Label) -> tuple[Label, Label]:
        """Until the library implements one. A benchmark that mixes media means them to be unknown."""
        if own == Label.UNKNOWN:
            return Label.UNKNOWN, Label.NON_SCANNED
        is_mixed = len(set(self._labels.values())) > 1
        return (Label.UNKNOWN, own) if is_mixed else (own, Label.UNKNOWN)


def _add_adapter(folder: Path, labels: tuple[Label, ...]) -> str:
    """Writes the Python function that calls the submission into its folder, and returns that function's name."""
    libraries = [path.relative_to(folder).as_posix() for path in sorted(folder.glob(LIBRARIES))]
    settings = {"labels": labels, "libraries": libraries, "has_driver": (folder / DRIVER).is_file()}
    program = files("morphset.hosting.engine").joinpath("nist_entry.py").read_text("utf-8")
    (folder / f"{_ADAPTER}.py").write_text(program, "utf-8")
    (folder / f"{_ADAPTER}.json").write_text(json.dumps(settings))
    if not os.path.lexists(folder / "config"):  # archives often lose an empty folder
        (folder / "config").mkdir()
    return f"{_ADAPTER}.py:score"
