"""A detector's error rates on one protocol."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.benchmark import Benchmark
from morphset.evaluation.metrics.curves import Curve, Ranking
from morphset.evaluation.metrics.resampling import draws, interval, share_interval
from morphset.evaluation.scores import Scores
from morphset.manifests.protocols.detection import TIERS, tier
from morphset.manifests.subjects import CORE_ATTRIBUTES
from morphset.support.arrays import Array

FAILURE_RULE = "A task that a detector fails to process counts as called a morph at every threshold."
_ROUNDS = 500
_OF_MORPHS = ("method", "alpha", "retouch", "quality")


@dataclass(frozen=True)
class Rate:
    value: float
    interval: tuple[float, float] | None
    sample: int
    """The tasks that it is a share of."""
    needs: str | None = None
    """What the sample lacks to show this rate at all."""

    def __str__(self) -> str:
        if self.needs:
            return f"n/a (needs {self.needs})"
        if not self.value:
            return f"< {100 / self.sample:.3g}%"
        spread = f" [{100 * self.interval[0]:.1f}, {100 * self.interval[1]:.1f}]" if self.interval else ""
        return f"{100 * self.value:.{1 if self.value >= 0.001 else 4}f}%{spread}"


@dataclass(frozen=True)
class Subset:
    attribute: str
    value: str
    morphs: int
    eer: Rate
    deviation: float | None
    """100 (subset's EER - overall EER) / overall EER. None where the overall EER is 0."""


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


def _tpr_at(fpr: float) -> Callable[[Curve], float]:
    return lambda curve: 1 - curve.apcer_at(fpr)


_ON_CURVE: dict[str, tuple[Callable[[Curve], float], str, float]] = {
    # How it is read off the curve, the class that it is a share of, and the other class's fixed rate.
    "eer": (lambda curve: curve.eer, "both", 1),
    "bpcer10": (lambda curve: curve.bpcer_at(0.1), "bona fide", 0.1),
    "bpcer20": (lambda curve: curve.bpcer_at(0.05), "bona fide", 0.05),
    "bpcer100": (lambda curve: curve.bpcer_at(0.01), "bona fide", 0.01),
    "apcer_at_bpcer_10": (lambda curve: curve.apcer_at(0.1), "morph", 0.1),
    "apcer_at_bpcer_1": (lambda curve: curve.apcer_at(0.01), "morph", 0.01),
    **{f"tpr_at_fpr_{100 * fpr:g}": (_tpr_at(fpr), "morph", fpr) for fpr in (0.1, 0.01, 0.001, 0.0001)},
}
TITLES = {
    "eer": "EER",
    **{f"bpcer{n}": f"BPCER{n}" for n in (10, 20, 100)},
    **{f"apcer_at_bpcer_{n}": f"APCER at BPCER {n}%" for n in (10, 1)},
    **{f"tpr_at_fpr_{n}": f"TPR at FPR {n}%" for n in (10, 1, 0.1, 0.01)},
    "apcer_weighted": "APCER, weighted",
    "apcer_worst": "APCER, worst method",
    "bpcer": "BPCER",
    "acer": "ACER",
}


def ranked(scores: Scores) -> Array:
    return np.where(np.isnan(scores.values), np.inf, scores.values)


def evaluate(benchmark: Benchmark, scores: Sequence[Scores], threshold: float | None = None) -> Evaluation:
    """Without `threshold`: a log's own decisions, or 0.5 for scores from 0 to 1, or else the EER's threshold."""
    judged = [_judge(benchmark, one, threshold) for one in scores]
    right = np.sum([flagged == benchmark.morph for _, flagged in judged], axis=0)
    levels = [tier(count, len(scores)) for count in right.tolist()]
    tiers = {
        name: [t.task for t, level in zip(benchmark.tasks, levels, strict=True) if level == name] for name in TIERS
    }
    counts = int(benchmark.morph.sum()), int((~benchmark.morph).sum())
    results = [result for result, _ in judged]
    return Evaluation(
        benchmark.protocol, benchmark.split, *counts, FAILURE_RULE, results, tiers if len(scores) > 1 else {}
    )


def _judge(benchmark: Benchmark, scores: Scores, threshold: float | None) -> tuple[Result, Array]:
    values, morph, failed = ranked(scores), benchmark.morph, np.isnan(scores.values)
    people, ranking = [task.people for task in benchmark.tasks], Ranking(values, morph)
    curve, remarks = ranking.curve(), list(scores.remarks)
    assert curve
    if threshold is None and scores.decisions is None:
        unit = bool(((values >= 0) & (values <= 1) | failed).all())
        threshold = 0.5 if unit else float(min(curve.eer_threshold, values[~failed].max()))
        remarks += [] if unit else ["Scores are not from 0 to 1, so decisions are taken at the EER's threshold."]
    flagged = scores.decisions if threshold is None else values >= threshold
    assert flagged is not None
    if curve.auc < 0.35:
        remarks.append("Morphs score lower than bona fide images here. A high score must mean morph.")
    sizes = {"morph": int(morph.sum()), "bona fide": int((~morph).sum())}
    sizes["both"] = min(sizes.values())
    spread: dict[str, list[float]] = {name: [] for name in (*_ON_CURVE, "acer")}
    wrong = flagged != morph
    for weights in draws(people, _ROUNDS):
        if again := ranking.curve(weights):
            for name, (read, _, _) in _ON_CURVE.items():
                spread[name].append(read(again))
            spread["acer"].append(sum(np.average(wrong[c], weights=weights[c]) for c in (morph, ~morph)) / 2)
    rates = {}
    for name, (read, own, fixed) in _ON_CURVE.items():
        other, least = "morph" if own == "bona fide" else "bona fide", math.ceil(round(1 / fixed, 6))
        needs = f"{least:,} {other} tasks" if sizes[other] < least else None
        rates[name] = Rate(read(curve), interval(spread[name]), sizes[own], needs)

    def error_rate(members: Array) -> Rate:
        around = share_interval(wrong[members], [people[i] for i in np.flatnonzero(members)])
        return Rate(float(wrong[members].mean()), around, int(members.sum()))

    methods = np.array([task.species for task in benchmark.tasks])
    by_method = {name: error_rate(methods == name) for name in sorted(set(methods[morph]))}
    rates["apcer_weighted"], rates["bpcer"] = error_rate(morph), error_rate(~morph)
    rates["apcer_worst"] = max(by_method.values(), key=lambda rate: rate.value)
    acer = (rates["apcer_weighted"].value + rates["bpcer"].value) / 2
    rates["acer"] = Rate(acer, interval(spread["acer"]), sizes["both"])
    failures = {"morph": int((failed & morph).sum()), "bona_fide": int((failed & ~morph).sum())}
    subsets = list(_subsets(benchmark, ranking, curve.eer))
    return Result(
        scores.detector, {name: rates[name] for name in TITLES}, threshold, by_method, failures, subsets, remarks
    ), flagged


def _subsets(benchmark: Benchmark, ranking: Ranking, overall: float) -> Iterator[Subset]:
    """What only morphs have is tried against all bona fide tasks. A morph's group is its holder's."""
    morph = benchmark.morph
    names = (*_OF_MORPHS, "medium", *CORE_ATTRIBUTES)
    columns = {name: [task.attributes.get(name, ("",))[0] for task in benchmark.tasks] for name in names}
    for attribute, column in columns.items():
        values = np.array(column)
        for value in sorted(set(values[morph].tolist())):
            members = (values == value) | (~morph & (attribute in _OF_MORPHS))
            if curve := ranking.curve(members.astype(float)):
                morphs = int((members & morph).sum())
                deviation = 100 * (curve.eer - overall) / overall if overall else None
                yield Subset(
                    attribute, value, morphs, Rate(curve.eer, None, min(morphs, int(members.sum()) - morphs)), deviation
                )
