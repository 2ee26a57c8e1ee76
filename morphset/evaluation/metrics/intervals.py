"""95% intervals that count people, not images, and that hold with few people and with no errors.

Each round gives every person a random weight (a Bayesian bootstrap) and works the rate out again. A bootstrap alone
knows only the errors that it has seen, so it is too narrow when there are few. Each round therefore adds one unseen
person, who is right for the lower bound and wrong for the upper, as in Gaffke's bound. They count for less the more
errors the sample has shown. With one trial for each person this comes close to the mid-p binomial interval.
"""

import math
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
_WEIGHTS = -np.log((np.arange(ROUNDS) + 0.5) / ROUNDS)
"""The quantiles of the exponential distribution."""
_UNSEEN_PART = 0.8
_DIGITS = 7
"""Of a bound: far more than are shown, and as many as the weights have."""
_NEGLIGIBLE = 1e-9
_MOST_WEIGHTS = 1000
"""With more people than this, several share a weight. That keeps the memory small and leaves the spread as it is."""
_MOST_PRODUCTS = 2000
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
        low = float(np.quantile(self.low, lower_tail).round(_DIGITS)) + 0.0
        high = float(np.quantile(self.high, 1 - TAIL).round(_DIGITS)) + 0.0
        return min(low, value), max(high, value)

    def complement(self) -> "Rounds":
        return Rounds(1 - self.high, 1 - self.low)

    @staticmethod
    def mean(several: Sequence["Rounds"]) -> "Rounds":
        return Rounds(np.mean([one.low for one in several], axis=0), np.mean([one.high for one in several], axis=0))


def with_unseen(hits: Array, total: Array, seen: tuple[Array, Array], size: float) -> Rounds:
    """The share of `hits` in the `total` weight, with rounds along the last axis, and with an unseen person.

    `seen` counts the sample's own hits and other trials, and `size` the trials of a person.
    """
    if_hit = _unseen_trials(hits, seen[0], size) * _WEIGHTS
    if_not = _unseen_trials(total - hits, seen[1], size) * _WEIGHTS
    return Rounds((hits / (total + if_not)).clip(0, 1), ((hits + if_hit) / (total + if_hit)).clip(0, 1))


def _unseen_trials(rounds: Array, seen: Array, size: float) -> Array:
    """How many trials of one outcome the unseen person brings, where the sample has `seen` such trials.

    With none seen, it is most of a person's. With many, it is half of what a person who has any typically has, which
    is the variance of their weight over its mean.
    """
    typical = np.minimum(rounds.var(axis=-1, keepdims=True) / np.maximum(seen, 1), size)
    doubt = size / (size + seen)
    return doubt * _UNSEEN_PART * size + (1 - doubt) * typical / 2


def trials_to_show(limit: float, size: float) -> float:
    """How many trials without an error it takes to show that a rate is within the limit. A person has `size`."""
    return _UNSEEN_PART * size * -math.log(TAIL) * (1 - limit) / limit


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
        # Each row holds the same weights in a random order, which is steadier than free draws.
        weights = rng.permuted(np.tile(_WEIGHTS, (count, 1)), axis=1)
        weights, self._terms = _trial_weights(np.sort(weight_rows[self.people], axis=1), weights)
        self._weights = weights.astype(np.float32)  # reading them is most of the work

    def count_people(self, members: Array) -> int:
        return count_people(self.people[members])

    def totals(self, members: Array, bins: Array | int = 0, count: int = 1, amounts: Array | None = None) -> Array:
        """[bin, round]: the weight of the `members` in each of `count` bins. `bins` and `amounts` are the members'."""
        rows = len(self._weights)
        table = np.zeros(count * rows)
        firsts = bins * rows
        for sign, row_of_trial in self._terms:
            table += sign * np.bincount(firsts + row_of_trial[members], amounts, count * rows)
        filled = np.flatnonzero(table)
        starts = np.searchsorted(filled, rows * np.arange(count + 1))
        sparse = csr_array((table[filled].astype(np.float32), filled % rows, starts), shape=(count, rows))
        return (sparse @ self._weights).astype(float)

    def typical_size(self, members: Array, sizes: Array | None = None) -> float:
        """How many trials the person of a typical trial has. So many has the unseen person."""
        people = self.people[members]
        amounts = np.ones(len(people)) if sizes is None else sizes[members]
        two_people = people[:, 0] != people[:, 1]
        appearances = np.concatenate([people[:, 0], people[two_people, 1]])
        trials_of = np.bincount(appearances, np.concatenate([amounts, amounts[two_people]]))
        return float(np.average(trials_of, weights=trials_of))

    def share(self, values: Array, members: Array, sizes: Array | None = None) -> Rounds:
        """The mean over `members` of values from 0 to 1. With `sizes`, each trial counts that many times."""
        own_values = values[members].astype(float)
        own_sizes = np.ones(len(own_values)) if sizes is None else sizes[members]
        hits = own_sizes * own_values
        return with_unseen(
            self.totals(members, amounts=hits)[0],
            self.totals(members, amounts=own_sizes)[0],
            seen=(hits.sum(), (own_sizes - hits).sum()),
            size=self.typical_size(members, sizes),
        )

    def rate(self, hits: Array, members: Array, lower_tail: float = TAIL) -> Rate:
        return self.rate_and_rounds(hits, members, lower_tail)[0]

    def rate_and_rounds(self, hits: Array, members: Array, lower_tail: float = TAIL) -> tuple[Rate, Rounds]:
        own = hits[members]
        value = float(own.mean())
        rounds = self.share(hits, members)
        return Rate(value, rounds.interval(value, lower_tail), len(own), people=self.count_people(members)), rounds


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
