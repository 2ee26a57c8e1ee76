"""The error rates of one detector on any part of a list of trials, each with its interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from morphset.evaluation.metrics.curves import Curve, curve_of, equal_error, lowest_where
from morphset.evaluation.metrics.intervals import ROUNDS, TAIL, Bootstrap, Rate, Rounds, trials_to_show, with_unseen
from morphset.sets.trial import ATTACK, MORPH, Trial
from morphset.support.arrays import Array

_STEPS = 48
"""Along each of the two rates, within the part of a curve that the rounds can reach."""
_REACH = 1.5


@dataclass(frozen=True)
class OperatingPoint:
    """One error rate, read where the other is held at a limit."""

    title: str
    fixed: Literal["apcer", "bpcer"]
    limit: float
    complement: bool = False

    def error(self, apcer: Array, bpcer: Array) -> Array:
        if self.fixed == "apcer":
            return lowest_where(bpcer, apcer, self.limit)
        return lowest_where(apcer, bpcer, self.limit)

    def excess(self, apcer: Array, bpcer: Array) -> Array:
        """Rises with the threshold, and is 0 where the fixed rate is at its limit."""
        return apcer - self.limit if self.fixed == "apcer" else self.limit - bpcer


OPERATING_POINTS = {
    "bpcer10": OperatingPoint("BPCER10", "apcer", 0.1),
    "bpcer20": OperatingPoint("BPCER20", "apcer", 0.05),
    "bpcer100": OperatingPoint("BPCER100", "apcer", 0.01),
    "apcer_at_bpcer_10": OperatingPoint("APCER at BPCER 10%", "bpcer", 0.1),
    "apcer_at_bpcer_1": OperatingPoint("APCER at BPCER 1%", "bpcer", 0.01),
    # As in CASIA-SURF, the positives are the live faces: FPR is APCER, and TPR is 1 - BPCER.
    "tpr_at_fpr_10": OperatingPoint("TPR at FPR 10%", "apcer", 0.1, complement=True),
    "tpr_at_fpr_1": OperatingPoint("TPR at FPR 1%", "apcer", 0.01, complement=True),
    "tpr_at_fpr_0.1": OperatingPoint("TPR at FPR 0.1%", "apcer", 0.001, complement=True),
    "tpr_at_fpr_0.01": OperatingPoint("TPR at FPR 0.01%", "apcer", 0.0001, complement=True),
}
TITLES = {
    "eer": "EER",
    **{name: point.title for name, point in OPERATING_POINTS.items()},
    "apcer_weighted": "APCER, weighted",
    "apcer_worst": "APCER, worst method",
    "bpcer": "BPCER",
    "acer": "ACER",
}
_ISO_20059 = {"macer": "apcer", "bscer": "bpcer"}


def rate_name(given: str) -> str:
    """A rate's name as results have it. ISO/IEC 20059 calls APCER MACER, and BPCER BSCER."""
    name = given.strip().lower()
    for newer, own in _ISO_20059.items():
        name = name.replace(newer, own)
    return name


