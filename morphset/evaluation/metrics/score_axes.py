"""Where scores lie along the axis of a figure. A plain axis would hide all that happens where they pile up."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from morphset.support.arrays import Array

LARGEST_DRAWN = 1e100
"""Scores beyond this are drawn at it, since arithmetic on an axis would overflow."""
_NEAR_AN_END = 0.02
_PILE = 0.25
_LOGITS_DRAWN_EVENLY = 15
_MOST_TICKS = 7


class ScoreAxis:
    """The plain one."""

    note = ""

    def place(self, scores: Any) -> Array:
        return np.clip(np.asarray(scores, float), -LARGEST_DRAWN, LARGEST_DRAWN)

    def even_edges(self, low: float, high: float, bins: int) -> Array:
        return np.linspace(low, high, bins + 1)

    def ticks(self) -> dict[float, str]:
        """Scores that are worth a tick, the most useful first. Empty if any round numbers will do."""
        return {}

    def spaced_ticks(self, low: float, high: float) -> dict[float, str]:
        """By their places, those between two places that leave room for each other's labels."""
        kept: dict[float, str] = {}
        for score, label in self.ticks().items():
            place = float(self.place(score))
            if low <= place <= high and all(abs(place - other) > (high - low) / _MOST_TICKS for other in kept):
                kept[place] = label
        return kept


class _LogitAxis(ScoreAxis):
    """For probabilities. Exactly 0 and 1 have no place on it, so they lie a step beyond all the others."""

    note = " (logit scale)"

    def __init__(self, inner: Array) -> None:
        self._first, self._last = self._stretched(np.array([inner.min(), inner.max()]))
        self._step = max((self._last - self._first) / 12, 0.02)

    @staticmethod
    def _stretched(scores: Array) -> Array:
        return np.arcsinh(logit(scores) / _LOGITS_DRAWN_EVENLY)

    def place(self, scores: Any) -> Array:
        shares = np.clip(np.asarray(scores, float), 0, 1)
        return np.clip(self._stretched(shares), self._first - self._step, self._last + self._step)

    def even_edges(self, low: float, high: float, bins: int) -> Array:
        inner = expit(_LOGITS_DRAWN_EVENLY * np.sinh(np.linspace(self._first, self._last, bins + 1)))
        inner = inner[(0 if low == 0 else 1) : (None if high == 1 else -1)]
        return np.unique(np.concatenate([[low], inner.clip(low, high), [high]]))

    def ticks(self) -> dict[float, str]:
        inner = {0.5: "0.5", 0.01: "0.01", 0.99: "0.99", 0.1: "0.1", 0.9: "0.9"}
        for power in (3, 4, 6, 8, 12, 16, 20, 30, 50, 100, 200):
            inner |= {10.0**-power: f"1e-{power}", 1 - 10.0**-power: f"1-1e-{power}"}
        within = {score: label for score, label in inner.items() if self._first <= self.place(score) <= self._last}
        return {0.0: "0", 1.0: "1"} | within


class _OutlierAxis(ScoreAxis):
    """Even where most scores are, and logarithmic far from there."""

    note = " (compressed far out)"

    def __init__(self, low: float, high: float) -> None:
        self._centre, self._unit = (low + high) / 2, (high - low) / 2

    def place(self, scores: Any) -> Array:
        return np.arcsinh((super().place(scores) - self._centre) / self._unit)

    def even_edges(self, low: float, high: float, bins: int) -> Array:
        inner = self._centre + self._unit * np.sinh(np.linspace(self.place(low), self.place(high), bins + 1)[1:-1])
        return np.unique(np.concatenate([[low], inner.clip(low, high), [high]]))

    def ticks(self) -> dict[float, str]:
        near = [float(f"{self._centre + side * self._unit:.2g}") for side in (-1, 1)]
        far = [side * 10.0**power for power in range(-20, 101) for side in (1, -1)]
        return {score: f"{score:g}" for score in (*near, *far)}


def axis_for(scores: Array, weights: Array) -> ScoreAxis:
    """`weights` say how much of the sample each score stands for."""
    if not len(scores) or not weights.sum():
        return ScoreAxis()
    scores = ScoreAxis().place(scores)
    if scores.min() >= 0 and scores.max() <= 1:
        inner = (scores > 0) & (scores < 1)
        piled = inner & (np.minimum(scores, 1 - scores) < _NEAR_AN_END)
        if weights[piled].sum() > _PILE * weights[inner].sum() and np.ptp(scores[inner]) > 0:
            return _LogitAxis(scores[inner])
    low, high = np.quantile(scores, [0.05, 0.95], weights=weights, method="inverted_cdf").tolist()
    if 1 / LARGEST_DRAWN < high - low < np.ptp(scores) / 20:
        return _OutlierAxis(low, high)
    return ScoreAxis()
