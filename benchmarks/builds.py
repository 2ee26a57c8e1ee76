"""Whole builds: two workers against one, orchestration, and 1,000 subjects against 100. Takes 20 minutes."""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import morphset
from benchmarks.common import LONDON, show, subjects
from morphset.manifests.tables import to_csv


def timed_build(table: Path, workers: int, recipe: dict | None = None) -> tuple[float, float, float, int]:
    """Seconds in all, seconds in the stages, the peak GB of any one process, and the images made."""
    stages: dict[str, list[float]] = {}
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(1):
            for process in psutil.Process().children(recursive=True):
                try:
                    peak.append(process.memory_info().rss)
                except psutil.NoSuchProcess:
                    continue

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        dataset = morphset.build(
            table,
            out,
            recipe,
            workers=workers,
            report=lambda name, *_: stages.setdefault(name, []).append(time.monotonic()),
        )
        total = time.monotonic() - start
        done.set()
        return total, sum(marks[-1] - marks[0] for marks in stages.values()), max(peak) / 2**30, len(dataset)


def crowd(folder: Path, count: int) -> Path:
    """London's people over again, each copy in a file of its own and paired within its own round.

    Copies of a person are found to be one person, so every round has the same pairs, and the same work.
    """
    rows = [("subject", "path", "role", "ethnicity")]
    rng = np.random.default_rng(0)
    people = list(subjects().values())
    for number in range(count):
        for photo in people[number % 100].photos:
            name, (left, top) = f"{number}-{photo.role}.jpg", rng.integers(0, 60, 2)
            Image.open(LONDON / photo.path).crop((left, top, left + 1290, top + 1290)).save(folder / name, quality=92)
            rows.append((str(number), name, photo.role, f"round {number // 100}"))
    (folder / f"{count}.csv").write_text(to_csv(rows))
    return folder / f"{count}.csv"


def london() -> None:
    (one, _, _, images), (two, working, _, _) = (timed_build(LONDON / "subjects.csv", workers) for workers in (1, 2))
    rows = [
        ["Two workers against one", f"{one / two:.2f} times as fast ({two:.0f} s and {one:.0f} s, {images:,} images)"],
        ["Time outside the stages, two workers", f"{1 - working / two:.1%}"],
    ]
    show("London build", ["Measure", "Result"], rows)


def scale() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            timed_build(crowd(Path(scratch), count), 2, {"morphing": {"methods": "landmark"}}) for count in (100, 1000)
        )
    rows = [
        ["Time", f"{large[0] / small[0]:.1f} times ({large[0]:.0f} s for {large[3]:,} images, against {small[3]:,})"],
        ["Largest process", f"{large[2]:.2f} GB"],
    ]
    show("1,000 subjects against 100", ["Measure", "Result"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warm:  # compiles the kernels, which happens once for an install
        morphset.build(Path(morphset.__file__).with_name("sample") / "subjects.csv", warm)
    for part in sys.argv[1:] or ("london", "scale"):
        {"london": london, "scale": scale}[part]()