class Sample:
    """The classes, species and people of a list of trials, as arrays that all detectors share."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.attack = np.array([trial.is_attack for trial in trials], bool)
        species = [trial.species or trial.label for trial in trials]
        numbers = {name: number for number, name in enumerate(sorted(set(species)))}
        self.species_names = list(numbers)
        self.species = np.array([numbers[name] for name in species])
        self.everyone = np.ones(len(trials), bool)
        self.attack_word = ATTACK if any(trial.label == ATTACK for trial in trials) else MORPH
        # Where a set does not say who is shown, the image is the most that can be counted.
        self.bootstrap = Bootstrap([trial.people or (f"image {trial.image}",) for trial in trials])


class _OneClass:
    """The trials of one class among some members, with their scores."""

    def __init__(self, bootstrap: Bootstrap, scores: Array, members: Array) -> None:
        self._bootstrap = bootstrap
        places = np.flatnonzero(members)
        self._places = places[np.argsort(scores[places])]
        self._scores = scores[self._places]
        self._size = bootstrap.typical_size(places)
        self.tasks = len(places)
        self.people = bootstrap.count_people(places)

    def share_below(self, thresholds: Array) -> Rounds:
        """[threshold, round], with the unseen person above every threshold, and with them below.

        The first threshold must be the curve's first, and the last its last.
        """
        starts = np.append(np.searchsorted(self._scores, thresholds[:-1]), self.tasks)
        bins = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        below = np.zeros((len(thresholds), ROUNDS))
        np.cumsum(self._bootstrap.totals(self._places, bins, len(starts) - 1), axis=0, out=below[1:])
        return with_unseen(below, below[-1], (starts[:, None], self.tasks - starts[:, None]), self._size)

    def weight(self) -> Array:
        return self._bootstrap.totals(self._places)[0]

    def people_to_show(self, limit: float) -> int:
        """How many people without an error it takes to show that this class's error is within the limit."""
        return math.ceil(self.people * trials_to_show(limit, self._size) / self.tasks)


class CurveRates:
    """The rates that need no threshold. `members` must hold both classes."""

    def __init__(self, sample: Sample, scores: Array, members: Array) -> None:
        curve = curve_of(scores[members], sample.attack[members])
        assert curve is not None
        self.curve: Curve = curve
        self._sample = sample
        self._members = members
        self._attacks = _OneClass(sample.bootstrap, scores, members & sample.attack)
        self._bona_fide = _OneClass(sample.bootstrap, scores, members & ~sample.attack)
        self._rounds: dict[tuple[str, float], Rounds] = {}
        apcer, bpcer = self._near(lambda apcer, bpcer: apcer - bpcer)
        self.eer_rounds = Rounds(equal_error(apcer.low, bpcer.low), equal_error(apcer.high, bpcer.high))

    def _errors_at(self, places: Array) -> tuple[Rounds, Rounds]:
        """APCER and BPCER as [threshold, round], at these points of the curve."""
        thresholds = self.curve.thresholds[places]
        return self._attacks.share_below(thresholds), self._bona_fide.share_below(thresholds).complement()

    @cached_property
    def class_weights(self) -> Array:
        """[class, round]."""
        return np.array([self._attacks.weight(), self._bona_fide.weight()])

    @cached_property
    def _whole_curve(self) -> tuple[Rounds, Rounds]:
        return self._errors_at(np.arange(len(self.curve.thresholds)))

    def _near(self, rising: Callable[[Array, Array], Array]) -> tuple[Rounds, Rounds]:
        """The errors on the part of the curve where `rising(APCER, BPCER)` can cross 0 in any round.

        A long curve is too costly to weigh whole in every round. So it is first weighed where the sample's own curve
        crosses, which tells how far from there a round can stray.
        """
        curve = self.curve
        last = len(curve.thresholds) - 1
        if last <= 2 * _STEPS:
            return self._whole_curve
        own = rising(curve.apcer, curve.bpcer)
        crossing = int(np.searchsorted(own, 0))
        places = np.unique(np.clip([0, crossing - 1, crossing, last], 0, last))
        apcer, bpcer = self._errors_at(places)
        extremes = np.array([rising(apcer.low, bpcer.high), rising(apcer.high, bpcer.low)])
        reach = _REACH * np.abs(extremes - own[places, None]).max()
        start = max(int(np.searchsorted(own, -reach)) - 1, 0)
        end = min(int(np.searchsorted(own, reach, side="right")), last)
        apcers = np.linspace(curve.apcer[start], curve.apcer[end], _STEPS)
        bpcers = np.linspace(curve.bpcer[start], curve.bpcer[end], _STEPS)
        along_apcer = np.searchsorted(curve.apcer, apcers, side="right") - 1
        along_bpcer = np.searchsorted(-curve.bpcer, -bpcers)
        return self._errors_at(np.unique(np.concatenate([places, along_apcer, along_bpcer]).clip(0, last)))

    def eer(self) -> Rate:
        return _of_both_classes(self._sample, self._members, self.curve.eer, self.eer_rounds)

    def rounds_at(self, point: OperatingPoint) -> Rounds:
        """Of the error, also where the point is reported as its complement."""
        key = point.fixed, point.limit
        if key not in self._rounds:
            apcer, bpcer = self._near(point.excess)
            low, high = point.error(apcer.low, bpcer.low), point.error(apcer.high, bpcer.high)
            self._rounds[key] = Rounds(low.clip(0, 1), high.clip(0, 1))
        return self._rounds[key]

    def at(self, point: OperatingPoint) -> Rate:
        if point.fixed == "apcer":
            fixed, counted, fixed_class = self._attacks, self._bona_fide, self._sample.attack_word
        else:
            fixed, counted, fixed_class = self._bona_fide, self._attacks, "bona fide"
        value = float(point.error(self.curve.apcer, self.curve.bpcer))
        low, high = self.rounds_at(point).interval(value)
        people_to_bound = None
        if high == 1 and (low == 0 or fixed.people_to_show(point.limit) > fixed.people):
            people_to_bound = fixed.people_to_show(point.limit)
            if people_to_bound <= fixed.people:  # there would be enough, but for the errors among them
                people_to_bound = 2 * fixed.people
        if point.complement:
            value, low, high = 1 - value, 1 - high, 1 - low
        least = round(1 / point.limit)
        needs = f"{least:,} {fixed_class} tasks" if fixed.tasks < least else None
        return Rate(value, (low, high), counted.tasks, needs, counted.people, people_to_bound)

    def all(self) -> dict[str, Rate]:
        return {"eer": self.eer()} | {name: self.at(point) for name, point in OPERATING_POINTS.items()}


