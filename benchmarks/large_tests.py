"""`evaluate` on a large table and one score file, from start to exit, beside reading both and one `roc_curve`.

python -m benchmarks.large_tests [--against FOLDER]

FOLDER holds another version of the package, which is timed on the smaller table.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import show
from morphset.manifests.inputs.tables import to_csv

SIZES = (60_000, 600_000)
IMAGES_A_PERSON = 20
PLAIN = """
import csv
from sklearn.metrics import roc_curve
labels = {row["path"]: row["label"] == "morph" for row in csv.DictReader(open("set.csv"))}
scores = {row["image"]: float(row["score"]) for row in csv.DictReader(open("scores.csv"))}
roc_curve(list(labels.values()), [scores[path] for path in labels])
"""
EVALUATE = ["-m", "morphset", "evaluate", "set.csv", "--scores", "scores.csv", "--json", "results.json"]


def write_test(folder: Path, trials: int) -> None:
    """Half of the trials are morphs, of people who are drawn at random, which chains everyone together."""
    rng = np.random.default_rng(0)
    people = trials // IMAGES_A_PERSON
    table = [("path", "label", "subject", "subject_b", "method", "alpha", "gender", "age", "ethnicity")]
    scores = [("image", "score")]
    for number, (other, noise) in enumerate(zip(rng.integers(1, people, trials), rng.normal(size=trials), strict=True)):
        person, is_morph = number // IMAGES_A_PERSON, number % 2
        morph = (f"p{(person + other) % people}", f"method {number % 3}", "0.3" if number % 4 == 1 else "0.5")
        traits = ("FM"[person % 2], 18 + person % 61, ("asian", "black", "white")[person % 3])
        label = "morph" if is_morph else "bona_fide"
        table.append((f"images/{number}.png", label, f"p{person}", *(morph if is_morph else ("", "", "")), *traits))
        scores.append((f"images/{number}.png", 1 / (1 + np.exp(1 - 2 * is_morph - noise))))
    (folder / "set.csv").write_text(to_csv(table))
    (folder / "scores.csv").write_text(to_csv(scores))


def cost(folder: Path, words: list[str], package: Path | None = None) -> tuple[float, float]:
    """Processor seconds, and the most memory in MB."""
    environment = os.environ | {"PYTHONPATH": str(package or Path(__file__).parents[1]), "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, *words], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    against = parser.parse_args().against
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for trials in SIZES:
            write_test(folder, trials)
            runs = {"csv and roc_curve": cost(folder, ["-c", PLAIN]), "evaluate": cost(folder, EVALUATE)}
            if against and trials == SIZES[0]:
                runs[f"evaluate of {against.name}"] = cost(folder, EVALUATE, against.resolve())
            rows += [
                [f"{trials:,}", name, f"{seconds:.1f}", f"{memory:.0f}"] for name, (seconds, memory) in runs.items()
            ]
    show("Large tests", ["Trials", "Program", "Processor seconds", "MB"], rows)


if __name__ == "__main__":
    main()
