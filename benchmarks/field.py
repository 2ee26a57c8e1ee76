"""Does `smad-field` predict a detector's error on another camera? Detectors learn from London, and meet Canada.

    python -m benchmarks.field [--london DIR] [--canada DIR] [--deep model.onnx]

Without the folders it makes a default build of each set. `--deep` adds a network that was trained on London's stream.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import morphset
from benchmarks.common import LONDON, show, use_one_core
from benchmarks.residual_network import ResidualNetwork, face_of
from morphset.detectors.base import Detector, RunOptions
from morphset.detectors.baselines.features.resnet import resnet_features
from morphset.detectors.load import load_detector
from morphset.detectors.score import score
from morphset.evaluation.judge import judge
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import MEDIA
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import RGB, Array

CANADA = LONDON.parent / "canada"


class FrozenResNet:
    """A logistic regression on ImageNet features of the face."""

    def fit(self, images: Sequence[RGB], labels: Array) -> None:
        self.model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000))
        self.model.fit([resnet_features(face_of(image)) for image in images], labels)

    def score(self, image: RGB) -> float:
        return float(self.model.decision_function([resnet_features(face_of(image))])[0])


def eer(detector: Detector, test: Benchmark) -> float:
    return judge(test, [score(detector, test, RunOptions(workers=1))]).detectors[0].rates["eer"].value


def show_prediction(london: Path, canada: Path, deep: Path | None) -> None:
    own = morphset.open_set(london)
    tests = {
        "smad-digital": Benchmark.of(own, "smad-digital", "test"),
        "smad-field": Benchmark.of(own, "smad-field", "test"),
        "Canada": Benchmark.of(morphset.open_set(canada), "smad-digital", "all"),
    }
    given = {"residual network": ResidualNetwork(), "frozen ResNet-18": FrozenResNet()}
    detectors = [load_detector(one, name) for name, one in given.items()]
    detectors += map(load_detector, ["sse", "mblbp", "prnu", *([deep] if deep else [])])
    for protocol in ("smad-field", "smad-digital"):
        train = Benchmark.of(own, protocol, "train")
        trained = (detector.fit(train) for detector in detectors)
        rows = ([one.name, *(f"{eer(one, test):.1%}" for test in tests.values())] for one in trained)
        show(f"EER after learning from {protocol}", ["Detector", *tests], rows)


def show_strength(london: Path) -> None:
    dataset = morphset.Dataset.open(london)
    headline = [record for record in dataset if is_headline(record, dataset.info.easy_methods)]
    rows = []
    for medium in MEDIA:
        records = [record for record in headline if record.medium == medium]
        matching = [
            all(any(map(limit.accepts, record.scores[name][0])) for name, limit in dataset.info.thresholds.items())
            for record in records
            if record.kind == "bona_fide"
        ]
        high = [record.quality == "high" for record in records if record.kind == "morph"]
        rows.append([medium, f"{np.mean(matching):.1%}", f"{np.mean(high):.1%}"])
    show("London's headline images", ["Medium", "Bona fide images that match", "High-quality morphs"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--london", "--canada", "--deep"):
        parser.add_argument(option, type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        london = options.london or morphset.build(LONDON / "subjects.csv", Path(scratch, "london")).root
        canada = options.canada or morphset.build(CANADA / "subjects.csv", Path(scratch, "canada")).root
        use_one_core()
        torch.set_num_threads(1)
        show_strength(london)
        show_prediction(london, canada, options.deep)


if __name__ == "__main__":
    main()
