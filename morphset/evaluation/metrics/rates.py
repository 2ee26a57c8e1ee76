"""The error rates of one detector on any part of a list of trials, each with its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from morphset.evaluation.metrics.curves import Curve, Ranking, equal_error, lowest_where
from morphset.evaluation.metrics.intervals import ROUNDS, TAIL, Bootstrap, Rate, Rounds
from morphset.sets.trial import ATTACK, MORPH, Trial
from morphset.support.arrays import Array

_MOST_STEPS = 600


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


class Sample:
    """The classes, species and people of a list of trials, as arrays that all detectors share."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.attack = np.array([trial.is_attack for trial in trials], bool)
        self.species = np.array([trial.species or trial.label for trial in trials], object)
        self.everyone = np.ones(len(trials), bool)
        self.attack_word = ATTACK if any(trial.label == ATTACK for trial in trials) else MORPH
        # Where a set does not say who is shown, the image is the most that can be counted.
        self.bootstrap = Bootstrap([trial.people or (f"image {trial.image}",) for trial in trials])


class CurveRates:
    """The rates that need no threshold. `members` must hold both classes."""

    def __init__(self, sample: Sample, scores: Array, members: Array) -> None:
        curve = Ranking(scores[members], sample.attack[members]).curve()
        assert curve is not None
        self.curve: Curve = curve
        self._sample = sample
        self._attacks = members & sample.attack
        self._bona_fide = members & ~sample.attack
        kept = curve.landmarks(min(_MOST_STEPS, math.ceil(6 * math.sqrt(members.sum()))))
        bins = np.searchsorted(curve.thresholds[kept[:-1]], scores, side="right") - 1
        apcer_low, apcer_high = self._share_below(self._attacks, bins, len(kept))
        passed_low, passed_high = self._share_below(self._bona_fide, bins, len(kept))
        # A threshold between two kept ones can at best have the APCER of the first and the BPCER of the second.
        skips = np.flatnonzero(np.diff(kept) > 1)
        passed_high[skips] = passed_high[skips + 1]
        self._best = apcer_low, 1 - passed_high
        self._worst = apcer_high, 1 - passed_low
        self.eer_rounds = Rounds(equal_error(*self._best), equal_error(*self._worst))

    def _share_below(self, members: Array, bins: Array, thresholds: int) -> tuple[Array, Array]:
        """[threshold, round], with the unseen person above every threshold, and with them below."""
        bootstrap = self._sample.bootstrap
        below = np.zeros((thresholds, ROUNDS))
        np.cumsum(bootstrap.totals(members, bins, thresholds - 1), axis=0, out=below[1:])
        unseen = bootstrap.unseen(members)
        total = below[-1] + unseen
        below /= total
        return below, below + unseen / total

    def eer(self) -> Rate:
        return _of_both_classes(self._sample, self._attacks | self._bona_fide, self.curve.eer, self.eer_rounds)

    def rounds_at(self, point: OperatingPoint) -> Rounds:
        """Of the error, also where the point is reported as its complement."""
        return Rounds(point.error(*self._best), point.error(*self._worst))

    def at(self, point: OperatingPoint) -> Rate:
        value = float(point.error(self.curve.apcer, self.curve.bpcer))
        rounds = self.rounds_at(point)
        if point.complement:
            value, rounds = 1 - value, rounds.complement()
        if point.fixed == "apcer":
            counted = self._bona_fide
            fixed = self._attacks
            fixed_class = self._sample.attack_word
        else:
            counted = self._attacks
            fixed = self._bona_fide
            fixed_class = "bona fide"
        least = round(1 / point.limit)
        return Rate(
            value=value,
            interval=rounds.interval(value),
            sample=int(counted.sum()),
            needs=f"{least:,} {fixed_class} tasks" if fixed.sum() < least else None,
            people=self._sample.bootstrap.count_people(counted),
        )

    def all(self) -> dict[str, Rate]:
        return {"eer": self.eer()} | {name: self.at(point) for name, point in OPERATING_POINTS.items()}


def apcer_by_species(sample: Sample, flagged: Array, members: Array) -> dict[str, Rate]:
    """The worst species takes the highest lower bound, so with over two species those bounds share their risk."""
    attacks = members & sample.attack
    names = sorted(set(sample.species[attacks]))
    lower_tail = TAIL * 2 / max(2, len(names))
    return {name: sample.bootstrap.rate(~flagged, attacks & (sample.species == name), lower_tail) for name in names}


def decision_rates(sample: Sample, flagged: Array, members: Array) -> dict[str, Rate]:
    """The rates at one threshold, as far as the classes among `members` allow. `flagged` means called an attack."""
    bootstrap = sample.bootstrap
    wrong = flagged != sample.attack
    attacks = members & sample.attack
    bona_fide = members & ~sample.attack
    rates = {}
    if attacks.any():
        rates["apcer_weighted"] = bootstrap.rate(wrong, attacks)
        rates["apcer_worst"] = _worst(list(apcer_by_species(sample, flagged, members).values()))
    if bona_fide.any():
        rates["bpcer"] = bootstrap.rate(wrong, bona_fide)
    if attacks.any() and bona_fide.any():
        acer = (rates["apcer_weighted"].value + rates["bpcer"].value) / 2
        rounds = Rounds.mean([bootstrap.share(wrong, attacks), bootstrap.share(wrong, bona_fide)])
        rates["acer"] = _of_both_classes(sample, members, acer, rounds)
    return rates


def _worst(rates: list[Rate]) -> Rate:
    """Any species may truly be the worst, so each bound is the highest among them."""
    intervals = [rate.interval for rate in rates if rate.interval]
    low = max(interval[0] for interval in intervals)
    high = max(interval[1] for interval in intervals)
    return replace(max(rates, key=lambda rate: rate.value), interval=(low, high))


def _of_both_classes(sample: Sample, members: Array, value: float, rounds: Rounds) -> Rate:
    smaller_class = min(int((members & sample.attack).sum()), int((members & ~sample.attack).sum()))
    return Rate(value, rounds.interval(value), smaller_class, people=sample.bootstrap.count_people(members))
