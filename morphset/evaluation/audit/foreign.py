"""Someone else's morph set as material for an audit."""

from dataclasses import replace

from morphset.evaluation.audit.material import ALL_MORPHS, Attempts, Finding, Item, Material, Scores, Subset
from morphset.faces.decode import PhotoRejected, read_bytes
from morphset.faces.matchers import BUILT_IN, get_matcher
from morphset.manifests.matchers import london_thresholds
from morphset.manifests.records import Threshold
from morphset.measurements.store import measure_image
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE, VERSION, Entry, ForeignSet
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import Report

Measured = list[tuple[Entry, Item]]


def from_foreign(found: ForeignSet, report: Report) -> Material:
    found.require_files()
    material = Material(found.title, found.people, reading=found.reading)
    with_strength = bool(found.probes_by_subject()) and any(len(e.subjects) == 2 for e in found.of_kind(MORPH))
    measured = _measure(found, with_strength, material, report)
    for kind, word in ((BONA_FIDE, "bona fide image"), (MORPH, "morph")):
        if not any(item.kind == kind for _, item in measured):
            raise MorphsetError(f"No {word} of {found.title} can be read: {some_of(material.unreadable, '; ', 3)}")
    if with_strength:
        material.thresholds = london_thresholds()
        material.embedding_keys = {name: name for name in BUILT_IN}
        measured = _with_scores(measured, material.thresholds)
        text = "Attack strength is judged at the thresholds for a false-match rate of 0.1% on the London set."
        material.notes.append(Finding(0, "strength", text, "Check this set's own false-match rates beside it."))
    material.items = [item for _, item in measured]
    for item in material.items:
        if item.kind == BONA_FIDE and item.subjects:
            material.portraits.setdefault(item.subjects[0], item.path)
        if item.split:
            for name in item.subjects:
                material.splits.setdefault(name, set()).add(item.split)
    material.subsets = _subsets(measured)
    by_name = {item.name: item for item in material.items}
    pairs = [(by_name[a.name], by_name[b.name]) for a, b in found.attempts() if {a.name, b.name} <= by_name.keys()]
    if pairs:
        material.attempts = [Attempts("dmad", pairs)]
    return material


def _measure(found: ForeignSet, with_strength: bool, material: Material, report: Report) -> Measured:
    """Embeddings cost most, so they are made only to compare splits and to judge attack strength."""
    several_splits = len(found.splits) > 1
    measured = []
    for done, entry in enumerate(found.entries, 1):
        report("Measuring images", done, len(found.entries))
        embed = with_strength or (several_splits and entry.kind != MORPH)
        try:
            measurement = measure_image(read_bytes(entry.path), BUILT_IN if embed else ())
        except PhotoRejected as error:
            material.unreadable.append(f"{entry.name}: {error.detail}")
            continue
        factors = {"method": entry.method} if entry.kind == MORPH else {}
        item = Item(entry.name, entry.path, entry.kind, entry.subjects, entry.split, measurement, factors=factors)
        measured.append((entry, item))
    return measured


def _with_scores(measured: Measured, thresholds: dict[str, Threshold]) -> Measured:
    probes: dict[str, Measured] = {}
    for entry, item in measured:
        if item.kind == PROBE and item.subjects:
            probes.setdefault(item.subjects[0], []).append((entry, item))

    def probes_of(person: str, document: Entry) -> list[Item]:
        versions = (None, document.cells.get(VERSION))
        return [item for entry, item in probes.get(person, []) if entry.cells.get(VERSION) in versions]

    scored = []
    for entry, item in measured:
        if item.kind != PROBE:
            by_person = [probes_of(person, entry) for person in item.subjects]
            scores = {name: [_scores(name, item, own) for own in by_person] for name in thresholds}
            item = replace(item, scores=scores, quality=_quality(scores, thresholds) if item.kind == MORPH else None)
        scored.append((entry, item))
    return scored


def _scores(matcher: str, document: Item, probes: list[Item]) -> list[float | None]:
    face = document.measured.embeddings
    others = [probe.measured.embeddings for probe in probes]
    return [get_matcher(matcher).score(face[matcher], other[matcher]) if face and other else None for other in others]


def _quality(scores: Scores, thresholds: dict[str, Threshold]) -> str:
    """As in a build: high if every matcher accepts the morph against at least one probe of each of its people."""
    if any(len(by_person) < 2 or not all(by_person) for by_person in scores.values()):
        return "unknown"
    for name, by_person in scores.items():
        if not all(any(map(thresholds[name].accepts, own)) for own in by_person):
            return "low"
    return "high"


def _subsets(measured: Measured) -> list[Subset]:
    """Each method against the bona fide images of its own version of the set."""
    bona_fide: dict[str, list[Item]] = {}
    morphs: dict[tuple[str, str], list[Item]] = {}
    in_folders = all(entry.row is None for entry, _ in measured)
    for entry, item in measured:
        version = entry.cells.get(VERSION, "") if in_folders else ""
        if item.kind == BONA_FIDE:
            bona_fide.setdefault(version, []).append(item)
        elif item.kind == MORPH:
            morphs.setdefault((version, entry.method), []).append(item)
    subsets = [
        Subset(f"{version}/{method}" if version else method, bona_fide.get(version, []) + morphs[version, method])
        for version, method in sorted(morphs)
    ]
    if len(subsets) > 1:  # a leak that all share may not show in any one small subset
        subsets.insert(0, Subset(ALL_MORPHS, [item for _, item in measured if item.kind != PROBE]))
    return subsets
