"""95% intervals that count people, not images, and that hold with few people and with no errors.

Each round gives every person a random weight (a Bayesian bootstrap) and works the rate out again. A bootstrap alone
knows only the errors that it has seen, so it is too narrow when there are few. Each round therefore adds one unseen
person: always right for the lower bound, always wrong for the upper. This is Gaffke's bound. With one trial for each
person it is the Clopper-Pearson interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from morphset.support.arrays import Array, linked_groups
from morphset.support.seeds import generator

Interval = tuple[float, float]
ROUNDS = 2000
TAIL = 0.025
"""The chance that is left on each side of an interval."""
_NEGLIGIBLE = 1e-9
_MOST_WEIGHTS = 2000
"""With more people than this, several share a weight. That keeps the memory small and leaves the spread as it is."""
_MOST_PRODUCTS = 4000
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
    people_to_bound: int | None = None
    """Where the sample can set no upper bound: about how many people it would take."""

    def __str__(self) -> str:
        if self.needs:
            return f"n/a (needs {self.needs})"
        return f"{percent(self.value)}%{self.bracket}"

    @property
    def bracket(self) -> str:
        if self.interval is None:
            return ""
        low, high = self.interval
        if low == 0 and high == 1:
            return " [no bound]"
        return f" [{percent(low)}, {percent(high)}]"


def percent(share: float) -> str:
    """One decimal, and more where that would round to 0 or 100 what is not."""
    margin = min(abs(share), abs(1 - share))
    decimals = 1
    while _NEGLIGIBLE < 100 * margin < 10**-decimals and decimals < 4:
        decimals += 1
    return f"{100 * share:z.{decimals}f}"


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


def number_people(people: Sequence[Sequence[str]]) -> Array:
    """[trial, 2]: a number for the first and for the last person of each trial, in the order of their names."""
    numbers = {name: number for number, name in enumerate(sorted({name for names in people for name in names}))}
    first = np.array([numbers[names[0]] for names in people], int)
    last = np.array([numbers[names[-1]] for names in people], int)
    return np.column_stack([first, last])


def count_people(people: Array) -> int:
    """Of rows from `number_people`."""
    return int(np.count_nonzero(np.bincount(people.ravel())))


class Bootstrap:
    """The weights of a list of trials in each round. The same list always gets the same weights.

    `members` is a mask of the trials, or their places.
    """

    def __init__(self, people: Sequence[Sequence[str]]) -> None:
        """`people` names who is in each trial: one person, or the two of a morph."""
        self.people = number_people(people)
        rng = generator("bootstrap")
        families = _families(self.people, int(self.people.max()) + 1)
        count = min(int(families.max()) + 1, _MOST_WEIGHTS)
        weight_rows = rng.permutation(families.max() + 1)[families] % count
        # Each row holds the exponential distribution's quantiles in a random order, which is steadier than free draws.
        quantiles = -np.log((np.arange(ROUNDS) + 0.5) / ROUNDS)
        weights = rng.permuted(np.tile(quantiles, (count, 1)), axis=1)
        self._weights, self._terms = _trial_weights(np.sort(weight_rows[self.people], axis=1), weights)
        self._unseen = quantiles

    def count_people(self, members: Array) -> int:
        return count_people(self.people[members])

    def totals(self, members: Array, bins: Array | int = 0, count: int = 1, amounts: Array | None = None) -> Array:
        """[bin, round]: the weight of the `members` in each of `count` bins. `bins` and `amounts` are the members'."""
        rows = len(self._weights)
        table = np.zeros(count * rows)
        for sign, row_of_trial in self._terms:
            table += sign * np.bincount(bins * rows + row_of_trial[members], amounts, count * rows)
        return csr_array(table.reshape(count, rows)) @ self._weights

    def unseen(self, members: Array, sizes: Array | None = None) -> Array:
        """The unseen person's weight in each round. They have as many trials as the person of a typical trial."""
        people = self.people[members]
        amounts = np.ones(len(people)) if sizes is None else sizes[members]
        two_people = people[:, 0] != people[:, 1]
        appearances = np.concatenate([people[:, 0], people[two_people, 1]])
        trials_of = np.bincount(appearances, np.concatenate([amounts, amounts[two_people]]))
        return self._unseen * np.average(trials_of, weights=trials_of)

    def share(self, values: Array, members: Array, sizes: Array | None = None) -> Rounds:
        """The mean over `members` of values from 0 to 1. With `sizes`, each trial counts that many times."""
        own_values = values[members].astype(float)
        own_sizes = np.ones(len(own_values)) if sizes is None else sizes[members]
        hits = self.totals(members, amounts=own_sizes * own_values)[0]
        unseen = self.unseen(members, sizes)
        total = self.totals(members, amounts=own_sizes)[0] + unseen
        return Rounds(np.clip(hits / total, 0, 1), np.clip((hits + unseen) / total, 0, 1))

    def rate(self, hits: Array, members: Array, lower_tail: float = TAIL) -> Rate:
        own = hits[members]
        value = float(own.mean())
        interval = self.share(hits, members).interval(value, lower_tail)
        return Rate(value, interval, len(own), people=self.count_people(members))


def _trial_weights(pairs: Array, weights: Array) -> tuple[Array, list[tuple[int, Array]]]:
    """Rows of weights, and terms (a sign, and a row for each trial) that add up to each trial's weight.

    `pairs` holds the rows of each trial's two people. Where these differ, the trial's weight is their product.
    With very many different pairs it is a + b - 1, which large sums cannot tell from the product.
    """
    count = len(weights)
    links, link_of = np.unique(pairs[:, 0] * count + pairs[:, 1], return_inverse=True)
    if len(links) <= _MOST_PRODUCTS:
        first, second = np.divmod(links, count)
        products = weights[first]
        products[first != second] *= weights[second[first != second]]
        return products, [(1, link_of)]
    ones = np.full(len(pairs), count)
    partner = np.where(pairs[:, 0] == pairs[:, 1], ones, pairs[:, 1])
    return np.vstack([weights, np.ones(ROUNDS)]), [(1, pairs[:, 0]), (1, partner), (-1, ones)]


def _families(pairs: Array, count: int) -> Array:
    """Where morphs chain many people together, each stands alone, and a morph takes the product of its two weights."""
    groups = linked_groups(pairs, count)
    too_large = np.bincount(groups)[groups] > max(2, _LARGEST_FAMILY * count)
    groups = np.where(too_large, count + np.arange(count), groups)
    return np.unique(groups, return_inverse=True)[1]
