"""From scores to the totals that may leave the engine.

An entrant chooses their scores, and could give one image a score of its own to read its label off the results, or
hide pixels in a score's digits. So no figure describes fewer than FEWEST_IMAGES suspect images, and no score is sent.
Images are counted, not tasks, because in D-MAD several tasks share an image and its label.
"""

import bisect
import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from morphset.evaluation.metrics.intervals import Rate, Rounds
from morphset.evaluation.metrics.rates import OPERATING_POINTS, CurveRates, Sample
from morphset.evaluation.metrics.subsets import groups_of
from morphset.hosting.messages import (
    FEWEST_IMAGES,
    METRICS,
    BootstrapRounds,
    Estimate,
    Failures,
    Histogram,
    Metric,
    Subset,
    Totals,
)
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array

_ATTRIBUTES = ("alpha", "method", "gender", "age", "ethnicity")
_BINS_FOR_EACH_CLASS = 30
_MOST_DIGITS = 5
_LARGEST_SCORE = 1e9


class Summary:
    """`scores` has one value for each task, and NaN for a failure.

    The entrants of a `public` release know its tasks and their own scores. Two figures at neighbouring thresholds
    would tell them the label in between, so there all figures use only thresholds that are several images apart.
    """

    def __init__(self, benchmark: Benchmark, scores: Array, public: bool = False) -> None:
        self._tasks = benchmark.tasks
        self._sample = Sample(benchmark.tasks)
        self._morph = self._sample.attack
        self._image = np.unique([task.image for task in benchmark.tasks], return_inverse=True)[1]
        self._failed = np.isnan(scores)
        self._scores = np.where(self._failed, np.inf, scores)
        self._thresholds = self._spaced_thresholds() if public else np.unique(self._scores)
        self._overall = self._rates_of(self._sample.everyone)

    def totals(self, seconds: float | None = None, over_limit: int = 0) -> Totals:
        rates = {metric: _estimate(self._rate(metric)) for metric in METRICS}
        failures = self._failures(over_limit)
        in_histogram = self._sample.everyone if failures.morph is None else ~self._failed
        return Totals(
            rates=rates,
            failures=failures,
            seconds=None if seconds is None else float(f"{seconds:.2g}"),
            histogram=self._histogram(in_histogram),
            subsets=self._subsets(),
        )

    def rounds(self) -> dict[Metric, BootstrapRounds]:
        return {metric: _stored(self._rounds(metric)) for metric in METRICS}

    def _rate(self, metric: Metric) -> Rate:
        return self._overall.eer() if metric == "eer" else self._overall.at(OPERATING_POINTS[metric])

    def _rounds(self, metric: Metric) -> Rounds:
        return self._overall.eer_rounds if metric == "eer" else self._overall.rounds_at(OPERATING_POINTS[metric])

    def _rates_of(self, members: Array) -> CurveRates:
        steps = np.searchsorted(self._thresholds, self._with_ends_tied(members), side="right")
        return CurveRates(self._sample, steps, members)

    def _spaced_thresholds(self) -> Array:
        """Chosen without the labels, outwards from the one at which a balanced release has its EER."""
        many_failed = self._count_images(self._failed) >= FEWEST_IMAGES
        order = np.argsort(self._scores)
        if many_failed:  # they may be counted by class, so they stay a group of their own
            order = order[~self._failed[order]]
        scores = self._scores[order]
        images = self._image[order]
        bona_fide_tasks = int((~self._morph).sum())
        candidates = np.flatnonzero(scores[1:] > scores[:-1]) + 1
        bounds = [0, len(scores)]
        for candidate in sorted(candidates, key=lambda position: abs(position - bona_fide_tasks)):
            place = bisect.bisect(bounds, candidate)
            below = images[bounds[place - 1] : candidate]
            above = images[candidate : bounds[place]]
            if min(len(np.unique(below)), len(np.unique(above))) >= FEWEST_IMAGES:
                bounds.insert(place, int(candidate))
        thresholds = [-np.inf, *scores[bounds[1:-1]]]
        return np.array([*thresholds, np.inf] if many_failed else thresholds)

    def _with_ends_tied(self, members: Array) -> Array:
        """The lowest few images get one score, and so do the highest, so that no threshold sets fewer apart."""
        scores = self._scores[members]
        images = self._image[members]
        lowest = _score_that_covers_enough(scores, images)
        highest = -_score_that_covers_enough(-scores, images)
        return np.clip(self._scores, lowest, highest)

    def _count_images(self, tasks: Array) -> int:
        return len(np.unique(self._image[tasks]))

    def _may_be_counted(self, tasks: Array) -> bool:
        """Whether the number of morphs and of bona fide tasks among them may be told."""
        morphs = self._count_images(tasks & self._morph)
        bona_fide = self._count_images(tasks & ~self._morph)
        return morphs + bona_fide >= FEWEST_IMAGES and 1 not in (morphs, bona_fide)

    def _failures(self, over_limit: int) -> Failures:
        failed = self._failed
        morph = bona_fide = None
        if not failed.any() or failed.all() or (self._may_be_counted(failed) and self._may_be_counted(~failed)):
            morph = int((failed & self._morph).sum())
            bona_fide = int((failed & ~self._morph).sum())
        return Failures(total=int(failed.sum()), over_limit=over_limit, morph=morph, bona_fide=bona_fide)

    def _histogram(self, members: Array) -> Histogram:
        if self._failed.all():
            return Histogram(edges=[0, 1], morph=[0], bona_fide=[0])
        answered = self._scores[~self._failed].clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        scores = self._scores.clip(answered.min(), answered.max())
        cuts = self._cuts(scores, members)
        bins = np.searchsorted(cuts, scores, side="right")
        first, last = _outer_edges(self._with_ends_tied(members)[members].clip(answered.min(), answered.max()), cuts)
        return Histogram(
            edges=[first, *cuts, last],
            morph=np.bincount(bins[members & self._morph], minlength=len(cuts) + 1).tolist(),
            bona_fide=np.bincount(bins[members & ~self._morph], minlength=len(cuts) + 1).tolist(),
        )

    def _cuts(self, scores: Array, members: Array) -> list[float]:
        """From low to high, a bin is closed once it holds its share of either class and may be counted."""
        morph_scores = np.sort(scores[members & self._morph])
        bona_fide_scores = np.sort(scores[members & ~self._morph])
        levels = np.unique(scores[members])
        morph_shares = np.searchsorted(morph_scores, levels, side="right") / self._morph.sum()
        bona_fide_shares = np.searchsorted(bona_fide_scores, levels, side="right") / (~self._morph).sum()
        cuts: list[float] = []
        start = -math.inf
        morphs_before = 0.0
        bona_fide_before = 0.0
        for index in range(len(levels) - 1):
            share = max(morph_shares[index] - morphs_before, bona_fide_shares[index] - bona_fide_before)
            if share < 1 / _BINS_FOR_EACH_CLASS or levels[index + 1] not in self._thresholds:
                continue
            cut = _round_number_between(levels[index], levels[index + 1])
            if cut is None or not self._may_be_counted(members & (scores >= start) & (scores < cut)):
                continue
            if self._may_be_counted(members & (scores >= cut)):
                cuts.append(cut)
                start = cut
                morphs_before = morph_shares[index]
                bona_fide_before = bona_fide_shares[index]
        return cuts

    def _subsets(self) -> list[Subset]:
        groups = [group for attribute in _ATTRIBUTES for group in groups_of(self._tasks, attribute)]
        return [
            Subset(
                attribute=group.attribute,
                value=group.value,
                morphs=int((group.members & self._morph).sum()),
                bona_fide=int((group.members & ~self._morph).sum()),
                eer=_estimate(self._rates_of(group.members).eer()),
            )
            for group in groups
            if self._is_large_enough(group.members)
        ]

    def _is_large_enough(self, members: Array) -> bool:
        """What a subset leaves out must be large too, or the overall result would give that away."""
        if self._count_images(~members) < FEWEST_IMAGES:
            return False
        for one_class in (self._morph, ~self._morph):
            people = self._sample.bootstrap.count_people(members & one_class)
            if min(people, self._count_images(members & one_class)) < FEWEST_IMAGES:
                return False
        return True


