"""95% intervals that count people, not images, and that hold with few people and with no errors.

Each round gives every person a random weight (a Bayesian bootstrap) and works the rate out again. A bootstrap alone
knows only the errors that it has seen, so it is too narrow when there are few. Each round therefore adds one unseen
person: always right for the lower bound, always wrong for the upper. This is Gaffke's bound. With one trial for each
person it is the Clopper-Pearson interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import betaincinv

from morphset.support.arrays import Array, linked_groups
from morphset.support.seeds import generator

Interval = tuple[float, float]
ROUNDS = 2000
TAIL = 0.025
"""The chance that is left on each side of an interval."""
_MOST_WEIGHTS = 2000
"""With more people than this, several share a weight. That keeps the memory small and leaves the spread as it is."""
_LARGEST_FAMILY = 0.1
"""People whom morphs link are weighted as one, unless they are more than a pair and more than this share of all."""


@dataclass(frozen=True)
class Rate:
    value: float
    interval: Interval | None
    sample: int
    """The tasks that it is a share of."""
    needs: str | None = None
    """What the sample lacks to show this rate at all."""
    people: int = 0
    """The people in those tasks."""

    def __str__(self) -> str:
        if self.needs:
            return f"n/a (needs {self.needs})"
        return f"{percent(self.value)}%{bracket(self.interval)}"


def percent(share: float) -> str:
    """One decimal, and more where that would round to 0 or 100 what is not."""
    margin = min(abs(share), abs(1 - share))
    decimals = 1
    while 0 < 100 * margin < 10**-decimals and decimals < 4:
        decimals += 1
    return f"{100 * share:.{decimals}f}"


def bracket(interval: Interval | None) -> str:
    return f" [{percent(interval[0])}, {percent(interval[1])}]" if interval else ""


@dataclass(frozen=True)
class Rounds:
    """A figure in each round: as low as the unseen person can make it, and as high."""

    low: Array
    high: Array

    def interval(self, value: float, lower_tail: float = TAIL) -> Interval:
        """It always holds `value`, the figure of the sample itself."""
        low = round(float(np.quantile(self.low, lower_tail)), 6)
        high = round(float(np.quantile(self.high, 1 - TAIL)), 6)
        return min(low, value), max(high, value)

    def complement(self) -> "Rounds":
        return Rounds(1 - self.high, 1 - self.low)

    @staticmethod
    def mean(several: Sequence["Rounds"]) -> "Rounds":
        return Rounds(np.mean([one.low for one in several], axis=0), np.mean([one.high for one in several], axis=0))


class Bootstrap:
    """The weights of a list of trials in each round. The same list always gets the same weights."""

    def __init__(self, people: Sequence[Sequence[str]]) -> None:
        """`people` names who is in each trial: one person, or the two of a morph."""
        first_and_last = [name for names in people for name in (names[0], names[-1])]
        names, numbers = np.unique(np.array(first_and_last, object), return_inverse=True)
        self._people = numbers.reshape(-1, 2)
        rng = generator("bootstrap")
        families = _families(self._people, len(names))
        count = min(int(families.max()) + 1, _MOST_WEIGHTS)
        weight_rows = rng.permutation(families.max() + 1)[families] % count
        self._links, self._link_of = np.unique(np.sort(weight_rows[self._people], axis=1), axis=0, return_inverse=True)
        # Each row holds the exponential distribution's quantiles in a random order, which is steadier than free draws.
        quantiles = -np.log((np.arange(ROUNDS) + 0.5) / ROUNDS)
        self._weights = rng.permuted(np.tile(quantiles, (count, 1)), axis=1)
        self._unseen = quantiles

    def count_people(self, members: Array) -> int:
        return len(np.unique(self._people[members]))

    def totals(self, members: Array, bins: Array, count: int, sizes: Array | None = None) -> Array:
        """[bin, round]: the weight of the trials among `members` that fall into each of `count` bins."""
        amounts = np.ones(len(members)) if sizes is None else sizes
        used, columns = np.unique(self._link_of[members], return_inverse=True)
        table = coo_array((amounts[members], (bins[members], columns)), shape=(count, len(used))).tocsc()
        totals = np.zeros((count, ROUNDS))
        for start in range(0, len(used), _MOST_WEIGHTS):
            part = slice(start, start + _MOST_WEIGHTS)
            first, second = self._links[used[part]].T
            weights = self._weights[first]
            two_families = first != second
            weights[two_families] *= self._weights[second[two_families]]
            totals += table[:, part] @ weights
        return totals

    def unseen(self, members: Array, sizes: Array | None = None) -> Array:
        """The unseen person's weight in each round. They have as many trials as the person of a typical trial."""
        people = self._people[members]
        amounts = np.ones(len(people)) if sizes is None else sizes[members]
        two_people = people[:, 0] != people[:, 1]
        appearances = np.concatenate([people[:, 0], people[two_people, 1]])
        trials_of = np.bincount(appearances, np.concatenate([amounts, amounts[two_people]]))
        return self._unseen * np.average(trials_of, weights=trials_of)

    def share(self, values: Array, members: Array, sizes: Array | None = None) -> Rounds:
        """The mean over `members` of values from 0 to 1. With `sizes`, each trial counts that many times."""
        if sizes is None:
            sizes = np.ones(len(members))
        one_bin = np.zeros(len(members), int)
        hits = self.totals(members, one_bin, 1, sizes * values)[0]
        unseen = self.unseen(members, sizes)
        total = self.totals(members, one_bin, 1, sizes)[0] + unseen
        return Rounds(hits / total, (hits + unseen) / total)

    def rate(self, hits: Array, members: Array, lower_tail: float = TAIL) -> Rate:
        value = float(hits[members].mean())
        interval = self.share(hits, members).interval(value, lower_tail)
        return Rate(value, interval, int(members.sum()), people=self.count_people(members))


def _families(pairs: Array, count: int) -> Array:
    """Where morphs chain many people together, each stands alone, and a morph takes the product of its two weights."""
    groups = linked_groups(pairs, count)
    too_large = np.bincount(groups)[groups] > max(2, _LARGEST_FAMILY * count)
    groups = np.where(too_large, count + np.arange(count), groups)
    return np.unique(groups, return_inverse=True)[1]


def share_interval(hits: Array, people: Sequence[Sequence[str]]) -> Interval:
    """Of the share of trials that are hits. `people` names who is in each trial."""
    everyone = np.ones(len(people), bool)
    return Bootstrap(people).share(hits, everyone).interval(float(np.mean(hits)))


def interval_from_totals(share: float, people: int) -> Interval:
    """Clopper-Pearson, for when only the totals are known. It takes each person's trials to stand or fall together."""
    hits = share * people
    low = betaincinv(hits, people - hits + 1, TAIL) if share > 0 else 0.0
    high = betaincinv(hits + 1, people - hits, 1 - TAIL) if share < 1 else 1.0
    return float(low), float(high)
