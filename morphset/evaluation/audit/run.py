"""An audit from start to finish, and its three outputs: a page, JSON and a datasheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from morphset.evaluation.audit import demographics, foreign, gallery, integrity, shortcuts, strength
from morphset.evaluation.audit.demographics import Census, Counts, TargetGap, Targets
from morphset.evaluation.audit.estimates import estimate
from morphset.evaluation.audit.integrity import Integrity
from morphset.evaluation.audit.material import Finding, Material, anonymised
from morphset.evaluation.audit.own import from_dataset
from morphset.evaluation.audit.shortcuts import SubsetShortcuts
from morphset.evaluation.reports.pages import histogram, render_page, to_json
from morphset.manifests.folder import AUDIT_FILES, DatasetFolder, read_info
from morphset.manifests.sharing.release import is_release
from morphset.manifests.subjects import AGE_BANDS, ALIASES, Population, from_table, read_subjects
from morphset.manifests.tables import NoHeader, read_table
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.progress import Report, silent

_MOST_EXAMPLES = 20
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
    findings: list[Finding] = field(default_factory=list)
    """Faults, worst first."""
    notes: list[Finding] = field(default_factory=list)
    crossings: dict[str, dict[str, Counts]] = field(default_factory=dict)
    by_split: dict[str, dict[str, Counts]] = field(default_factory=dict)
    left_out: dict[str, dict[str, Counts]] = field(default_factory=dict)
    targets: dict[str, TargetGap] = field(default_factory=dict)
    estimated_demographics: dict[str, Counts] = field(default_factory=dict)
    high_quality: list[strength.GroupRate] = field(default_factory=list)
    false_matches: dict[str, list[strength.GroupRate]] = field(default_factory=dict)
    shortcuts: list[SubsetShortcuts] = field(default_factory=list)
    integrity: Integrity | None = None


@dataclass(frozen=True)
class Outputs:
    audit: Audit
    html: str
    json: str
    datasheet: str


def gather(source: Path, morphs: Sequence[Path] = (), report: Report = silent) -> Material:
    """A dataset, someone else's morph set, or a subjects table or folder, for which no model is loaded."""
    if is_release(source):
        raise MorphsetError(f"{source} is a sealed release, which has no labels; audit the dataset that it came from.")
    if source.is_dir() or morphs:
        if read_info(source) and not morphs:
            return from_dataset(DatasetFolder.open(source))
        return foreign.from_folders(source, morphs, report) or _of_people(source, read_subjects(source))
    aliases = {**ALIASES, **foreign.ALIASES, "subject": ("subject_a", "subjects", "holder", *ALIASES["subject"])}
    try:
        table = read_table(source, ("path", "label"), aliases)
        if foreign.has_labels(table):
            return foreign.from_labelled_table(table, report)
    except NoHeader:
        pass
    try:
        return _of_people(source, from_table(read_table(source.absolute(), ("subject",), ALIASES)))
    except NoHeader:
        raise MorphsetError(f"{source} needs a header row with a subject column, or with path and label") from None


def _of_people(source: Path, population: Population) -> Material:
    material = Material(source.absolute().name, population.subjects)
    for subject in population.subjects:
        for attributes in (subject.attributes, *(photo.attributes for photo in subject.photos)):
            if split := attributes.get("split"):
                material.splits.setdefault(subject.id, set()).add(foreign.split_name(split) or split)
    material.population = population
    return material


def run_audit(material: Material, options: Options, report: Report = silent) -> Outputs:
    material = material if options.images else anonymised(material)
    census, dataset = Census(material.people, options.age_bands), material.dataset
    counts = census.count()
    audit = Audit(
        material.title, len(material.people), dict(sorted(Counter(i.kind for i in material.items).items())), counts
    )

    splits = sorted(set().union(*material.splits.values()), key=lambda name: (name != "train", name))
    audit.by_split = {
        s: census.count([p for p in material.people if s in material.splits.get(p.id, ())]) for s in splits[:10]
    }
    audit.left_out = {how: census.count(lost) for how, lost in material.left_out.items() if lost}
    audit.crossings = census.crossings(counts)
    audit.targets = demographics.target_gaps(counts, options.targets)
    if options.estimate:
        audit.estimated_demographics = Census(estimate(material, report), options.age_bands).count()
    audit.shortcuts = [shortcuts.examine(subset) for subset in material.subsets]
    audit.integrity, found = integrity.examine(material)
    found += [*shortcuts.findings(audit.shortcuts), *demographics.findings(material, census, counts, audit.targets)]
    plots = []
    if dataset:
        compared = strength.Comparisons.of(material, dataset)
        audit.high_quality = strength.high_quality_shares(dataset, census)
        audit.false_matches = strength.false_match_rates(dataset, compared, census)
        found += strength.findings(dataset, audit.high_quality, audit.false_matches)
        for name, groups in strength.distributions(dataset, compared).items():
            limit = dataset.info.thresholds[name]
            plots.append(
                histogram(f"{name} {'similarity' if limit.is_similarity else 'distance'}", groups, limit.value)
            )
    found = [replace(f, examples=f.examples[: _MOST_EXAMPLES * options.images]) for f in found]
    audit.findings = sorted((f for f in found if f.severity), key=lambda finding: -finding.severity)
    audit.notes = sorted((f for f in found if not f.severity), key=lambda note: _NOTE_ORDER.index(note.area))
    kinds = Counter((r.kind, r.method or "", r.retouch, r.medium) for r in dataset or ())
    datasheet = render_page(
        "datasheet.md", audit=audit, info=dataset.info if dataset else None, kinds=sorted(kinds.items())
    )
    shown = gallery.exhibits(material) if options.images else {}
    return Outputs(
        audit,
        render_page("audit.html", audit=audit, plots=plots, gallery=shown, datasheet=datasheet),
        to_json(audit),
        datasheet,
    )


def write_dataset_audit(dataset: DatasetFolder) -> None:
    outputs = run_audit(from_dataset(dataset), Options())
    for name, text in zip(AUDIT_FILES, (outputs.html, outputs.json, outputs.datasheet), strict=True):
        write_atomic(dataset.root / name, text)
