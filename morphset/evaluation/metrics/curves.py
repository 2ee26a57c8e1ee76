"""Error rates of a detector at every threshold. A high score means attack, and a score at the threshold is one."""

import math
from dataclasses import dataclass

import numpy as np

from morphset.support.arrays import Array

_ROUNDING = 1e-12


@dataclass(frozen=True)
class CurvePoints:
    """The thresholds are on the detector's own scale. None stands for one that no score reaches."""

    thresholds: list[float | None]
    apcer: list[float]
    bpcer: list[float]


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

    def points(self, sign: int = 1, most: int = 5000) -> CurvePoints:
        """Every point, unless there are too many. The detector's own scores are the thresholds times `sign`."""
        kept = self.landmarks(most // 2)
        thresholds = [sign * value + 0.0 if math.isfinite(value) else None for value in self.thresholds[kept].tolist()]
        return CurvePoints(thresholds, self.apcer[kept].tolist(), self.bpcer[kept].tolist())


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


def curve_of(scores: Array, attack: Array) -> Curve | None:
    """None unless there are both classes."""
    attack = np.asarray(attack, bool)
    if attack.all() or not attack.any():
        return None
    levels, level = np.unique(scores, return_inverse=True)
    attacks_below = np.append(0, np.bincount(level[attack], minlength=len(levels)).cumsum())
    bona_fide_below = np.append(0, np.bincount(level[~attack], minlength=len(levels)).cumsum())
    bona_fide = bona_fide_below[-1]
    return Curve(
        np.append(levels, np.inf), attacks_below / attacks_below[-1], (bona_fide - bona_fide_below) / bona_fide
    )
