"""Checking the baselines that a host asks for, before any of them is put in the queue."""

from collections.abc import Sequence
from pathlib import Path

from morphset.detectors.base import Detector
from morphset.detectors.baselines.registry import is_detector_name, known_detectors
from morphset.detectors.load import load_detector
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.training import training_set
from morphset.support.errors import MorphsetError, unknown


def fitting_baselines(names: Sequence[str], benchmark: Benchmark, train: Path | None) -> list[str]:
    """A differential detector fits only a benchmark with probes. Those that fit must have something to learn from."""
    fitting = [one for one in map(_baseline, names) if benchmark.differential or not one.needs_probe]
    if any(one.learns and (train or not one.without_training()) for one in fitting):
        training_set(benchmark, open_set(train or benchmark.root))
    return [one.name for one in fitting]


def check_baselines(names: Sequence[str], benchmarks: Sequence[Benchmark]) -> None:
    """Each must fit at least one of the benchmarks."""
    for baseline in map(_baseline, names):
        if benchmarks and not any(benchmark.differential for benchmark in benchmarks):
            baseline.require_probes(benchmarks[0])


def learns(name: str) -> bool:
    return _baseline(name).learns


def _baseline(name: str) -> Detector:
    if not is_detector_name(name):
        raise MorphsetError(unknown("baseline", name, known_detectors()))
    return load_detector(name)
