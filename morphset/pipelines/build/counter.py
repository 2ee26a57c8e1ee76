"""Which stored documents would be refused at the counter. The rule is the same for a morph and a bona fide image."""

from morphset.faces.landmarks import Pose
from morphset.manifests.decisions import Decision, items_of
from morphset.manifests.records import Record
from morphset.manifests.verdicts import Faults, verdict_of
from morphset.measurements.photo_checks.checking import check_face, check_image
from morphset.measurements.photo_checks.rules import EXPOSURE, FINE_DETAIL, RULES
from morphset.measurements.photo_checks.settings import Checks
from morphset.support.arrays import RGB, Points

_SMALLEST_JUDGED = 320
"""A narrower image is too small for a passport by the recipe's own choice, and has no fine detail to judge."""


def faults_in(record: Record, stored: RGB, face: tuple[Points, Pose] | None = None) -> Faults:
    """Of a document's stored pixels. The mesh and pose that it was rendered with spare the search for its face.

    They only come close to what a search finds, so a document never fails on their word alone.
    """
    measures = list(RULES)
    if record.medium == "printscan":
        # The counter sees the print. A scan's moiré and deep shadows would pass for a patterned wall or a covered face.
        measures = [measure for measure in RULES if measure in EXPOSURE]
    elif stored.shape[1] < _SMALLEST_JUDGED:
        measures = [measure for measure in RULES if measure not in (*FINE_DETAIL, "InterEyeDistance")]
    if face and (checked := check_face(stored, *face, measures)).verdict != "fail":
        return checked.faults
    return check_image(stored, measures).faults


def with_verdicts(records: list[Record], checks: Checks, decisions: list[Decision]) -> list[Record]:
    """Each document with what the recipe and the reviewers make of its faults. A copy also has its original's."""
    by_id = {record.id: record for record in records}
    by_item = {decision.item: decision for decision in decisions}

    def judged(record: Record) -> Record:
        own = [by_item[item] for item in items_of(record, by_id) if item in by_item] if by_item else []
        original = by_id.get(record.parent or "", record) if record.medium != "digital" else record
        waived = {*checks.ignore, *(measure for decision in own for measure in decision.waives)}
        faults = {
            measure: "fail" if "fail" in (original.faults.get(measure), record.faults.get(measure)) else verdict
            for measure, verdict in (original.faults | record.faults).items()
        }
        verdict = record.verdict and verdict_of({name: faults[name] for name in faults.keys() - waived})
        rejected = any(decision.decision == "reject" for decision in own)
        return record.replace(
            faults=faults,
            verdict=verdict,
            reviews=[decision.review for decision in own],
            refused=rejected or (verdict == "fail" and not checks.keep_failing),
        )

    return [record if record.kind == "probe" else judged(record) for record in records]
