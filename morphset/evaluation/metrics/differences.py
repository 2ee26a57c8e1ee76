"""Whether a rate differs between the groups of a column, counting people.

Trials that share a person tend to end alike. Each group's trials are therefore scaled down to the number of
independent ones that would say as much (Rao and Scott's correction), and those counts go into Fisher's exact test
with its mid-p value. The two groups that differ most clearly are tested, and all the pairs count as tests made.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, ndtri, softmax, xlogy

from morphset.evaluation.metrics.intervals import TAIL, Interval, count_people, percent
from morphset.manifests.inputs.subjects import MISSING
from morphset.support.arrays import Array

FEWEST_PEOPLE = 5
"""A group with fewer is not compared."""
MORPH_SUCCESS = "morph success rate"
_POWER = 0.8


@dataclass(frozen=True)
class Difference:
    column: str
    rate: str
    groups: list[str]
    """The two that differ most clearly, the one with the higher rate first."""
    p: float
    """Corrected for all the tests that were made together."""
    significant: bool
    gap: float
    """Between the two groups' rates."""
    gap_interval: Interval
    rates: dict[str, float]
    """Of every group that was compared, from the highest down."""
    overall: float
    ratio: float | None
    """Of the highest group's rate to the overall one. None if that is 0."""
    visible_gap: float
    """The smallest gap between the two groups that this sample would show four times in five."""

    def sentence(self) -> str:
        """Of a difference that is significant."""
        higher, lower = self.groups
        low, high = self.gap_interval
        return (
            f"By {self.column}, {title_of(self.rate)} differs: {percent(self.rates[higher])}% for {higher} against "
            f"{percent(self.rates[lower])}% for {lower}, a gap of {percent(self.gap)} points "
            f"[{percent(low)}, {percent(high)}] (p {'< 0.001' if self.p < 0.001 else f'= {self.p:.3f}'}). "
            f"The worst group has {self.ratio:.1f} times the overall rate."
        )


class Trials(NamedTuple):
    errors: Array
    """Whether each ended in an error."""
    people: Array
    """[trial, 2], as from `number_people`."""


@dataclass(frozen=True)
class Outcomes:
    """One rate in the groups of one column."""

    column: str
    rate: str
    groups: Mapping[str, Trials]
    overall: float

    @classmethod
    def among(cls, column: str, rate: str, trials: Trials, members: Mapping[str, Array]) -> Self:
        """`members` are masks of the trials, or their places."""
        groups = {name: Trials(trials.errors[own], trials.people[own]) for name, own in members.items()}
        return cls(column, rate, groups, float(trials.errors.mean()))


def title_of(rate: str) -> str:
    return rate.upper() if rate in ("apcer", "bpcer") else f"the {rate}"


def not_shown(columns: Sequence[str], differences: Sequence[Difference]) -> Iterator[str]:
    """For each column, a sentence on the gaps that could have been missed."""
    for column in columns:
        tested = [one for one in differences if one.column == column]
        if not tested:
            yield f"By {column}, there are no two groups of {FEWEST_PEOPLE} people that can be compared."
        unseen: dict[str, float] = defaultdict(float)
        for one in tested:
            if not one.significant:
                unseen[one.rate] = max(unseen[one.rate], one.visible_gap)
        if unseen:
            further = "further " if any(one.significant for one in tested) else ""
            gaps = ", ".join(f"{_points(gap)} points in {title_of(rate)}" for rate, gap in unseen.items())
            yield f"By {column}, no {further}difference is shown. The sample is too small to see gaps below {gaps}."


def _points(gap: float) -> str:
    return percent(gap) if gap < 0.1 else f"{100 * gap:.0f}"


def find_differences(questions: Iterable[Outcomes]) -> list[Difference]:
    """One for each question that has two groups large enough, with Holm's correction for their number."""
    tests = [_Test(outcomes, groups) for outcomes in questions if len(groups := _large_groups(outcomes)) > 1]
    found = [test.difference(len(tests)) for test in tests]
    return [
        replace(difference, p=p, significant=p < 2 * TAIL)
        for difference, p in zip(found, _holm([difference.p for difference in found]), strict=True)
    ]


def _large_groups(outcomes: Outcomes) -> dict[str, Trials]:
    known = {name: trials for name, trials in outcomes.groups.items() if name != MISSING}
    return {name: trials for name, trials in known.items() if count_people(trials.people) >= FEWEST_PEOPLE}


