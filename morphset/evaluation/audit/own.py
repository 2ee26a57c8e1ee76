"""One of our datasets as material for an audit."""

from morphset.evaluation.audit.material import Item, Material, Subset
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.detection import is_headline
from morphset.manifests.records import MEDIA, UNPAIRED, Record
from morphset.measurements.store import Measurements


def from_dataset(dataset: DatasetFolder) -> Material:
    kept = Measurements(dataset.root)
    matchers = list(dataset.info.thresholds)
    everyone = dataset.subjects
    items = [Item(r.id, dataset.file(r), r.kind, r.subjects, r.split, kept.get(r, matchers), r) for r in dataset]
    people = [subject for subject in everyone.values() if subject.split]
    material = Material(dataset.info.recipe["about"]["name"], people, items, dataset=dataset)
    unpaired = {reject.subject for reject in dataset.rejects if reject.reason == UNPAIRED}
    material.left_out = {
        "rejected": [subject for subject in everyone.values() if not subject.split],
        "unpaired": [subject for subject in people if subject.id in unpaired],
    }
    for record in dataset:
        for name in record.subjects:
            material.splits.setdefault(name, set()).add(record.split)
        if record.kind == "bona_fide" and record.medium == "digital" and record.purpose == "detection":
            material.portraits[record.subjects[0]] = dataset.file(record)
    easy = dataset.info.easy_methods

    def subset_of(morph: Record) -> str:
        if morph.origin == "imported":
            return "manual" if morph.medium == "digital" else f"{morph.printer} and {morph.scanner}"
        return f"{morph.method}" if is_headline(morph, easy) or morph.method in easy else "unretouched"

    for medium in MEDIA:
        own = [(item, item.record) for item in items if item.record and item.record.medium == medium]
        own = [(item, record) for item, record in own if record.purpose == "detection"]
        kinds: dict[str, list[Item]] = {}
        for item, record in own:
            if record.kind == "morph":
                kinds.setdefault(subset_of(record), []).append(item)
        for name, morphs in sorted(kinds.items()):
            devices = {(m.record.printer, m.record.scanner) for m in morphs if m.record}
            genuine = [item for item, r in own if r.kind == "bona_fide" and (r.printer, r.scanner) in devices]
            material.subsets.append(Subset(f"{medium}, {name}", genuine + morphs, name in (*easy, "unretouched")))
    return material
