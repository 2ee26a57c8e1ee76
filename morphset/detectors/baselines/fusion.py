"""Fusion: a weighted sum of other detectors' scores. The weights are learnt on people whom none of them has seen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from morphset.detectors.base import Attempt, TrainedOn, attempts_of
from morphset.detectors.baselines.base import Baseline
from morphset.detectors.baselines.classifiers import Logistic, State, under_prefix, with_prefix
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.held_out import hold_out_people
from morphset.detectors.baselines.network import Network
from morphset.detectors.baselines.registry import known_detectors, new_baseline, split_name
from morphset.detectors.baselines.saved import is_saved_baseline, load_baseline, pack, read_facts, unpack
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError

SINGLE_IMAGE_MEMBERS = "prnu+sse+mblbp"
DIFFERENTIAL_MEMBERS = "bsif+dfr+mblbp+wl+dr+fade"


class Fusion(Baseline):
    """`fusion:dfr+fade+model.onnx` names the members: detectors, or files of trained ones."""

    has_variants = True
    needs_dev = True

    def __init__(self, variant: str = "", differential: bool = False) -> None:
        super().__init__(variant, differential)
        self.members: list[Baseline] = []
        self.combination = Logistic()
        # Members that are files are opened by `fit` only: a saved fusion holds them, and reads no other file.
        named = [name for name in variant.split("+") if _is_name(name)]
        self.needs_probe = any(new_baseline(name, differential).needs_probe for name in named)
        self.holds_files = bool(variant) and len(named) < len(variant.split("+"))
        if not variant:
            self.needs_probe = differential

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        default = DIFFERENTIAL_MEMBERS if train.differential else SINGLE_IMAGE_MEMBERS
        members = [_member(name.strip(), train.differential) for name in (self.variant or default).split("+")]
        self.members = [member for member, _ in members]
        self.trained_parts = [record for _, record in members if record]
        self.needs_probe = any(member.needs_probe for member in self.members)
        if self.needs_probe and not train.differential:
            raise MorphsetError(f"{self.name} needs a probe in every trial; use a dmad protocol.")
        if dev is None:
            train, dev = hold_out_people(train, "fusion")
            self.remarks.append(f"had no dev split, so it learnt its weights on {len(dev.tasks)} held-out trials")
        for member, record in members:
            if record is None:
                member.fit(train, features)
            self.remarks += [f"{member.name} {remark}" for remark in member.remarks]
        scores = self._scores_of_members(attempts_of(dev), features)
        complete = np.isfinite(scores).all(axis=1)
        if len(set(dev.morph[complete])) < 2:
            raise MorphsetError("fusion could process no image of one class in the trials that it learns weights on.")
        self.combination.fit(scores[complete], dev.morph[complete])

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        """A member that fails counts with its mean score. The fusion fails only where all of them do."""
        scores = self._scores_of_members(attempts, features)
        failed = np.isnan(scores)
        fused = expit(self.combination.decide(np.where(failed, self.combination.state["mean"], scores)))
        return np.where(failed.all(axis=1), np.nan, fused)

    def state(self) -> State:
        state = with_prefix("combination", self.combination.state)
        for number, member in enumerate(self.members):
            state |= with_prefix(f"member-{number}", pack(member))
        return state

    def restore(self, state: State) -> None:
        self.combination.state = under_prefix("combination", state)
        count = len(self.combination.state["weights"])
        self.members = [unpack(under_prefix(f"member-{number}", state)) for number in range(count)]
        self.needs_probe = any(member.needs_probe for member in self.members)

    def _scores_of_members(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        return np.column_stack([member.score(attempts, features) for member in self.members])


def _is_name(member: str) -> bool:
    return split_name(member)[0] in known_detectors()


def _member(given: str, differential: bool) -> tuple[Baseline, TrainedOn | None]:
    """With a file's record of its training."""
    if _is_name(given) or not Path(given).is_file():
        return new_baseline(given, differential), None
    if is_saved_baseline(Path(given)):
        return load_baseline(Path(given)), read_facts(Path(given))[1]
    network = Network.of_file(Path(given))
    return network, network.trained_on
