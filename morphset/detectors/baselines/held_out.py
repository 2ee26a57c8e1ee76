"""Setting people aside, for what must not be learnt from the same trials, where a set has no dev split."""

import math

from morphset.detectors.baselines.base import people_in
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError

_HELD_OUT_SHARE = 0.3


def hold_out_people(trials: Benchmark, detector: str) -> tuple[Benchmark, Benchmark]:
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
            f"{detector} sets some people aside to check itself on, and these trials have too few to share out. "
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
