"""What the photo checks found in a dataset, by measure and by group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from morphset.evaluation.audit.demographics import FEWEST_PEOPLE, Census, Counts
from morphset.evaluation.audit.material import Finding, Material
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, MISSING
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.records import Record
from morphset.manifests.verdicts import VERDICTS, PhotoVerdict

_NOTABLE_GAP = 0.2
"""Between the shares that fail in two classes or groups."""


@dataclass(frozen=True)
class PhotoChecks:
    """Counts of each verdict. `photos` are the enrolment photos, with those that were left out."""

    photos_by_measure: dict[str, Counts]
    photos_by_group: dict[str, Counts]
    documents_by_measure: dict[str, Counts]
    documents_by_kind: dict[str, Counts]
    documents_by_group: dict[str, Counts]
    """By the holder's group."""


def examine(material: Material, census: Census) -> tuple[PhotoChecks | None, list[Finding]]:
    people = [*material.people, *(subject for lost in material.left_out.values() for subject in lost)]
    groups = {
        subject.id: [
            f"{name}: {group}"
            for name in CORE_ATTRIBUTES
            for group in census.groups_of(subject, name)
            if group != MISSING
        ]
        for subject in people
    }
    subjects = {subject.id: subject for subject in people}.values()
    photos = [(subject.id, photo.check) for subject in subjects for photo in subject.photos if photo.check]
    documents = [item.record for item in material.items if item.record and item.record.verdict]
    if not photos and not documents:
        return None, []
    checks = PhotoChecks(
        photos_by_measure=_counted(fault for _, check in photos for fault in check.faults.items()),
        photos_by_group=_counted(
            (group, check.verdict) for name, check in photos for group in ["everyone", *groups[name]]
        ),
        documents_by_measure=_counted(
            (f"{measure}, {_class_of(record)}", verdict)
            for record in documents
            for measure, verdict in record.faults.items()
        ),
        documents_by_kind=_counted((f"{_class_of(record)}, {record.medium}", record.verdict) for record in documents),
        documents_by_group=_counted(
            (group, record.verdict) for record in documents for group in groups.get(record.holder, [])
        ),
    )
    return checks, [*_photo_findings(photos, checks), *_document_findings(documents)]


def _class_of(record: Record) -> str:
    return "unretouched morph" if record.kind == "morph" and record.retouch == "none" else record.kind.replace("_", " ")


def _counted(verdicts: Iterable[tuple[str, str | None]]) -> dict[str, Counts]:
    counts: dict[str, Counter[str | None]] = defaultdict(Counter)
    for row, verdict in verdicts:
        counts[row][verdict] += 1
    return {row: {verdict: counts[row][verdict] for verdict in VERDICTS} for row in sorted(counts)}


def _photo_findings(photos: list[tuple[str, PhotoVerdict]], checks: PhotoChecks) -> Iterator[Finding]:
    failing = [name for name, check in photos if check.verdict == "fail"]
    if not failing:
        return
    text = f"The checks fail {len(failing)} of {count_of(len(photos), 'enrolment photo')}."
    yield Finding(0, "integrity", text, "subjects.jsonl says why. Take them again, or review them.", failing)
    for group, counts in checks.photos_by_group.items():
        size = sum(counts.values())
        others = (len(failing) - counts["fail"]) / max(len(photos) - size, 1)
        if FEWEST_PEOPLE <= size < len(photos) and counts["fail"] / size - others > _NOTABLE_GAP:
            text = f"{counts['fail'] / size:.0%} of the photos of “{group}” fail, against {others:.0%} of the others."
            yield Finding(0.5, "demographics", text, "Look at them: the light or a measure may not suit this group.")


def _document_findings(documents: list[Record]) -> Iterator[Finding]:
    if refused := [record for record in documents if record.refused]:
        kinds = Counter(map(_class_of, refused))
        text = f"Documents that fail the checks or a review are in no list: {len(refused)} of {len(documents)}."
        advice = f"By kind: {', '.join(f'{kind} {count}' for kind, count in sorted(kinds.items()))}."
        severity = 0.4 if len(refused) / len(documents) > _NOTABLE_GAP else 0
        yield Finding(severity, "integrity", text, advice, [record.id for record in refused])
