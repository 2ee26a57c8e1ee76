"""Scoring each stored image against its people's probes, and labelling morphs high or low."""

from pathlib import Path

from morphset.faces.matchers import Embeddings, get_matcher
from morphset.manifests.records import Record, Threshold, captures_by_subject, probes_by_subject
from morphset.measurements.store import Measurements

Scores = dict[str, list[list[float | None]]]


def label(root: Path, records: list[Record], thresholds: dict[str, Threshold]) -> list[Record]:
    """`records` are in manifest order, which is the order of each subject's scores."""
    measurements = Measurements(root)
    matchers = list(thresholds)

    def embedded(by_subject: dict[str, list[Record]]) -> dict[str, list[Embeddings]]:
        return {
            subject: [measurements.get(probe, matchers).embeddings for probe in probes]
            for subject, probes in by_subject.items()
        }

    def scores_of(record: Record, document: Embeddings, probes: dict[str, list[Embeddings]]) -> Scores:
        return {
            matcher: [_scores(matcher, document, probes.get(subject, [])) for subject in record.subjects]
            for matcher in matchers
        }

    real_probes = embedded(probes_by_subject(records))
    captures = embedded(captures_by_subject(records))
    labelled = []
    for record in records:
        if record.kind != "probe":
            document = measurements.get(record, matchers).embeddings
            scores = scores_of(record, document, real_probes)
            at_a_gate = any(subject in captures for subject in record.subjects)
            record = record.replace(
                scores=scores,
                gate_scores=scores_of(record, document, captures) if at_a_gate else {},
                quality=quality(scores, thresholds) if record.kind == "morph" else None,
            )
        labelled.append(record)
    return labelled


def _scores(matcher: str, document: Embeddings, probes: list[Embeddings]) -> list[float | None]:
    """None where either image shows no face."""
    compare = get_matcher(matcher).score
    return [round(compare(document[matcher], probe[matcher]), 6) if document and probe else None for probe in probes]


def quality(scores: Scores, thresholds: dict[str, Threshold]) -> str:
    """High if every matcher accepts the morph as both people, against at least one probe of each."""
    attempts = [(thresholds[name], own) for name, by_subject in scores.items() for own in by_subject]
    if not all(own for _, own in attempts):
        return "unknown"
    return "high" if all(any(map(limit.accepts, own)) for limit, own in attempts) else "low"
