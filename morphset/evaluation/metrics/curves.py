"""Error rates of a detector at every threshold. A high score means attack, and a score at the threshold is one."""

from dataclasses import dataclass

import numpy as np

from morphset.support.arrays import Array

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Curve:
    """At each distinct score from low to high, and at one threshold above them all."""

    thresholds: Array
    apcer: Array
    """Attacks called bona fide."""
    bpcer: Array
    """Bona fide images called attacks."""

    @property
    def eer(self) -> float:
        return float(equal_error(self.apcer, self.bpcer))

    @property
    def eer_threshold(self) -> float:
        return float(self.thresholds[_closest(self.apcer, self.bpcer)[0]])

    @property
    def auc(self) -> float:
        """The chance that an attack outscores a bona fide image, a tie counting half."""
        return float(-np.trapezoid(1 - self.apcer, self.bpcer))

    def bpcer_at(self, apcer: float) -> float:
        return float(lowest_where(self.bpcer, self.apcer, apcer))

    def apcer_at(self, bpcer: float) -> float:
        return float(lowest_where(self.apcer, self.bpcer, bpcer))

    def landmarks(self, steps: int) -> Array:
        """The indices of at most 2 * `steps` points that trace the curve.

        They lie closest together near 0% and 100%, where rates are known most precisely.
        """
        if len(self.thresholds) <= 2 * steps:
            return np.arange(len(self.thresholds))
        shares = np.sin(np.linspace(0, np.pi / 2, steps - 1)) ** 2
        last = len(self.thresholds) - 1
        along_apcer = np.searchsorted(self.apcer, shares, side="right") - 1
        along_bpcer = np.searchsorted(-self.bpcer, -shares, side="left")
        return np.unique(np.concatenate([[0, last], along_apcer, along_bpcer]).clip(0, last))


# The functions below take one curve, or many side by side with a column each.


def equal_error(apcer: Array, bpcer: Array) -> Array:
    """The mean of the two rates where they are closest."""
    closest = _closest(apcer, bpcer)
    return (np.take_along_axis(apcer, closest, axis=0)[0] + np.take_along_axis(bpcer, closest, axis=0)[0]) / 2


def lowest_where(rate: Array, other: Array, limit: float) -> Array:
    """The lowest `rate` among the thresholds at which the `other` rate is at most `limit`, and 1 if there is none."""
    return np.min(rate, axis=0, where=other <= limit + _ROUNDING, initial=1.0)


def _closest(apcer: Array, bpcer: Array) -> Array:
    """APCER rises and BPCER falls, so they are closest just before or just after they cross."""
    crossing = np.count_nonzero(apcer < bpcer, axis=0, keepdims=True)
    after = np.minimum(crossing, len(apcer) - 1)
    before = np.maximum(crossing - 1, 0)

    def gap(index: Array) -> Array:
        return np.abs(np.take_along_axis(apcer, index, axis=0) - np.take_along_axis(bpcer, index, axis=0))

    return np.where(gap(before) <= gap(after) + _ROUNDING, before, after)


class Ranking:
    """Scores sorted once, so that a bootstrap can weigh them again and again."""

    def __init__(self, scores: Array, morph: Array) -> None:
        self.levels, self._level = np.unique(scores, return_inverse=True)
        self._morph = np.asarray(morph, bool)

    def curve(self, weights: Array | None = None) -> Curve | None:
        """None unless both classes have weight."""
        if weights is None:
            weights = np.ones(len(self._morph))
        attacks = self._weight_below(self._morph, weights)
        bona_fide = self._weight_below(~self._morph, weights)
        if attacks[-1] == 0 or bona_fide[-1] == 0:
            return None
        return Curve(np.append(self.levels, np.inf), attacks / attacks[-1], 1 - bona_fide / bona_fide[-1])

    def _weight_below(self, members: Array, weights: Array) -> Array:
        at_level = np.bincount(self._level[members], weights[members], len(self.levels))
        return np.concatenate([[0], at_level.cumsum()])
