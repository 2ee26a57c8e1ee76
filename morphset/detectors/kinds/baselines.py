"""A baseline or a plug-in as a detector: by its name, after it has learnt, or in the file that it was saved in."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

from morphset.detectors.base import Attempt, Detector, Failure, Outcome, Outcomes, Run, TrainedOn, require_files
from morphset.detectors.baselines.base import Baseline
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.registry import new_baseline
from morphset.detectors.baselines.saved import load_baseline, read_facts, save_baseline
from morphset.detectors.kinds.programs import ModelFile
from morphset.detectors.kinds.training import describe_training
from morphset.sets.benchmark import Benchmark
from morphset.support.progress import Report, silent


class ReadyBaseline(Detector):
    """One that has learnt, or need not. `recipe` defines the user's matchers that it may use."""

    high_is_attack = True

    def __init__(self, baseline: Baseline, name: str, trained_on: TrainedOn, recipe: Path | None = None) -> None:
        self.name = name
        self.baseline = baseline
        self.needs_probe = baseline.needs_probe
        self.ignores_probe = not baseline.needs_probe
        self.pretrained = baseline.holds_files
        self.threshold = baseline.threshold
        self.remarks = baseline.remarks
        self.trained_on = trained_on
        self._recipe = recipe

    def save(self, path: Path) -> None:
        save_baseline(self.baseline, path, self.trained_on)

    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        if run.secrets and self.baseline.holds_files:
            with tempfile.TemporaryDirectory() as scratch:
                self.save(Path(scratch, "detector"))
                yield from ModelFile(Path(scratch, "detector"), self.name).run(attempts, run)
            return
        with FeatureStore(run.report, run.options.workers, run.cached, self._recipe or run.options.recipe) as features:
            for place, value in enumerate(self.baseline.score(attempts, features).tolist()):
                yield place, Outcome(value if math.isfinite(value) else Failure(features.why_failed(attempts[place])))


class NamedBaseline(ReadyBaseline):
    def __init__(self, given: str) -> None:
        baseline = new_baseline(given)
        super().__init__(baseline, baseline.name, TrainedOn())
        self.learns = baseline.learns
        self.needs_dev = baseline.needs_dev

    def fit(
        self,
        train: Benchmark,
        dev: Benchmark | None = None,
        report: Report = silent,
        *,
        workers: int | None = None,
        recipe: Path | None = None,
    ) -> ReadyBaseline:
        if not self.learns:
            return self
        self.require_probes(train)
        dev = dev if self.needs_dev else None
        for trials in filter(None, (train, dev)):
            require_files(trials)
        recipe = recipe or (train.root if train.origin == "dataset" else None)
        baseline = new_baseline(self.baseline.name, train.differential)
        with FeatureStore(report, workers, recipe=recipe) as features:
            baseline.fit(train, features, dev)
        return ReadyBaseline(baseline, self.name, describe_training(train, dev, baseline.trained_parts), recipe)

    def without_training(self) -> Detector | None:
        if not self.learns:
            return self
        if not self.baseline.stand_in:
            return None
        stand_in = NamedBaseline(self.baseline.stand_in)
        stand_in.remarks = ["had nothing to learn from, so it used the paper's fixed thresholds"]
        if self.name != self.baseline.name:
            stand_in.name = self.name
        return stand_in


class SavedBaseline(ModelFile):
    """Its arrays are no code, but they choose how much is computed, and they may hold a network."""

    high_is_attack = True

    def __init__(self, path: Path) -> None:
        super().__init__(path, path.name)
        header, self.trained_on = read_facts(path)
        self.needs_probe = header.differential
        self.ignores_probe = not header.differential
        self.threshold = new_baseline(header.name.partition(":")[0], header.differential).threshold

    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        if run.secrets:
            return super().run(attempts, run)
        baseline = load_baseline(self.path)
        return ReadyBaseline(baseline, self.name, self.trained_on).run(attempts, run)
