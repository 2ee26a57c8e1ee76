"""Scoring each stored image against its people's probes, and labelling morphs high or low."""

from pathlib import Path

from morphset.faces.matchers import get_matcher
from morphset.manifests.records import Record, Threshold, probes_by_subject
from morphset.measurements.store import Measurements


def label(root: Path, records: list[Record], thresholds: dict[str, Threshold]) -> list[Record]:
    """`records` are in manifest order, which is the order of each subject's scores."""
    kept, names = Measurements(root), list(thresholds)
    probes = {
        subject: [kept.get(probe, names).embeddings for probe in own]
        for subject, own in probes_by_subject(records).items()
    }
    labelled = []
    for record in records:
        if record.kind != "probe":
            seen = kept.get(record, names).embeddings
            scores = {
                name: [
                    [
                        round(get_matcher(name).score(seen[name], p[name]), 6) if seen and p else None
                        for p in probes.get(who, [])
                    ]
                    for who in record.subjects
                ]
                for name in names
            }
            record = record.replace(
                scores=scores, quality=quality(scores, thresholds) if record.kind == "morph" else None
            )
        labelled.append(record)
    return labelled


def quality(scores: dict[str, list[list[float | None]]], thresholds: dict[str, Threshold]) -> str:
    """High if every matcher accepts the morph as both people, against at least one probe of each."""
    attempts = [(thresholds[name], own) for name, by_subject in scores.items() for own in by_subject]
    if not all(own for _, own in attempts):
        return "unknown"
    return "high" if all(any(map(limit.accepts, own)) for limit, own in attempts) else "low"
