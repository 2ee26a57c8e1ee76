"""Cross-validate a scikit-learn classifier on a dataset, and write the tables of a paper.

Usage: python examples/scikit_learn.py DATASET TABLES
"""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import morphset

PROTOCOL = "smad-field"


def detail_histogram(path: Path) -> np.ndarray:
    """How often neighbouring pixels in the middle of the face differ by 0, 1, 2 and so on. Blending smooths them."""
    grey = np.asarray(Image.open(path).convert("L"), int)
    height, width = grey.shape
    face = grey[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
    steps = np.abs(np.diff(face)).clip(max=15)
    return np.bincount(steps.ravel(), minlength=16) / steps.size


def main(dataset: str, tables: str) -> None:
    data = morphset.open_set(dataset)
    features = {trial.image: detail_histogram(data.file(trial.image)) for trial in data.trials(PROTOCOL, "all")}

    rows = [("task", "score")]
    for train, test in data.folds(PROTOCOL, 5):
        classifier = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        classifier.fit([features[trial.image] for trial in train], [trial.is_attack for trial in train])
        scores = classifier.predict_proba([features[trial.image] for trial in test])[:, 1]
        rows += zip([trial.task for trial in test], scores, strict=True)

    Path(tables).mkdir(parents=True, exist_ok=True)
    score_file = Path(tables, "scores.csv")
    with score_file.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)

    # Each score comes from a classifier that saw nobody in its image, so everyone can be tested.
    results = morphset.evaluate(data, scores={"histogram": score_file}, protocols=PROTOCOL, split="all")
    results.write_tables(tables)
    print(results.text())


if __name__ == "__main__":
    main(*sys.argv[1:])