def _score_that_covers_enough(scores: Array, images: Array) -> float:
    """The lowest score at or below which FEWEST_IMAGES different images lie."""
    seen = set()
    for index in np.argsort(scores):
        seen.add(images[index])
        if len(seen) == FEWEST_IMAGES:
            return float(scores[index])
    return float(scores.max())


def _rounded(value: float, digits: int, rounding: str) -> float:
    return float(Context(prec=digits, rounding=rounding).plus(Decimal(repr(float(value)))))


def _round_number_between(low: float, high: float) -> float | None:
    """Above `low`, at most `high`, and with as few digits as can be."""
    middle = (low + high) / 2
    for digits in range(1, _MOST_DIGITS + 1):
        for rounding in (ROUND_FLOOR, ROUND_CEILING):
            if low < (number := _rounded(middle, digits, rounding)) <= high:
                return number
    return None


def _outer_edges(scores: Array, cuts: list[float]) -> tuple[float, float]:
    lowest = min([scores.min(), *cuts])
    highest = max([scores.max(), *cuts])
    first = _rounded(lowest, 1, ROUND_FLOOR)
    last = _rounded(highest, 1, ROUND_CEILING)
    margin = _rounded((last - first) / 10, 1, ROUND_CEILING) or 0.1
    if first in (last, *cuts):
        first -= margin
    if last in cuts:
        last += margin
    return first, last


def _estimate(rate: Rate) -> Estimate:
    low, high = rate.interval or (0, 1)
    return Estimate(
        value=round(rate.value, 4),
        low=math.floor(low * 1000) / 1000,
        high=math.ceil(high * 1000) / 1000,
        needs=rate.needs,
    )


def _stored(rounds: Rounds) -> BootstrapRounds:
    return BootstrapRounds(low=rounds.low.clip(0, 1).round(4).tolist(), high=rounds.high.clip(0, 1).round(4).tolist())
