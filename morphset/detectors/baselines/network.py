"""A network behind the baselines' interface: `deep`, which `detectors.deep` trains, or an ONNX file in a fusion."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from morphset.detectors.base import Attempt, TrainedOn
from morphset.detectors.baselines.base import Baseline
from morphset.detectors.baselines.classifiers import State
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.onnx_file import MAX_BYTES, OnnxDetector, trained_on_of
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.networks.reading import parse_model
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.files import require_size
from morphset.support.seeds import digest

_trained: dict[str, bytes] = {}
"""By the dataset and its people, so that a command with several protocols trains once."""


class Network(Baseline):
    needs_dev = True
    trained_on: TrainedOn
    _network: OnnxDetector
    _file: bytes

    @classmethod
    def of_file(cls, path: Path) -> Self:
        require_size(path, MAX_BYTES)
        detector = cls()
        detector.name = "deep"
        detector._open(path.read_bytes(), str(path))
        return detector

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        if train.origin != "dataset":
            self._open(_train(train, dev, features), "deep")
            return
        people = [sorted(trials.people.ids) for trials in (train, dev) if trials]
        key = digest(train.sha256, people)
        if key not in _trained:
            _trained[key] = _train(train, dev, features)
        self._open(_trained[key], "deep")
        self.remarks.append(
            "learnt from fresh morphs of the training people by every method of the stream, whatever the "
            "protocol holds out; `morphset.train()` would keep the network"
        )

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        if not self.needs_probe:
            attempts = [attempt._replace(probe=None) for attempt in attempts]
        distinct = list(dict.fromkeys(attempts))
        scores = {}
        for attempt in distinct:
            scores[attempt] = self._score_one(attempt, features)
            features.report("Running the network", len(scores), len(distinct))
        return np.array([scores[attempt] for attempt in attempts], float)

    def state(self) -> State:
        return {"file": np.frombuffer(self._file, np.uint8)}

    def restore(self, state: State) -> None:
        self._open(state["file"].tobytes(), "the network")

    def _open(self, data: bytes, name: str) -> None:
        self._network = OnnxDetector(parse_model(data, name), name)
        self._file = data
        self.needs_probe = self._network.takes_probe
        self.threshold = self._network.description.threshold
        self.trained_on = trained_on_of(self._network.description)

    def _score_one(self, attempt: Attempt, features: FeatureStore) -> float:
        try:
            score = self._network(*(read_image(file) for file in attempt.files))
        except PhotoRejected as error:
            features.note_failure(attempt, error.detail)
            return np.nan
        return score if np.isfinite(score) else np.nan


def _train(train: Benchmark, dev: Benchmark | None, features: FeatureStore) -> bytes:
    from morphset.detectors.deep.training import Schedule, train_on_trials

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "deep.onnx")
        train_on_trials(train, dev, out, Schedule(report=features.report))
        return out.read_bytes()
