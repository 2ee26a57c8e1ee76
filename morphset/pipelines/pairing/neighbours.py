"""Each person's most similar allowed partners, found block by block with no n x n matrix."""

from dataclasses import dataclass, replace

import numpy as np

from morphset.support.arrays import Array
from morphset.support.compiled import inlined, kernel

_BLOCK = 1024


@dataclass(frozen=True)
class Candidates:
    """People as rows. The similarity of two is the dot product of their features."""

    features: Array
    same: Array
    """Codes that must be equal. -1 is missing, and rules nobody out."""
    differ: Array
    """Codes that must not be equal, of which the first tells the person. -1 is missing."""
    barred: Array
    """The person codes that each must not be paired with, padded with -1."""
    ages: Array
    """NaN is missing."""
    most_years_apart: float

    @classmethod
    def unconstrained(cls, features: Array) -> "Candidates":
        count = len(features)
        no_codes = np.zeros((count, 0), np.int64)
        return cls(
            features,
            same=no_codes,
            differ=np.arange(count)[:, None],
            barred=no_codes,
            ages=np.zeros(count),
            most_years_apart=0.0,
        )

    def subset(self, rows: Array) -> "Candidates":
        return replace(
            self,
            features=self.features[rows],
            same=self.same[rows],
            differ=self.differ[rows],
            barred=self.barred[rows],
            ages=self.ages[rows],
        )


def nearest(people: Candidates, count: int) -> tuple[Array, Array]:
    """n x count rows and similarities, best first. Where there are too few partners the row is -1."""
    features = np.ascontiguousarray(people.features, np.float32)
    rows = np.full((len(features), count), -1)
    values = np.full((len(features), count), -np.inf, np.float32)
    worst = values[:, -1].copy()
    gap = float(people.most_years_apart)
    for top in range(0, len(features), _BLOCK):
        for left in range(top, len(features), _BLOCK):
            block = features[top : top + _BLOCK] @ features[left : left + _BLOCK].T
            _scan(block, top, left, people.same, people.differ, people.barred, people.ages, gap, rows, values, worst)
    return rows, values


@kernel
def _scan(
    block: Array,
    top: int,
    left: int,
    same: Array,
    differ: Array,
    barred: Array,
    ages: Array,
    gap: float,
    rows: Array,
    values: Array,
    worst: Array,
) -> None:
    """Offer each allowed pair of a block of similarities to both its people. `worst` is the last of each one's list."""
    for i in range(top, top + len(block)):
        for j in range(max(left, i + 1), left + block.shape[1]):
            value = block[i - top, j - left]
            if value <= worst[i] and value <= worst[j]:
                continue
            allowed = not abs(ages[i] - ages[j]) > gap  # true for a missing age
            for k in range(same.shape[1]):
                allowed &= (same[i, k] == same[j, k]) | (same[i, k] < 0) | (same[j, k] < 0)
            for k in range(differ.shape[1]):
                allowed &= (differ[i, k] != differ[j, k]) | (differ[i, k] < 0)
            for k in range(barred.shape[1]):
                allowed &= barred[i, k] != differ[j, 0]
            if allowed:
                _offer(rows, values, worst, i, j, value)
                _offer(rows, values, worst, j, i, value)


@inlined
def _offer(rows: Array, values: Array, worst: Array, to: int, row: int, value: float) -> None:
    """Insert a candidate into one person's sorted list, if it is better than the last."""
    if value > worst[to]:
        at = rows.shape[1] - 1
        while at > 0 and values[to, at - 1] < value:
            rows[to, at] = rows[to, at - 1]
            values[to, at] = values[to, at - 1]
            at -= 1
        rows[to, at], values[to, at] = row, value
        worst[to] = values[to, -1]
