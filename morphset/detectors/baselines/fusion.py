"""Fusion: a weighted sum of other detectors' scores. The weights are learnt on people whom none of them has seen."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from morphset.detectors.baselines.base import Detector, attempts_of, people_in, require_probes
from morphset.detectors.baselines.classifiers import Logistic, State, under_prefix, with_prefix
from morphset.detectors.baselines.features.store import Attempt, FeatureStore
from morphset.detectors.baselines.registry import known_detectors, new_detector, split_name
from morphset.detectors.baselines.saved import load_detector, pack, unpack
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError

SINGLE_IMAGE_MEMBERS = "prnu+sse+mblbp"
DIFFERENTIAL_MEMBERS = "bsif+dfr+mblbp+wl+dr+fade"
_HELD_OUT_SHARE = 0.3


class Fusion(Detector):
    """`fusion:dfr+fade+model.onnx` names the members: detectors, or files of trained ones."""

    has_variants = True

    def __init__(self, variant: str = "", differential: bool = False) -> None:
        super().__init__(variant, differential)
        self.members: list[Detector] = []
        self.combination = Logistic()
        # Members that are files are opened by `fit` only: a saved fusion holds them, and reads no other file.
        named = [name for name in variant.split("+") if _is_name(name)]
        self.needs_probe = any(new_detector(name, differential).needs_probe for name in named)
        if not variant:
            self.needs_probe = differential

    def fit(self, train: Benchmark, features: FeatureStore, dev: Benchmark | None = None) -> None:
        default = DIFFERENTIAL_MEMBERS if train.differential else SINGLE_IMAGE_MEMBERS
        self.members = [_member(name.strip(), train.differential) for name in (self.variant or default).split("+")]
        self.needs_probe = any(member.needs_probe for member in self.members)
        require_probes(self, train)
        if dev is None:
            train, dev = hold_out_people(train)
            self.remarks.append(f"had no dev split, so it learnt its weights on {len(dev.tasks)} held-out trials")
        for member in self.members:
            if member.learns:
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


def _member(given: str, differential: bool) -> Detector:
    if _is_name(given) or not Path(given).is_file():
        return new_detector(given, differential)
    trained = load_detector(Path(given)).detector
    trained.learns = False
    return trained


def hold_out_people(trials: Benchmark) -> tuple[Benchmark, Benchmark]:
    """The trials of most people, and those of the others. A morph of one from each side is in neither."""
    in_morphs = _by_partnership([people_in(trial) for trial in trials.tasks if trial.is_attack])
    everyone = {person for trial in trials.tasks for person in people_in(trial)}
    others = sorted(everyone - set(in_morphs))
    # An even number, so that people who were paired off stay together.
    held_out = set(in_morphs[: 2 * math.ceil(len(in_morphs) * _HELD_OUT_SHARE / 2)])
    held_out.update(others[: math.ceil(len(others) * _HELD_OUT_SHARE)])
    kept = trials.with_tasks(trial for trial in trials.tasks if held_out.isdisjoint(people_in(trial)))
    apart = trials.with_tasks(trial for trial in trials.tasks if held_out.issuperset(people_in(trial)))
    if len(set(kept.morph)) < 2 or len(set(apart.morph)) < 2:
        raise MorphsetError(
            "fusion learns its weights on other people than its members, and these trials have too few to share out. "
            "Give it a dev split with both classes, or more people."
        )
    return kept, apart


def _by_partnership(morphs: list[tuple[str, ...]]) -> list[str]:
    """Everyone in the morphs, each followed as soon as can be by those whom they were morphed with."""
    partners: dict[str, set[str]] = {}
    for people in morphs:
        for person in people:
            partners.setdefault(person, set()).update(people)
    ordered: dict[str, None] = {}
    for first in sorted(partners):
        waiting = [first]
        for person in waiting:
            if person not in ordered:
                ordered[person] = None
                waiting.extend(sorted(partners[person]))
    return list(ordered)
