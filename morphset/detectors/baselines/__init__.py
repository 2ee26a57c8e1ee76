"""The detectors of the SOTAMD paper, and running one on a protocol. Each has a file; `base` is the interface."""

from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from morphset.detectors.baselines.base import Detector, attempts_of, require_probes
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.registry import BUILT_IN, known_detectors, new_detector, split_name
from morphset.detectors.baselines.saved import TrainedOn, is_saved_baseline, load_detector
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.training import training_set
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent

BASELINES = tuple(BUILT_IN)


def is_baseline(given: str) -> bool:
    """Whether a `--detector` value names a baseline, a plug-in, or a file that `morphset train` saved one in."""
    return is_detector_name(given) or is_saved_baseline(Path(given))


def is_detector_name(given: str) -> bool:
    name, variant = split_name(given)
    if name not in known_detectors():
        return False
    return not (variant and _is_users_module(name))


def _is_users_module(name: str) -> bool:
    """Then `fusion:score` is their function."""
    if name not in BUILT_IN:
        return False
    found = find_spec(name)
    return Path(f"{name}.py").is_file() or Path(name, "__init__.py").is_file() or bool(found and found.origin)


def learns(given: str) -> bool:
    """Whether it needs trials to learn from. A saved file does not."""
    return is_detector_name(given) and new_detector(given).learns


def needs_probe(given: str) -> bool:
    """Of a baseline that would learn from single images, or of a saved one."""
    if is_detector_name(given):
        return new_detector(given).needs_probe
    return load_detector(Path(given)).detector.needs_probe


def trials_to_learn_from(given: str, test: Benchmark, train: Benchmark | Path | None) -> Benchmark | None:
    """None for a detector that does not learn, and for `fade` where there is nothing to learn from."""
    if not learns(given):
        return None
    try:
        return train if isinstance(train, Benchmark) else training_set(test, open_set(train or test.root))
    except MorphsetError:
        if train is None and _has_fixed_thresholds(given):
            return None
        raise


def _has_fixed_thresholds(given: str) -> bool:
    return split_name(given) == ("fade", "")


def train_baseline(
    name: str, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None
) -> tuple[Detector, TrainedOn]:
    detector = new_detector(name, train.differential)
    require_probes(detector, train)
    _require_files(train)
    detector.fit(train, features, dev)
    hashes = {features.sha256_of(attempt.image) for attempt in attempts_of(train)} if detector.learns else set()
    return detector, TrainedOn(source=train.title, protocol=train.protocol, images=sorted(filter(None, hashes)))


def untrained_baseline(name: str) -> Detector:
    """The detector that a name stands for when there is nothing to learn from."""
    if _has_fixed_thresholds(name):
        detector = new_detector("fade:fixed")
        detector.remarks.append("had nothing to learn from, so it used the paper's fixed thresholds")
        return detector
    detector = new_detector(name)
    if detector.learns:
        raise MorphsetError(
            f"{detector.name} has to learn first. Name a set to learn from with --train, "
            "or give the file that `morphset train` wrote."
        )
    return detector


def run_baseline(name: str, train: Benchmark | None, test: Benchmark, report: Report = silent) -> Scores:
    """Score the test trials. Unless `name` is a saved file, the detector first learns from `train`."""
    _require_files(test)
    with FeatureStore(report, recipe=_dataset_among(train, test)) as features:
        if not is_detector_name(name):
            detector, trained_on = load_detector(Path(name))
        elif train is None:
            detector = untrained_baseline(name)
            trained_on = TrainedOn()
        else:
            require_probes(new_detector(name, test.differential), test)
            detector, trained_on = train_baseline(name, train, features, train.dev or _dev_between(train, test))
        require_probes(detector, test)
        attempts = attempts_of(test)
        values = detector.score(attempts, features)
        causes = Counter(features.why_failed(attempts[index]) for index in np.flatnonzero(np.isnan(values)))
        remarks = [*detector.remarks, *(f"{count} tasks failed: {cause}" for cause, count in causes.most_common(5))]
        if seen := set(trained_on.images) & {features.sha256_of(attempt.image) for attempt in attempts}:
            remarks.append(f"learnt from {len(seen)} of the images that it is tested on, so its rates are too good")
    return Scores(detector.name if is_detector_name(name) else Path(name).name, values, remarks=remarks)


def open_training_trials(
    source: TrialSet, protocol: str | None, differential: bool
) -> tuple[Benchmark, Benchmark | None]:
    """The trials that `morphset train` learns from, and the dev trials beside them if there are any."""
    train = Benchmark.of(source, protocol or ("dmad-digital" if differential else "smad-digital"), "train")
    return train, _dev_split(source, train)


def _dev_split(source: TrialSet, train: Benchmark) -> Benchmark | None:
    """None unless there is one with both classes."""
    try:
        dev = Benchmark.of(source, train.protocol, "dev")
    except MorphsetError:
        return None
    return dev if (train.split, dev.split) == ("train", "dev") else None


def _dev_between(train: Benchmark, test: Benchmark) -> Benchmark | None:
    """Only within one dataset is the dev split sure to share nobody with the test."""
    if train.origin == "dataset" and train.root == test.root and test.split == "test":
        return _dev_split(open_set(train.root), train)
    return None


def _dataset_among(train: Benchmark | None, test: Benchmark) -> Path | None:
    for benchmark in (train, test):
        if benchmark is not None and benchmark.origin == "dataset":
            return benchmark.root
    return None


def _require_files(benchmark: Benchmark) -> None:
    """A missing file is a fault of the set, and must not count as a detector's failure."""
    for file in {file for attempt in attempts_of(benchmark) for file in attempt.files}:
        if not file.is_file():
            advice = "" if benchmark.origin == "foreign" else "; run `morphset verify`"
            raise MorphsetError(f"{file} is missing{advice}.")
