"""What a result says, in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from morphset.evaluation.metrics.detection import Evaluation, Result
from morphset.evaluation.metrics.differences import not_shown
from morphset.evaluation.metrics.rates import TITLES
from morphset.support.errors import some_of

HEADLINE_RATES = ("eer", "bpcer10", "bpcer20", "bpcer100")
ISO_NAMES = "ISO/IEC 20059 calls APCER MACER, and BPCER BSCER."


def summary(evaluation: Evaluation) -> str:
    people = f" of {evaluation.people:,} people" if evaluation.people else ""
    return f"{evaluation.morphs:,} {evaluation.attack_word} and {evaluation.bona_fide:,} bona fide tasks{people}."


def in_order(evaluation: Evaluation) -> list[Result]:
    """From the lowest EER up."""
    by_name = {result.detector: result for result in evaluation.detectors}
    return [by_name[place.detector] for place in evaluation.ranking]


def line_to_beat(evaluation: Evaluation) -> str | None:
    """The face matcher's own score, where it is among the detectors."""
    names = [place.detector for place in evaluation.ranking]
    return next((name for name in names if name.partition(":")[0] == "matcher"), None)


def beside(result: Result, evaluation: Evaluation) -> list[str]:
    """What must be read with a detector's figures."""
    return [*(["the line to beat"] if result.detector == line_to_beat(evaluation) else []), *result.caveats]


def against_the_matcher(evaluation: Evaluation) -> Iterator[str]:
    matcher = line_to_beat(evaluation)
    if matcher is None or len(evaluation.ranking) < 2:
        return
    winners = [place.detector for place in evaluation.ranking if matcher in place.better_than]
    who = f"Shown to beat {matcher}: {some_of(winners)}" if winners else f"No detector is shown to beat {matcher}"
    yield f"{who}. That is the face matcher's own score, with nothing learnt."


def differences_shown(evaluation: Evaluation) -> list[str]:
    return [
        f"{result.detector}: {difference.sentence()}"
        for result in in_order(evaluation)
        for difference in result.differences
        if difference.significant
    ]


def differences_not_shown(evaluation: Evaluation) -> Iterator[str]:
    return not_shown(evaluation.compared, [one for result in evaluation.detectors for one in result.differences])


def unbounded_rates(evaluation: Evaluation, names: Sequence[str] = tuple(TITLES), mark: str = "") -> Iterator[str]:
    needed: dict[str, int] = {}
    for name in names:
        rates = [result.rates[name] for result in evaluation.detectors]
        if people := max((rate.people_to_bound or 0 for rate in rates if not rate.needs), default=0):
            needed[TITLES[name]] = people
    if needed:
        listed = ", ".join(f"{title} (about {people:,} people would)" for title, people in needed.items())
        yield f"{mark}This sample cannot bound these from above: {listed}."
    unresolved = {TITLES[name]: result.rates[name].needs for result in evaluation.detectors[:1] for name in names}
    if lacks := [f"{title} needs {needs}" for title, needs in unresolved.items() if needs]:
        yield f"{'; '.join(lacks)}."


def remarks(evaluation: Evaluation) -> list[str]:
    """Detectors with the same remark share a line."""
    names: dict[str, list[str]] = defaultdict(list)
    for result in in_order(evaluation):
        for remark in result.remarks:
            names[remark].append(result.detector)
    return [f"{some_of(detectors)}: {remark}" for remark, detectors in names.items()]


def all_findings(evaluation: Evaluation) -> list[str]:
    return [
        *against_the_matcher(evaluation),
        *differences_shown(evaluation),
        *differences_not_shown(evaluation),
        *unbounded_rates(evaluation),
        *evaluation.notes,
        *remarks(evaluation),
    ]