class _Test:
    def __init__(self, outcomes: Outcomes, groups: Mapping[str, Trials]) -> None:
        self._outcomes = outcomes
        self._names = list(groups)
        self._rates = np.array([trials.errors.mean() for trials in groups.values()])
        self._sizes = _independent_trials([Trials(errors.astype(float), people) for errors, people in groups.values()])

    def difference(self, tests: int) -> Difference:
        """Its p-value is corrected for the pairs of this column, but not yet for the other `tests`."""
        pair = self._clearest_pair()
        rates, sizes = self._rates[pair], self._sizes[pair]
        pairs = math.comb(len(self._names), 2)
        overall = self._outcomes.overall
        return Difference(
            column=self._outcomes.column,
            rate=self._outcomes.rate,
            groups=[self._names[place] for place in pair],
            p=min(1.0, pairs * _fisher_mid_p(rates * sizes, sizes)),
            significant=False,
            gap=float(rates[0] - rates[1]),
            gap_interval=_newcombe_interval(rates, sizes),
            rates={self._names[place]: float(self._rates[place]) for place in np.argsort(-self._rates, kind="stable")},
            overall=overall,
            ratio=float(self._rates.max() / overall) if overall else None,
            visible_gap=_visible_gap(rates, sizes, TAIL / (pairs * tests)),
        )

    def _clearest_pair(self) -> list[int]:
        """By the G statistic. Among pairs that differ alike, the largest."""
        first, second = np.triu_indices(len(self._names), 1)
        errors, sizes = self._rates * self._sizes, self._sizes
        apart = _log_likelihood(errors[first], sizes[first]) + _log_likelihood(errors[second], sizes[second])
        together = _log_likelihood(errors[first] + errors[second], sizes[first] + sizes[second])
        best = np.lexsort([np.minimum(sizes[first], sizes[second]), (apart - together).round(9)])[-1]
        return sorted([int(first[best]), int(second[best])], key=lambda place: -self._rates[place])


def _log_likelihood(errors: Array, sizes: Array) -> Array:
    return xlogy(errors, errors / sizes) + xlogy(sizes - errors, np.maximum(1 - errors / sizes, 0))


def _independent_trials(groups: Sequence[Trials]) -> Array:
    """For each group, how many independent trials would give as precise a rate.

    Two correlations are estimated over all groups: between trials of the same people, and between trials that have
    one person in common. One unseen person, whose trials all end alike, keeps the first from resting on few errors.
    """
    sizes = np.array([len(errors) for errors, _ in groups], float)
    variances = np.array([errors.var() for errors, _ in groups])
    related = [_RelatedTrials(people) for _, people in groups]
    counts = np.array([own.products(np.ones(own.count)) for own in related])
    products = np.array(
        [own.products(errors - errors.mean()) for own, (errors, _) in zip(related, groups, strict=True)]
    )
    # Measuring from a group's own mean hides the variance of that mean, which is put back.
    hidden = variances * (sizes + counts.sum(axis=1)) / sizes**2
    expected = variances @ counts
    seen = products.sum(axis=0) + np.minimum(hidden, variances / 2) @ counts
    correlations = np.divide(seen, expected, out=np.ones(2), where=expected > 0).clip(0, 1)
    links = sum(own.links for own in related)
    correlations[0] = (links * correlations[0] + 1) / (links + 1)
    return sizes / (1 + counts @ correlations / sizes)


class _RelatedTrials:
    def __init__(self, people: Array) -> None:
        people = np.sort(people, axis=1)
        span = int(people.max()) + 1
        links, self._link_of = np.unique(people[:, 0] * span + people[:, 1], return_inverse=True)
        self._first, self._second = np.divmod(links, span)
        self.count = len(people)
        self.links = len(links)

    def products(self, values: Array) -> tuple[float, float]:
        """Summed over every two trials of the same people, and over every two with one person in common."""
        of_link = np.bincount(self._link_of, values)
        two = self._first != self._second
        appearances = np.concatenate([of_link, of_link[two]])
        of_person = np.bincount(np.concatenate([self._first, self._second[two]]), appearances)
        return float(of_link @ of_link - values @ values), float(of_person @ of_person - appearances @ appearances)


def _fisher_mid_p(errors: Array, sizes: Array) -> float:
    """Two-sided, where the first group has the higher rate. The counts need not be whole."""
    cells = np.concatenate([errors, sizes - errors])
    shifts = np.arange(-math.ceil(min(cells[0], cells[3]) - 1e-9), math.ceil(min(cells[1], cells[2]) - 1e-9) + 1)
    tables = cells + np.outer(shifts, [1, -1, -1, 1])
    chances = softmax(-gammaln(tables + 1).sum(axis=1))
    return float(min(1.0, 2 * chances[shifts > 0].sum() + chances[shifts == 0].sum()))


def _newcombe_interval(rates: Array, sizes: Array) -> Interval:
    """Of the first rate less the second, from Wilson's interval of each."""
    z = -ndtri(TAIL)
    centres = (rates + z**2 / (2 * sizes)) / (1 + z**2 / sizes)
    halves = z * np.sqrt(rates * (1 - rates) / sizes + z**2 / (4 * sizes**2)) / (1 + z**2 / sizes)
    down, up = rates - (centres - halves), centres + halves - rates
    gap = rates[0] - rates[1]
    return float(gap - np.hypot(down[0], up[1])), float(gap + np.hypot(up[0], down[1]))


def _visible_gap(rates: Array, sizes: Array, tail: float) -> float:
    """Around the two groups' common rate, on the arcsine scale, where a rate's spread is the same everywhere."""
    angle = float((ndtri(_POWER) - ndtri(tail)) * np.sqrt((1 / sizes).sum()) / 2)
    if angle >= np.pi / 2:
        return 1.0
    common = np.arcsin(np.sqrt(np.average(rates, weights=sizes)))
    lower = np.clip(common - angle / 2, 0, np.pi / 2 - angle)
    return float(np.sin(lower + angle) ** 2 - np.sin(lower) ** 2)


def _holm(p_values: list[float]) -> list[float]:
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for done, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
