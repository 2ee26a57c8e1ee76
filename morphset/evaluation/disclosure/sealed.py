"""The view of a detector's scores on a sealed release.

An entrant chooses their scores, and could give one image a score of its own to read its label off the results, or
hide pixels in a score's digits. So no figure describes fewer than FEWEST_IMAGES suspect images, and no score is told.
Images are counted, not tasks, because in D-MAD several tasks share an image and its label.

The entrants of a public release also know its tasks and their own scores. Two figures at neighbouring thresholds would
tell them the label in between, so there all figures use only thresholds that are several images apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from morphset.evaluation.disclosure.bins import FEWEST_IMAGES, Bins, Images, rounded
from morphset.evaluation.disclosure.full import FullView
from morphset.evaluation.metrics.curves import Curve, CurvePoints, curve_of
from morphset.evaluation.metrics.detection import Failures, Result, Subset
from morphset.evaluation.metrics.differences import Difference
from morphset.evaluation.metrics.distributions import Distribution
from morphset.evaluation.metrics.intervals import Interval, Rate, percent
from morphset.evaluation.metrics.rates import OPERATING_POINTS, Sample, worst_of
from morphset.evaluation.metrics.subsets import Group
from morphset.evaluation.scores import Scores
from morphset.support.arrays import Array


class SealedView(FullView):
    def __init__(self, sample: Sample, scores: Scores, images: Images, public: bool) -> None:
        super().__init__(sample, scores)
        self._images = images
        self._public = public
        self._exact = self.values
        self.values = images.with_ends_tied(self._exact, sample.everyone)
        attack = sample.attack
        lowest_attack = self._exact[attack].min()
        if min(images.count_by_class(sample.everyone)) < FEWEST_IMAGES and self._exact[~attack].max() < lowest_attack:
            # A class this small would be tied with the other. But whoever parts the two knows every label already.
            self.values = np.where(attack, lowest_attack, self._exact.min())
        elif public:
            # Many failures may be counted by class, so they stay a step of their own.
            spaced = ~self.failed if images.count(self.failed) >= FEWEST_IMAGES else sample.everyone
            # A release with as many attacks as bona fide tasks has its EER where that many tasks pass.
            self.values = images.in_steps(self.values, spaced, passing=int((~attack).sum()))

    def values_for(self, members: Array, flagged: Array) -> Array:
        values = self._images.with_ends_tied(self.values, members)
        if self._public:
            return self._images.in_steps(values, members, passing=int((members & ~flagged).sum()))
        return values

    def decisions(self, flagged: Array) -> Array:
        """Those of the allowed threshold that flags the nearest number of tasks."""
        levels, counts = np.unique(self.values, return_counts=True)
        passing = np.append(0, counts.cumsum())
        nearest = int(np.argmin(np.abs(passing - (~flagged).sum())))
        return self.values >= levels[nearest] if nearest < len(levels) else ~self.sample.everyone

    def shown(self, groups: Sequence[Group]) -> list[Group]:
        return [group for group in groups if group.members.all() or self._is_large_enough(group.members)]

    def _is_large_enough(self, members: Array) -> bool:
        """What a subset leaves out must be large too, or the overall result would give that away."""
        if self._images.count(~members) < FEWEST_IMAGES:
            return False
        for one_class in (self.sample.attack, ~self.sample.attack):
            people = self.sample.bootstrap.count_people(members & one_class)
            if min(people, self._images.count(members & one_class)) < FEWEST_IMAGES:
                return False
        return True

    def with_decisions(self, groups: Sequence[Group], flagged: Array) -> list[Group]:
        """The threshold must not set a few images apart in any of them, nor in what they leave over."""

        def parts_well(members: Array) -> bool:
            return not any(0 < self._images.count(members & side) < FEWEST_IMAGES for side in (flagged, ~flagged))

        kept = sorted((one for one in groups if parts_well(one.members)), key=lambda one: -int(one.members.sum()))
        while kept and not parts_well(~np.any([one.members for one in kept], axis=0)):
            kept.pop()
        values = {one.value for one in kept}
        return [one for one in groups if one.value in values]

    @cached_property
    def _failures_may_be_counted(self) -> bool:
        failed = self.failed
        return not failed.any() or (self._images.may_be_counted(failed) and self._images.may_be_counted(~failed))

    def failures(self, members: Array) -> Failures:
        if not self.failed.any() or (members.all() and self._failures_may_be_counted):
            return super().failures(members)
        return {"morph": None, "bona_fide": None}

    def curve_of_answers(self) -> Curve | None:
        if self._failures_may_be_counted:
            return super().curve_of_answers()
        return curve_of(self.values, self.sample.attack)

    def causes(self) -> dict[str, int]:
        """On a hosted release the detector's words could carry what it saw."""
        return self.scores.causes if self._public else {}

    @cached_property
    def _bins(self) -> Bins:
        binned = ~self.failed if self._failures_may_be_counted else self.sample.everyone
        return Bins(self._exact, self.values, binned, self._images, self._public)

    def figures(self, curve: Curve) -> tuple[CurvePoints, Distribution]:
        sign = self.scores.sign
        return self._bins.curve().points(sign), self._bins.distribution(self.sample.attack_word, sign)

    def group_curve(self, curve: Curve) -> CurvePoints | None:
        return None

    def own_threshold(self, value: float) -> float:
        return value if self._public else rounded(value, 2)

    def finished(self, result: Result) -> Result:
        """Without the figures that rest on a few images, and without the digits that would tell which people erred."""
        species = {
            name: rate
            for name, rate in result.apcer_by_method.items()
            if self._images.count(self._attacks_of(name)) >= FEWEST_IMAGES
        }
        rates = result.rates | {"apcer_worst": worst_of(list(species.values()) or [result.rates["apcer_weighted"]])}
        if self._public:
            rates |= self._unresolved_points(rates)
        return replace(
            result,
            rates=_as_printed(rates),
            apcer_by_method=_as_printed(species),
            subsets=[_coarse_subset(subset) for subset in result.subsets],
            differences=[_coarse_difference(difference) for difference in result.differences],
            auc=round(result.auc, 3),
        )

    def _attacks_of(self, species: str) -> Array:
        return self.sample.attack & (self.sample.species == self.sample.species_names.index(species))

    def _unresolved_points(self, rates: dict[str, Rate]) -> dict[str, Rate]:
        """A rate at no error at all would tell where one class ends, so it is read off the bins, which are known."""
        curve = self._bins.curve()
        coarse = {}
        for name, point in OPERATING_POINTS.items():
            if rates[name].needs:
                error = float(point.error(curve.apcer, curve.bpcer))
                coarse[name] = replace(rates[name], value=1 - error if point.complement else error, interval=(0.0, 1.0))
        return coarse


