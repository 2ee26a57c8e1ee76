"""Detectors' results on one list of trials. The classes here are what `evaluate --json` writes."""

from dataclasses import dataclass

from morphset.evaluation.metrics.comparison import Comparison, Place
from morphset.evaluation.metrics.curves import CurvePoints
from morphset.evaluation.metrics.differences import Difference
from morphset.evaluation.metrics.distributions import Distribution
from morphset.evaluation.metrics.intervals import Interval, Rate
from morphset.evaluation.metrics.rates import rate_name
from morphset.support.errors import MorphsetError, unknown

ACCEPTED = "accepted"
"""The attribute of D-MAD trials that says, as yes or no, whether the gate's matcher accepts the attempt."""
Failures = dict[str, int | None]
"""Tasks that a detector failed to process, as `morph` and `bona_fide`. None where that could give a label away."""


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
    """Of each alpha, of the accepted attempts, and of the groups that are compared."""
    failures: Failures
    curve: CurvePoints | None
    """Of the groups that are compared."""


@dataclass(frozen=True)
class Result:
    detector: str
    rates: dict[str, Rate]
    threshold: float | None
    """At which APCER, BPCER and ACER are counted. None if the detector gave its own decisions."""
    apcer_by_method: dict[str, Rate]
    failures: Failures
    subsets: list[Subset]
    remarks: list[str]
    auc: float
    curve: CurvePoints
    distribution: Distribution
    differences: list[Difference]
    failed: int
    """The tasks of both classes that it failed to process."""
    high_means: str
    """`attack` or `bona_fide`, on the scale of the threshold, the curve and the distribution."""
    caveats: list[str]
    """What is shown beside its figures."""

    def rate(self, name: str) -> Rate:
        """Such as `eer`, `BPCER10`, `bscer10` or `macer`."""
        own_name = {"apcer": "apcer_weighted"}.get(rate_name(name), rate_name(name))
        if own_name not in self.rates:
            raise MorphsetError(unknown("rate", name, list(self.rates)))
        return self.rates[own_name]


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
    version: str
    notes: list[str]
    compared: list[str]
    """The columns whose groups were compared: those of `by`, and gender, age and ethnicity where they vary."""
    sealed: str | None
    """`public` or `hosted` if the figures obey the rules of such a release."""
    left_out: dict[str, str]
    """Score files and detectors that gave no result, each with the cause."""
