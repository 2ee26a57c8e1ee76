"""An audit from start to finish, and its three outputs: a page, JSON and a datasheet."""

from collections import Counter
from dataclasses import dataclass, field, replace

from morphset.evaluation.audit import demographics, false_matches, gallery, integrity, photo_checks, strength, targets
from morphset.evaluation.audit.anonymous import anonymised
from morphset.evaluation.audit.demographics import Census, Counts
from morphset.evaluation.audit.estimates import estimate
from morphset.evaluation.audit.integrity import Integrity
from morphset.evaluation.audit.material import Finding, Material
from morphset.evaluation.audit.own import from_dataset
from morphset.evaluation.audit.photo_checks import PhotoChecks
from morphset.evaluation.audit.shortcuts import attempts, images
from morphset.evaluation.audit.shortcuts.findings import findings as shortcut_findings
from morphset.evaluation.audit.shortcuts.judging import SubsetShortcuts
from morphset.evaluation.audit.strength import GroupRate
from morphset.evaluation.audit.targets import TargetGap, Targets
from morphset.evaluation.metrics.differences import Difference, find_differences
from morphset.evaluation.metrics.impostors import Impostors
from morphset.evaluation.reports.pages import histogram, render_page, to_json
from morphset.manifests.folder import AUDIT_FILES, DatasetFolder
from morphset.manifests.inputs.attributes import AGE_BANDS
from morphset.manifests.steps import CaptureStep
from morphset.support.files import write_atomic
from morphset.support.progress import Report, silent

_MOST_EXAMPLES = 20
_MOST_SPLITS = 10
_NOTE_ORDER = ("strength", "demographics", "shortcuts", "integrity")


@dataclass(frozen=True)
class Options:
    targets: Targets = field(default_factory=dict)
    age_bands: tuple[int, ...] = AGE_BANDS
    images: bool = True
    """False leaves out faces and ids."""
    estimate: bool = False


@dataclass
class Audit:
    title: str
    people: int
    images: dict[str, int]
    demographics: dict[str, Counts]
    reading: list[str] = field(default_factory=list)
    """How a table or a folder was read."""
    findings: list[Finding] = field(default_factory=list)
    """Faults, worst first."""
    notes: list[Finding] = field(default_factory=list)
    crossings: dict[str, dict[str, Counts]] = field(default_factory=dict)
    by_split: dict[str, dict[str, Counts]] = field(default_factory=dict)
    left_out: dict[str, dict[str, Counts]] = field(default_factory=dict)
    targets: dict[str, TargetGap] = field(default_factory=dict)
    estimated_demographics: dict[str, Counts] = field(default_factory=dict)
    high_quality: list[GroupRate] = field(default_factory=list)
    """Every row is of the headline morphs."""
    high_quality_of_others: list[GroupRate] = field(default_factory=list)
    false_matches: dict[str, list[GroupRate]] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    """Between groups, in morph success and in false matches."""
    shortcuts: list[SubsetShortcuts] = field(default_factory=list)
    integrity: Integrity | None = None
    photo_checks: PhotoChecks | None = None


@dataclass(frozen=True)
class Outputs:
    audit: Audit
    html: str
    json: str
    datasheet: str


def run_audit(material: Material, options: Options, report: Report = silent) -> Outputs:
    if not options.images:
        material = anonymised(material)
    census = Census(material.people, options.age_bands)
    audit = Audit(
        title=material.title,
        people=len(material.people),
        images=dict(sorted(Counter(item.kind for item in material.items).items())),
        demographics=census.count(),
        reading=material.reading,
    )
    compared = false_matches.impostors_of(material)
    audit.integrity, of_integrity = integrity.examine(material)
    audit.photo_checks, of_photos = photo_checks.examine(material, census)
    found = [
        *material.notes,
        *of_integrity,
        *of_photos,
        *_add_people(audit, material, census, options.targets),
        *_add_shortcuts(audit, material),
        *_add_strength(audit, material, census, compared),
    ]
    if options.estimate:
        audit.estimated_demographics = Census(estimate(material, report), options.age_bands).count()
    examples = _MOST_EXAMPLES if options.images else 0
    found = [replace(finding, examples=finding.examples[:examples]) for finding in found]
    audit.findings = sorted((fault for fault in found if fault.severity), key=lambda fault: -fault.severity)
    audit.notes = sorted((note for note in found if not note.severity), key=lambda note: _NOTE_ORDER.index(note.area))

    datasheet = _datasheet(audit, material.dataset)
    page = render_page(
        "audit.html",
        audit=audit,
        plots=_plots(material, compared),
        gallery=gallery.exhibits(material) if options.images else {},
        held_back=len(material.items) - len(gallery.showable(material)) if options.images else 0,
        datasheet=datasheet,
    )
    return Outputs(audit, page, to_json(audit), datasheet)


def _add_people(audit: Audit, material: Material, census: Census, wanted: Targets) -> list[Finding]:
    splits = sorted(set().union(*material.splits.values()), key=lambda name: (name != "train", name))
    for split in splits[:_MOST_SPLITS]:
        members = [subject for subject in material.people if split in material.splits.get(subject.id, ())]
        audit.by_split[split] = census.count(members)
    audit.left_out = {how: census.count(lost) for how, lost in material.left_out.items() if lost}
    audit.crossings = census.crossings(audit.demographics)
    audit.targets = targets.target_gaps(audit.demographics, wanted)
    return [*targets.findings(audit.targets), *demographics.findings(material, census, audit.demographics)]


def _add_shortcuts(audit: Audit, material: Material) -> list[Finding]:
    audit.shortcuts = [*map(images.examine, material.subsets), *map(attempts.examine, material.attempts)]
    is_ours = material.dataset is not None
    captured = any(item.record and item.record.step(CaptureStep) for item in material.items)
    return list(shortcut_findings(audit.shortcuts, rebuild_helps=is_ours and not captured, is_ours=is_ours))


def _add_strength(audit: Audit, material: Material, census: Census, compared: Impostors) -> list[Finding]:
    audit.high_quality = strength.headline_shares(material, census)
    audit.high_quality_of_others = strength.other_shares(material)
    audit.false_matches = false_matches.rates(material, compared, census)
    questions = [*strength.outcomes(material, census), *false_matches.outcomes(material, compared, census)]
    audit.differences = find_differences(questions)
    return list(strength.findings(material, audit.differences))


def _plots(material: Material, compared: Impostors) -> list[str]:
    plots = []
    for name, groups in false_matches.distributions(material, compared).items():
        threshold = material.thresholds[name]
        plots.append(
            histogram(f"{name} {'similarity' if threshold.is_similarity else 'distance'}", groups, threshold.value)
        )
    return plots


def _datasheet(audit: Audit, dataset: DatasetFolder | None) -> str:
    records = dataset.records if dataset else []
    kinds = Counter(("gate capture" if r.gate else r.kind, r.method or "", r.retouch, r.medium) for r in records)
    return render_page(
        "datasheet.md",
        audit=audit,
        info=dataset.info if dataset else None,
        kinds=sorted(kinds.items()),
        captured=any(record.step(CaptureStep) for record in records),
        gates=sorted({record.gate for record in records if record.gate}),
        imported=sorted({r.method for r in records if r.method and r.origin == "imported" and r.parent is None}),
    )


def write_dataset_audit(dataset: DatasetFolder) -> None:
    outputs = run_audit(from_dataset(dataset), Options())
    for name, text in zip(AUDIT_FILES, (outputs.html, outputs.json, outputs.datasheet), strict=True):
        write_atomic(dataset.root / name, text)