def _as_printed(rates: dict[str, Rate]) -> dict[str, Rate]:
    return {name: _coarse_rate(rate) for name, rate in rates.items()}


def _coarse_rate(rate: Rate) -> Rate:
    if rate.interval is None:
        return rate
    low, high = (round(float(percent(bound)) / 100, 6) for bound in rate.interval)
    return replace(rate, interval=(min(low, rate.value), max(high, rate.value)))


def whole_numbers(interval: Interval) -> Interval:
    return float(round(interval[0])), float(round(interval[1]))


def _coarse_subset(subset: Subset) -> Subset:
    """Further operating points, or the worst of a few attacks, would part a subset too finely."""
    rates = {name: rate for name, rate in subset.rates.items() if name not in (*OPERATING_POINTS, "apcer_worst")}
    return replace(
        subset,
        eer=subset.eer and _coarse_rate(subset.eer),
        deviation_interval=subset.deviation_interval and whole_numbers(subset.deviation_interval),
        rates=_as_printed(rates),
    )


def _coarse_difference(difference: Difference) -> Difference:
    low, high = difference.gap_interval
    return replace(
        difference,
        p=round(difference.p, 3),
        gap_interval=(round(low, 3) + 0.0, round(high, 3) + 0.0),
        visible_gap=round(difference.visible_gap, 3),
    )
