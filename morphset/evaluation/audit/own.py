"""One of our datasets as material for an audit."""

from collections.abc import Iterator
from typing import NamedTuple

from morphset.evaluation.audit.material import Attempts, Finding, Item, Material, Subset
from morphset.faces.matchers import get_matcher
from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.ledger import first_ids
from morphset.manifests.matchers import labelling_keys
from morphset.manifests.protocols.detection import read_tasks
from morphset.manifests.protocols.specs import (
    HEADLINE,
    ProtocolSpec,
    batches_of,
    is_headline,
    is_headline_kind,
    methods_with_controls,
)
from morphset.manifests.records import MEDIA, SPLITS, UNPAIRED, Medium, Record
from morphset.manifests.steps import EditStep, ScanStep
from morphset.measurements.store import Measurements
from morphset.support.progress import Report, silent

FACTORS = ("method", "alpha", "retouch", "medium", "field_camera", "printer")
_UNRETOUCHED = "unretouched"


class MorphKind(NamedTuple):
    medium: Medium
    name: str
    morphs: list[Record]
    bona_fide: list[Record]
    batch: str | None
    """What a shortcut here would set apart."""
    easy: bool


def from_dataset(dataset: DatasetFolder, report: Report = silent) -> Material:
    people = [subject for subject in dataset.subjects.values() if subject.split]
    unpaired = {reject.subject for reject in dataset.rejects if reject.reason == UNPAIRED}
    material = Material(
        title=dataset.info.recipe["about"]["name"],
        people=people,
        left_out={
            "rejected": [subject for subject in dataset.subjects.values() if not subject.split],
            "unpaired": [subject for subject in people if subject.id in unpaired],
        },
        thresholds=dataset.info.thresholds,
        same_person=first_ids(dataset.ledger.duplicate_ids),
        dataset=dataset,
    )
    if doubtful := [f"{r.subject}: {r.path}" for r in dataset.rejects if r.reason == "maybe_someone_else"]:
        text = f"{len(doubtful)} probes may show someone else."
        material.notes.append(Finding(0, "integrity", text, "Look at them; rejects.csv gives their scores.", doubtful))
    items = _measure(dataset, material, report)
    material.items = list(items.values())
    for item in material.items:
        for name in item.subjects:
            material.splits.setdefault(name, set()).add(str(item.split))
        if item.kind == "bona_fide" and item.is_photo:
            material.portraits[item.subjects[0]] = item.path
    material.subsets = [_subset(kind, items) for kind in morph_kinds(dataset.records, dataset.info.easy_methods)]
    material.subsets += [subset for medium in MEDIA for subset in _control_subsets(dataset, medium, items)]
    material.attempts = _attempts(dataset, items)
    return material


def _measure(dataset: DatasetFolder, material: Material, report: Report) -> dict[str, Item]:
    """By record id. A user's matcher that cannot be run here is left out, unless its embeddings are cached."""
    cache = Measurements(dataset.root)
    for name, key in labelling_keys(dataset).items():
        if get_matcher(key).can_embed or all(cache.has(record, [key]) for record in dataset):
            material.embedding_keys[name] = key
        else:
            text = f"The matcher {name} is not at hand, so its false-match rates are left out."
            material.notes.append(Finding(0, "strength", text, "Build the dataset again where its model is."))
    keys = list(material.embedding_keys.values())
    items = {}
    for done, record in enumerate(dataset, 1):
        report("Measuring images", done, len(dataset))
        factors = {name: str(value) for name in FACTORS if (value := getattr(record, name)) is not None}
        items[record.id] = Item(
            name=record.id,
            path=dataset.file(record),
            kind=record.kind,
            subjects=record.subjects,
            split=record.split,
            measured=cache.get(record, keys),
            record=record,
            factors=factors if record.kind == "morph" else {},
            scores=record.scores,
            quality=record.quality if record.purpose == "detection" else None,
            headline=is_headline(record, dataset.info.easy_methods),
        )
    return items


def morph_kinds(records: list[Record], easy_methods: list[str]) -> Iterator[MorphKind]:
    """Each kind of morph in each medium, with the bona fide images that went through the same printers and scanners."""
    several_editors = len({record.editor for record in records if record.editor}) > 1
    for medium in MEDIA:
        documents = [record for record in records if record.medium == medium and record.purpose == "detection"]
        morphs: dict[str, list[Record]] = {}
        for record in documents:
            if record.kind == "morph":
                morphs.setdefault(_kind_of_morph(record, easy_methods, several_editors), []).append(record)
        for name, own in sorted(morphs.items()):
            devices = {(record.printer, record.scanner) for record in own}
            editors = {None, *(record.editor for record in own)}
            genuine = [record for record in documents if record.kind == "bona_fide" and record.editor in editors]
            bona_fide = [record for record in genuine if (record.printer, record.scanner) in devices]
            easy = name in (*easy_methods, _UNRETOUCHED)
            batch = None if easy else next(iter(batches_of(own[0])), None)
            yield MorphKind(medium, name, own, bona_fide, batch, easy)


def _subset(kind: MorphKind, items: dict[str, Item]) -> Subset:
    return Subset(
        name=f"{kind.medium}, {kind.name}",
        items=[items[record.id] for record in kind.bona_fide + kind.morphs],
        blurred_by_design=kind.easy,
        imported=all(record.made_outside and record.method == kind.name for record in kind.morphs),
        generated=kind.name != _UNRETOUCHED and all(record.steered_by for record in kind.morphs),
        set_apart=kind.batch if any(record.set_apart == kind.batch for record in kind.morphs) else None,
    )


def _control_subsets(dataset: DatasetFolder, medium: Medium, items: dict[str, Item]) -> list[Subset]:
    """What each control list holds: a generator's morphs, and the bona fide images that it redrew."""
    easy = dataset.info.easy_methods
    subsets = []
    for method in methods_with_controls(dataset.records):
        spec = ProtocolSpec("smad", medium, controlled_methods=(method,))
        members = [items[r.id] for r in dataset if r.origin == "simulated" and not spec.why_not(r, "test", easy)]
        if any(item.kind == "morph" for item in members):
            subsets.append(Subset(f"{medium}, {method} control", members))
    return subsets


def _kind_of_morph(morph: Record, easy_methods: list[str], several_editors: bool) -> str:
    if morph.step(ScanStep):
        return f"{morph.printer} and {morph.scanner}"
    if morph.step(EditStep):
        return f"manual by {morph.editor}" if several_editors else "manual"
    if is_headline_kind(morph, easy_methods) or morph.method in easy_methods or morph.made_outside:
        return str(morph.method)
    return _UNRETOUCHED


def _attempts(dataset: DatasetFolder, items: dict[str, Item]) -> list[Attempts]:
    """The headline differential lists as they stand on disk, with their splits joined."""
    by_path = {record.path: items[record.id] for record in dataset}
    lists = []
    for name, spec in HEADLINE.items():
        files = [dataset.root / PROTOCOLS / name / f"{split}.csv" for split in SPLITS if spec.task == "dmad"]
        tasks = [task for file in files if file.is_file() for task in read_tasks(file)]
        pairs = [
            (by_path[task.image], by_path[task.probe]) for task in tasks if {task.image, task.probe} <= by_path.keys()
        ]
        if pairs:
            lists.append(Attempts(name, pairs))
    return lists