def apcer_by_species(sample: Sample, flagged: Array, members: Array) -> dict[str, Rate]:
    """The worst species takes the highest lower bound, so with over two species those bounds share their risk."""
    attacks = np.flatnonzero(members & sample.attack)
    species = sample.species[attacks]
    present = np.flatnonzero(np.bincount(species))
    lower_tail = TAIL * 2 / max(2, len(present))
    missed = ~flagged
    return {
        sample.species_names[number]: sample.bootstrap.rate(missed, attacks[species == number], lower_tail)
        for number in present
    }


def decision_rates(sample: Sample, flagged: Array, members: Array) -> dict[str, Rate]:
    """The rates at one threshold, as far as the classes among `members` allow. `flagged` means called an attack."""
    bootstrap = sample.bootstrap
    wrong = flagged != sample.attack
    attacks = members & sample.attack
    bona_fide = members & ~sample.attack
    rates = {}
    if attacks.any():
        rates["apcer_weighted"], of_attacks = bootstrap.rate_and_rounds(wrong, attacks)
        rates["apcer_worst"] = worst_of(list(apcer_by_species(sample, flagged, members).values()))
    if bona_fide.any():
        rates["bpcer"], of_bona_fide = bootstrap.rate_and_rounds(wrong, bona_fide)
    if attacks.any() and bona_fide.any():
        acer = (rates["apcer_weighted"].value + rates["bpcer"].value) / 2
        rates["acer"] = _of_both_classes(sample, members, acer, Rounds.mean([of_attacks, of_bona_fide]))
    return rates


def worst_of(rates: list[Rate]) -> Rate:
    """Any species may truly be the worst, so each bound is the highest among them."""
    intervals = [rate.interval for rate in rates if rate.interval]
    low = max(interval[0] for interval in intervals)
    high = max(interval[1] for interval in intervals)
    return replace(max(rates, key=lambda rate: rate.value), interval=(low, high))


def _of_both_classes(sample: Sample, members: Array, value: float, rounds: Rounds) -> Rate:
    smaller_class = min(int((members & sample.attack).sum()), int((members & ~sample.attack).sum()))
    return Rate(value, rounds.interval(value), smaller_class, people=sample.bootstrap.count_people(members))
