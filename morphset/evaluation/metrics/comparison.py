"""Detectors' positions, and the range of positions that the sample allows.

Each pair of detectors is tested on its own, so that what is known of two does not depend on who else took part.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from morphset.evaluation.metrics.intervals import TAIL, Rounds
from morphset.support.arrays import Array

_SAME = 1e-12


@dataclass(frozen=True)
class Position:
    rank: int
    """One more than the number of detectors with a lower error in this sample."""
    best: int
    """One more than the number that are shown to be better."""
    worst: int
    """The number of all detectors, less those that are shown to be worse."""

    def __str__(self) -> str:
        return str(self.rank) if self.best == self.worst else f"{self.rank} [{self.best}, {self.worst}]"


@dataclass(frozen=True)
class Place(Position):
    detector: str
    eer: float
    better_than: list[str]


@dataclass(frozen=True)
class Comparison:
    better: str
    """The detector with the lower EER in this sample."""
    worse: str
    difference: float
    p_value: float
    """Two-sided and paired."""
    supported: bool


def positions(values: Array, rounds: Array, people: int) -> list[Position]:
    """For each detector's error rate. `rounds` [detector, round] are their `Rounds.low` on one list of trials."""
    return _positions(values, _p_values(values, rounds, people))


def rank(eers: Mapping[str, float], rounds: Mapping[str, Rounds], people: int) -> tuple[list[Place], list[Comparison]]:
    """The detectors in order, and the test of every two."""
    if not eers:
        return [], []
    names = sorted(eers, key=lambda name: (eers[name], name))
    values = np.array([eers[name] for name in names])
    p_values = _p_values(values, np.array([rounds[name].low for name in names]), people)
    shown = p_values < 2 * TAIL
    places = [
        Place(**vars(position), detector=name, eer=eers[name], better_than=list(itertools.compress(names, beaten)))
        for name, position, beaten in zip(names, _positions(values, p_values), shown, strict=True)
    ]
    comparisons = [
        Comparison(
            better=names[pair[0]],
            worse=names[pair[1]],
            difference=float(values[pair[1]] - values[pair[0]]),
            p_value=float(p_values[pair]),
            supported=bool(shown[pair]),
        )
        for pair in itertools.combinations(range(len(names)), 2)
    ]
    return places, comparisons


def _positions(values: Array, p_values: Array) -> list[Position]:
    shown = p_values < 2 * TAIL
    ranks = 1 + np.searchsorted(np.sort(values), values - _SAME)
    best = 1 + shown.sum(axis=0)
    worst = len(values) - shown.sum(axis=1)
    return [Position(*numbers) for numbers in zip(ranks.tolist(), best.tolist(), worst.tolist(), strict=True)]


def _p_values(values: Array, rounds: Array, people: int) -> Array:
    """[better, worse]: a t-test, whose spread comes from the rounds, in which all saw the same people.

    It is 1 where the first is not the better one.
    """
    means = rounds.mean(axis=1)
    centred = rounds - means[:, None]
    covariance = centred @ centred.T / rounds.shape[1]
    variance = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
    pairs = max(2, people // 2)  # morphs link people in twos, so there are this many independent units
    spread = np.sqrt(np.maximum(variance, _SAME**2) * (pairs + 1) / (pairs - 1))
    gaps = np.minimum(values - values[:, None], means - means[:, None])
    p_values = np.ones_like(gaps)
    ahead = gaps > _SAME
    p_values[ahead] = 2 * stdtr(pairs - 1, -gaps[ahead] / spread[ahead])
    return p_values
