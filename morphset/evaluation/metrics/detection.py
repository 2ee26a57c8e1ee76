"""Detectors' results on one list of trials. The classes here are what `evaluate --json` writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from morphset import __version__
from morphset.evaluation.metrics.comparison import Comparison, Place, rank
from morphset.evaluation.metrics.curves import Curve, Ranking
from morphset.evaluation.metrics.distributions import Distribution, distribution
from morphset.evaluation.metrics.intervals import Interval, Rate, Rounds
from morphset.evaluation.metrics.rates import CurveRates, Sample, apcer_by_species, decision_rates
from morphset.evaluation.metrics.subsets import Group, deviation_rounds, groups_of, why_no_deviation
from morphset.evaluation.scores import Scores
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES
from morphset.manifests.protocols.detection import tier
from morphset.manifests.protocols.specs import TIERS
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import MORPH, Trial
from morphset.support.arrays import Array

SUBSET_ATTRIBUTES = (
    *("method", "alpha", "retouch", "quality", "editor"),
    *("medium", "printer", "gate", "modality", "site"),
    *CORE_ATTRIBUTES,
)
"""These get an EER and a deviation without being asked for."""
_CURVE_STEPS = 2500


@dataclass(frozen=True)
class CurvePoints:
    """The thresholds are on the detector's own scale. None stands for one that no score reaches."""

    thresholds: list[float | None]
    apcer: list[float]
    bpcer: list[float]


@dataclass(frozen=True)
class Subset:
    attribute: str
    value: str
    morphs: int
    bona_fide: int
    eer: Rate | None
    """None for a group of one class, which is listed only if its attribute was asked for."""
    deviation: float | None
    """100 (subset's EER - overall EER) / overall EER."""
    deviation_interval: Interval | None
    no_deviation: str | None
    """Why there is none."""
    rates: dict[str, Rate]
    """All rates, for each alpha and for the attributes that were asked for."""
    failures: dict[str, int]


@dataclass(frozen=True)
class Result:
    detector: str
    rates: dict[str, Rate]
    threshold: float | None
    """At which APCER, BPCER and ACER are counted. None if the detector gave its own decisions."""
    apcer_by_method: dict[str, Rate]
    failures: dict[str, int]
    subsets: list[Subset]
    remarks: list[str]
    auc: float
    curve: CurvePoints
    distribution: Distribution


