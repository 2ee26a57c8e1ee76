"""Attempts a second in the sandbox, for a detector that takes 5 s to load: as a command, and as a function."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import morphset
from benchmarks.common import show
from morphset.detectors.base import RunOptions
from morphset.detectors.load import load_detector
from morphset.detectors.score import score
from morphset.detectors.worker import SAMPLE
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial

DETECTOR = """
import sys, time
import numpy as np
from PIL import Image

time.sleep(5)
weights = np.ones(200 << 20, np.uint8)
seen = []

def score(image):
    seen.append(image)
    return len(seen)

if __name__ == "__main__":
    print(score(np.asarray(Image.open(sys.argv[1]))))
"""


def rate(detector: str, release: Path, attempts: int, workers: int | None) -> tuple[float, float]:
    """With and without the start. The detector's score counts the images that it has seen."""
    tasks = [Trial(str(number), "image.png") for number in range(attempts)]
    times = [time.monotonic()]
    test = Benchmark(release, "smad", "test", tasks, "release")
    scores = score(
        load_detector(detector), test, RunOptions(workers=workers), lambda *_: times.append(time.monotonic())
    )
    assert np.all(scores.values == 1), "it failed, or remembered"
    return attempts / (times[-1] - times[0]), (attempts - 1) / (times[-1] - times[1])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        release, script = Path(scratch, "release"), Path(scratch, "mine/detector.py")
        release.mkdir()
        script.parent.mkdir()
        script.write_text(DETECTOR, encoding="utf-8")
        Image.fromarray(morphset.portrait(SAMPLE / "enrolment/s0001.jpg")).save(release / "image.png")
        _, afresh = rate(f"python {script}", release, 4, workers=1)
        copied, _ = rate(f"{script}:score", release, 600, workers=None)
    rows = [
        ["Loaded for each attempt, one at a time, without the trial run", f"{afresh:.2f}", "1"],
        ["Loaded once, on all cores: 600 attempts with the start", f"{copied:.1f}", f"{copied / afresh:.0f}"],
    ]
    show("Sandbox", ["", "Attempts a second", "Ratio"], rows)


if __name__ == "__main__":
    main()
