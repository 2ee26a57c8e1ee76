"""A network behind the baselines' interface: `deep`, which `detectors.deep` trains, or anyone's ONNX file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from morphset.detectors.baselines.base import Detector
from morphset.detectors.baselines.classifiers import State
from morphset.detectors.baselines.features.store import Attempt, FeatureStore
from morphset.detectors.onnx_file import OnnxDetector
from morphset.faces.decode import PhotoRejected, read_image
from morphset.pipelines.execution.workers import all_cores
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError

_trained: dict[str, bytes] = {}
"""By the hash of the dataset, so that a command with several protocols trains once."""


class Network(Detector):
    _network: OnnxDetector
    _file: bytes

    @classmethod
    def of_file(cls, path: Path) -> Self:
        detector = cls()
        detector.name = "deep"
        detector.learns = False
        detector._open(path)
        return detector

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        if not _is_whole_train_split(train):
            raise MorphsetError(
                "deep learns from fresh morphs of a dataset's whole train split, so it cannot learn from these trials. "
                "Run `morphset train SOURCE --detector deep -o model.onnx` on other people, and name that file."
            )
        from morphset.detectors.deep.training import train_deep

        dataset = train.sha256
        if dataset not in _trained:
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch, "deep.onnx")
                train_deep([train.root], out, report=features.report)
                _trained[dataset] = out.read_bytes()
        self.restore({"file": np.frombuffer(_trained[dataset], np.uint8)})
        self.remarks.append(
            "learnt from fresh morphs of the train split's people by every method of the stream, whatever the "
            "protocol holds out, and chose its checkpoint on dev; `morphset train` would keep the network"
        )

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        if not self.needs_probe:
            attempts = [Attempt(attempt.image) for attempt in attempts]
        distinct = list(dict.fromkeys(attempts))
        scores = {}
        for attempt in distinct:
            scores[attempt] = self._score_one(attempt, features)
            features.report("Running the network", len(scores), len(distinct))
        return np.array([scores[attempt] for attempt in attempts], float)

    def state(self) -> State:
        return {"file": np.frombuffer(self._file, np.uint8)}

    def restore(self, state: State) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "deep.onnx")
            path.write_bytes(state["file"].tobytes())
            self._open(path)

    def _open(self, path: Path) -> None:
        self._network = OnnxDetector(path, threads=all_cores())
        self._file = path.read_bytes()
        self.needs_probe = self._network.differential
        self.threshold = self._network.description.threshold

    def _score_one(self, attempt: Attempt, features: FeatureStore) -> float:
        try:
            score = self._network(*(read_image(file) for file in attempt.files))
        except PhotoRejected as error:
            features.note_failure(attempt, error.detail)
            return np.nan
        return score if np.isfinite(score) else np.nan


def _is_whole_train_split(train: Benchmark) -> bool:
    if train.origin != "dataset" or train.split != "train":
        return False
    return len(train.tasks) == len(Benchmark.open(train.root, train.protocol, "train").tasks)
