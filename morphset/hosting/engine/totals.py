"""A result as the message that leaves the engine. `evaluation/disclosure` has the rules on what it may hold."""

from morphset.evaluation.metrics.detection import ACCEPTED
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.results import ProtocolResult
from morphset.hosting.messages import METRICS, BootstrapRounds, Estimate, Failures, Histogram, Subset, Totals

_ATTRIBUTES = (ACCEPTED, "alpha", "method", "gender", "age", "ethnicity")


def totals_of(judged: ProtocolResult, detector: str, seconds: float | None = None, over_limit: int = 0) -> Totals:
    (result,) = [one for one in judged.detectors if one.detector == detector]
    sign = -1 if result.high_means == "bona_fide" else 1  # on the site, a high score means an attack
    counts = result.distribution.counts
    return Totals(
        rates={metric: _estimate(result.rates[metric]) for metric in METRICS},
        failures=Failures(
            total=result.failed,
            over_limit=over_limit,
            morph=result.failures["morph"],
            bona_fide=result.failures["bona_fide"],
        ),
        seconds=None if seconds is None else float(f"{seconds:.2g}"),
        histogram=Histogram(
            edges=[sign * edge + 0.0 for edge in result.distribution.edges[::sign]],
            morph=counts[judged.attack_word][::sign],
            bona_fide=counts["bona fide"][::sign],
        ),
        subsets=[
            Subset(
                attribute=one.attribute,
                value=one.value,
                morphs=one.morphs,
                bona_fide=one.bona_fide,
                eer=_estimate(one.eer),
            )
            for attribute in _ATTRIBUTES
            for one in result.subsets
            if one.attribute == attribute and one.eer and one.morphs + one.bona_fide < judged.morphs + judged.bona_fide
        ],
        caveats=result.caveats,
    )


def rounds_of(judged: ProtocolResult, detector: str) -> dict[str, BootstrapRounds]:
    rounds = judged.rounds[detector]
    return {
        metric: BootstrapRounds(
            low=rounds[metric].low.clip(0, 1).tolist(), high=rounds[metric].high.clip(0, 1).tolist()
        )
        for metric in METRICS
    }


def _estimate(rate: Rate) -> Estimate:
    low, high = rate.interval or (0, 1)
    return Estimate(value=rate.value, low=low, high=high, needs=rate.needs)
