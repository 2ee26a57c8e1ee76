"""A ranking of detectors by EER, and which of its differences the sample supports."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from morphset.evaluation.metrics.intervals import TAIL, Rounds


@dataclass(frozen=True)
class Comparison:
    better: str
    """The detector with the lower EER in this sample."""
    worse: str
    difference: float
    p_value: float
    """Two-sided and paired, with Holm's correction for the number of pairs."""
    supported: bool


@dataclass(frozen=True)
class Place:
    detector: str
    rank: int
    """One more than the number of detectors that are shown to be better. Detectors may share a rank."""
    eer: float
    better_than: list[str]


def rank(eers: Mapping[str, float], rounds: Mapping[str, Rounds]) -> tuple[list[Place], list[Comparison]]:
    """The `rounds` of all detectors must come from one list of trials, so that they are paired."""
    order = sorted(eers, key=lambda name: (eers[name], name))
    pairs = list(itertools.combinations(order, 2))
    differences = [eers[worse] - eers[better] for better, worse in pairs]
    p_values = [
        _paired_p_value(difference, rounds[better], rounds[worse])
        for (better, worse), difference in zip(pairs, differences, strict=True)
    ]
    comparisons = [
        Comparison(better, worse, difference, p_value, supported=p_value < 2 * TAIL)
        for (better, worse), difference, p_value in zip(pairs, differences, _holm(p_values), strict=True)
    ]
    shown = [comparison for comparison in comparisons if comparison.supported]
    places = [
        Place(
            detector=name,
            rank=1 + sum(comparison.worse == name for comparison in shown),
            eer=eers[name],
            better_than=[comparison.worse for comparison in shown if comparison.better == name],
        )
        for name in order
    ]
    return places, comparisons


def _paired_p_value(difference: float, better: Rounds, worse: Rounds) -> float:
    """A t-test, with the spread of the difference taken from the rounds, in which both saw the same people."""
    gaps = (worse.low + worse.high) / 2 - (better.low + better.high) / 2
    if difference <= 0 or gaps.mean() <= 0:
        return 1.0
    # The unseen person moves a rate by one person's share, which tells how many people the rate rests on.
    one_share = max(float(np.mean(one.high - one.low)) for one in (better, worse))
    people = max(2.0, 1 / max(one_share, 1e-9) - 1)
    spread = float(gaps.std()) * np.sqrt((people + 1) / (people - 1))
    if spread == 0:
        return 0.0
    return float(2 * stdtr(people - 1, -min(difference, gaps.mean()) / spread))


def _holm(p_values: list[float]) -> list[float]:
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for done, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