@dataclass(frozen=True)
class MeanDeviation:
    """A subset's deviation, averaged over the detectors that make errors."""

    attribute: str
    value: str
    deviation: float
    interval: Interval


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    split: str
    morphs: int
    bona_fide: int
    failure_rule: str
    detectors: list[Result]
    tiers: dict[str, list[str]]
    """Tasks by how many of the detectors decide them rightly. Empty for a single detector."""
    people: int | None
    """None where the set does not say who is shown."""
    attack_word: str
    by: list[str]
    ranking: list[Place]
    comparisons: list[Comparison]
    deviations: list[MeanDeviation]
    """From the easiest subset to the hardest."""
    dataset: str
    dataset_sha256: str
    version: str = __version__
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Score files and detectors that gave no result, each with the cause."""


def evaluate(
    benchmark: Benchmark, scores: Sequence[Scores], threshold: float | None = None, by: Sequence[str] = ()
) -> Evaluation:
    """Each group of the attributes in `by` gets all rates. The detectors need distinct names."""
    trials = benchmark.tasks
    sample = Sample(trials)
    groups = [group for name in dict.fromkeys((*SUBSET_ATTRIBUTES, *by)) for group in groups_of(trials, name)]
    judged = [_Judged(sample, one, threshold) for one in scores]
    results = [one.result(groups, by) for one in judged]
    ranking, comparisons = rank(
        {result.detector: result.rates["eer"].value for result in results},
        {one.scores.detector: one.overall.eer_rounds for one in judged},
    )
    an_attack = "a morph" if sample.attack_word == MORPH else "an attack"
    notes = list(benchmark.notes)
    if unnamed := sum(not trial.people for trial in trials):
        notes.append(
            f"The set does not say who is shown in {unnamed:,} of {len(trials):,} tasks. Their images count as "
            "independent, so the intervals are too narrow if one person is in several."
        )
    return Evaluation(
        protocol=benchmark.protocol,
        split=benchmark.split,
        morphs=int(sample.attack.sum()),
        bona_fide=int((~sample.attack).sum()),
        failure_rule=f"A task that a detector fails to process counts as called {an_attack} at every threshold.",
        detectors=results,
        tiers=_tiers(trials, [one.flagged == sample.attack for one in judged]),
        people=len({name for trial in trials for name in trial.people}) or None,
        attack_word=sample.attack_word,
        by=list(dict.fromkeys(by)),
        ranking=ranking,
        comparisons=comparisons,
        deviations=_mean_deviations(groups, judged),
        dataset=benchmark.title,
        dataset_sha256=benchmark.sha256,
        notes=notes,
    )


def ranked(scores: Scores) -> Array:
    """The scores, with each failure above every threshold."""
    return np.where(np.isnan(scores.values), np.inf, scores.values)


class _Judged:
    """One detector's scores and decisions, held against the truth."""

    def __init__(self, sample: Sample, scores: Scores, threshold: float | None) -> None:
        self.sample, self.scores = sample, scores
        self.values = ranked(scores)
        self.failed = np.isnan(scores.values)
        self.overall = CurveRates(sample, self.values, sample.everyone)
        self.remarks = [*scores.remarks, *self._doubts()]
        self.deviations: dict[tuple[str, str], tuple[float, Rounds]] = {}
        if threshold is None and scores.decisions is not None:
            self.threshold = None
            self.flagged = scores.decisions | self.failed
        else:
            self.threshold = self._default_threshold() if threshold is None else threshold
            self.flagged = self.values >= scores.sign * self.threshold

    def _default_threshold(self) -> float:
        given = self.scores.as_given[~self.failed]
        if ((given >= 0) & (given <= 1)).all():
            return 0.5
        self.remarks.append("Scores are not from 0 to 1, so decisions are taken at the EER's threshold.")
        return self.scores.sign * float(min(self.overall.curve.eer_threshold, self.values[~self.failed].max()))

    def _doubts(self) -> list[str]:
        answered = self.values[~self.failed]
        curve = Ranking(answered, self.sample.attack[~self.failed]).curve()
        if curve is None:
            return []
        doubts = []
        if curve.auc < 0.5 - 1e-9:
            doubt = f"It does worse than chance (AUC {curve.auc:.2f})."
            if self.scores.high_means is None:
                doubt += " Its sign may be reversed: if a high score means bona fide, add --high-is-bona-fide."
            doubts.append(doubt)
        if (distinct := len(np.unique(answered))) <= 2 < len(answered):
            count = "one value" if distinct == 1 else "two values"
            doubts.append(f"Its scores take only {count}, like decisions. The EER and the curves need graded scores.")
        return doubts

    def result(self, groups: list[Group], by: Sequence[str]) -> Result:
        sample, given = self.sample, self.scores.as_given
        subsets = [
            self._subset(group, all_rates=group.attribute in ("alpha", *by))
            for group in groups
            if group.attribute in by or self._has_both_classes(group)
        ]
        return Result(
            detector=self.scores.detector,
            rates=self.overall.all() | decision_rates(sample, self.flagged, sample.everyone),
            threshold=self.threshold,
            apcer_by_method=apcer_by_species(sample, self.flagged, sample.everyone),
            failures=self._failures(sample.everyone),
            subsets=subsets,
            remarks=self.remarks,
            auc=self.overall.curve.auc,
            curve=curve_points(self.overall.curve, self.scores.sign),
            distribution=distribution({"bona fide": given[~sample.attack], sample.attack_word: given[sample.attack]}),
        )

    def _has_both_classes(self, group: Group) -> bool:
        classes = self.sample.attack[group.members]
        return bool(classes.any() and not classes.all())

    def _failures(self, members: Array) -> dict[str, int]:
        failed = self.sample.attack[members & self.failed]
        return {"morph": int(failed.sum()), "bona_fide": int((~failed).sum())}

    def _subset(self, group: Group, all_rates: bool) -> Subset:
        sample, members = self.sample, group.members
        on_curve = None
        if self._has_both_classes(group):
            on_curve = self.overall if members.all() else CurveRates(sample, self.values, members)
        rates: dict[str, Rate] = {}
        if all_rates:
            rates = (on_curve.all() if on_curve else {}) | decision_rates(sample, self.flagged, members)
        overall_eer = self.overall.curve.eer
        no_deviation = why_no_deviation(sample, group) if overall_eer else "the overall EER is 0"
        deviation, interval = None, None
        if members.all() and not no_deviation:
            deviation, interval = 0.0, (0.0, 0.0)
        elif on_curve and not no_deviation:
            deviation = 100 * (on_curve.curve.eer - overall_eer) / overall_eer
            rounds = deviation_rounds(on_curve.eer_rounds, self.overall.eer_rounds)
            interval = rounds.interval(deviation)
            self.deviations[group.attribute, group.value] = deviation, rounds
        return Subset(
            attribute=group.attribute,
            value=group.value,
            morphs=int((members & sample.attack).sum()),
            bona_fide=int((members & ~sample.attack).sum()),
            eer=on_curve.eer() if on_curve else None,
            deviation=deviation,
            deviation_interval=interval,
            no_deviation=no_deviation,
            rates=rates,
            failures=self._failures(members),
        )


def curve_points(curve: Curve, sign: int = 1) -> CurvePoints:
    """Every point, unless there are over 5,000."""
    kept = curve.landmarks(_CURVE_STEPS)
    thresholds = [sign * value if np.isfinite(value) else None for value in curve.thresholds[kept].tolist()]
    return CurvePoints(thresholds, curve.apcer[kept].tolist(), curve.bpcer[kept].tolist())


def _mean_deviations(groups: list[Group], judged: list[_Judged]) -> list[MeanDeviation]:
    means = []
    for group in groups:
        key = group.attribute, group.value
        found = [one.deviations[key] for one in judged if key in one.deviations]
        if found:
            mean = float(np.mean([deviation for deviation, _ in found]))
            interval = Rounds.mean([rounds for _, rounds in found]).interval(mean)
            means.append(MeanDeviation(group.attribute, group.value, mean, interval))
    return sorted(means, key=lambda mean: mean.deviation)


def _tiers(trials: Sequence[Trial], right: list[Array]) -> dict[str, list[str]]:
    if len(right) < 2:
        return {}
    tiers: dict[str, list[str]] = {name: [] for name in TIERS}
    for trial, count in zip(trials, np.sum(right, axis=0).tolist(), strict=True):
        tiers[tier(count, len(right))].append(trial.task)
    return tiers
