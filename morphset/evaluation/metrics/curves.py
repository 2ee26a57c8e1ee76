"""Error rates of a detector at every threshold. A high score means morph, and a score at the threshold is one."""

from dataclasses import dataclass

import numpy as np

from morphset.support.arrays import Array

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Curve:
    """At each distinct score from low to high, and at one threshold above them all."""

    thresholds: Array
    apcer: Array
    """Morphs called bona fide."""
    bpcer: Array
    """Bona fide images called morphs."""

    @property
    def _equal(self) -> int:
        return int(np.argmin(np.abs(self.apcer - self.bpcer).round(12)))

    @property
    def eer(self) -> float:
        """The mean of the two rates where they are closest."""
        return float(self.apcer[self._equal] + self.bpcer[self._equal]) / 2

    @property
    def eer_threshold(self) -> float:
        return float(self.thresholds[self._equal])

    @property
    def auc(self) -> float:
        """The chance that a morph outscores a bona fide image, a tie counting half."""
        return float(-np.trapezoid(1 - self.apcer, self.bpcer))

    def bpcer_at(self, apcer: float) -> float:
        return float(self.bpcer[self.apcer <= apcer + _ROUNDING].min())

    def apcer_at(self, bpcer: float) -> float:
        return float(self.apcer[self.bpcer <= bpcer + _ROUNDING].min())


class Ranking:
    """Scores sorted once, so that a bootstrap can weigh them again and again."""

    def __init__(self, scores: Array, morph: Array) -> None:
        self.levels, self._level = np.unique(scores, return_inverse=True)
        self._morph = np.asarray(morph, bool)

    def curve(self, weights: Array | None = None) -> Curve | None:
        """None unless both classes have weight."""
        weights = np.ones(len(self._morph)) if weights is None else weights
        below = [
            np.concatenate([[0], np.bincount(self._level, weights * members, len(self.levels)).cumsum()])
            for members in (self._morph, ~self._morph)
        ]
        if not (below[0][-1] and below[1][-1]):
            return None
        return Curve(np.append(self.levels, np.inf), below[0] / below[0][-1], 1 - below[1] / below[1][-1])
