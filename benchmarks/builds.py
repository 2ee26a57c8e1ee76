"""Whole builds: cost against ubo-morph, two workers against one, and 1,000 subjects against 100.

Usage: python -m benchmarks.builds [london] [scale]. Both together take 20 minutes.
"""

import os
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import morphset
from benchmarks.common import LONDON, pairs, seconds_each, show, subjects, ubo_morpher, use_one_core
from morphset.manifests.inputs.tables import to_csv


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    """Of all the build's processes, from start to audit."""
    seconds_in_stages: float
    peak_gb: float
    """Of any one process."""
    images: int
    morphs: int


def processor_seconds() -> float:
    """With those of the child processes that have ended."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def timed_build(table: Path, workers: int, recipe: dict | None = None) -> Timing:
    stages: dict[str, list[float]] = {}
    peak = [0]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(1):
            for process in psutil.Process().children(recursive=True):
                try:
                    peak.append(process.memory_info().rss)
                except psutil.NoSuchProcess:
                    continue

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as out:
        start, processor_start = time.monotonic(), processor_seconds()
        dataset = morphset.build(
            table,
            out,
            recipe,
            workers=workers,
            report=lambda name, *_: stages.setdefault(name, []).append(time.monotonic()),
        )
        total = time.monotonic() - start
        processor = processor_seconds() - processor_start
        done.set()
        in_stages = sum(marks[-1] - marks[0] for marks in stages.values())
        morphs = sum(record.kind == "morph" for record in dataset)
        return Timing(total, processor, in_stages, peak_gb=max(peak) / 2**30, images=len(dataset), morphs=morphs)


def crowd(folder: Path, count: int) -> Path:
    """London's people over again, each copy in a file of its own and paired within its own round.

    Copies of a person are found to be one person, so every round has the same pairs, and the same work.
    """
    rows = [("subject", "path", "role", "ethnicity")]
    rng = np.random.default_rng(0)
    people = list(subjects().values())
    for number in range(count):
        for photo in people[number % 100].photos:
            name = f"{number}-{photo.role}.jpg"
            left, top = rng.integers(0, 60, 2)
            Image.open(LONDON / photo.path).crop((left, top, left + 1290, top + 1290)).save(folder / name, quality=92)
            rows.append((str(number), name, photo.role, f"round {number // 100}"))
    (folder / f"{count}.csv").write_text(to_csv(rows))
    return folder / f"{count}.csv"


def london() -> None:
    use_one_core()
    ubo_morph = ubo_morpher((896, 1152), pairs())
    # A shared machine's speed drifts, so ubo-morph is timed on both sides of the build that it is set against.
    before = seconds_each(ubo_morph, pairs(), rounds=1)
    one = timed_build(LONDON / "subjects.csv", workers=1)
    after = seconds_each(ubo_morph, pairs(), rounds=1)
    two = timed_build(LONDON / "subjects.csv", workers=2)
    ubo = (before + after) / 2
    times = f"{two.seconds:.0f} s and {one.seconds:.0f} s, {one.images:,} images"
    cost = one.processor_seconds / one.morphs
    costs = f"{cost * 1000:.0f} ms against {before * 1000:.0f} and {after * 1000:.0f} ms"
    rows = [
        ["Processor time a stored morph, one worker", f"{cost / ubo:.2f} of a morph by ubo-morph ({costs})"],
        ["The same with two workers", f"{two.processor_seconds / two.morphs / ubo:.2f}"],
        ["Two workers against one", f"{one.seconds / two.seconds:.2f} times as fast ({times})"],
        ["Cores kept busy by two workers", f"{two.processor_seconds / two.seconds:.2f}"],
        ["Time outside the stages, two workers", f"{1 - two.seconds_in_stages / two.seconds:.1%}"],
    ]
    show("London build", ["Measure", "Result"], rows)


def scale() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        recipe = {"morphing": {"methods": "landmark"}}
        small = timed_build(crowd(Path(scratch), 100), workers=2, recipe=recipe)
        large = timed_build(crowd(Path(scratch), 1000), workers=2, recipe=recipe)
    sizes = f"{large.seconds:.0f} s for {large.images:,} images, against {small.images:,}"
    rows = [
        ["Time", f"{large.seconds / small.seconds:.1f} times ({sizes})"],
        ["Largest process", f"{large.peak_gb:.2f} GB"],
    ]
    show("1,000 subjects against 100", ["Measure", "Result"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warm:  # compiles the kernels, which happens once for an install
        morphset.build(Path(morphset.__file__).with_name("sample") / "subjects.csv", warm)
    for part in sys.argv[1:] or ("london", "scale"):
        {"london": london, "scale": scale}[part]()
