"""Checking that faces are where the records say: under the right ids, and nowhere that a withdrawal would miss."""

from collections import defaultdict
from collections.abc import Iterator

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.imported import read_imported, stray_files, with_printed_hash
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.owners import Owners
from morphset.manifests.records import Record
from morphset.support.files import PARTIAL_SUFFIX


def identity_problems(dataset: DatasetFolder) -> Iterator[str]:
    yield from _exchanged_ids(dataset)
    owners = Owners(dataset.ledger, dataset.records)
    for record in dataset:
        if any(dataset.ledger.shows_withdrawn(photo) for photo in record.sources):
            yield f"record {record.id} shows someone who has withdrawn; build again"
        if record.origin != "imported" or len(record.subjects) != len(record.sources):
            continue
        for stored, now in zip(record.subjects, owners.current_ids(record), strict=True):
            if now not in dataset.ledger.ids_of(stored):
                yield f"record {record.id} is filed under {stored}, but shows {now}; build again"
        parent = dataset.by_id.get(record.parent or "")
        if parent and not _was_made_from(with_printed_hash(dataset.root, record), parent):
            yield f"record {record.id} names the parent {parent.id}, but was made from other pixels; build again"


def _was_made_from(record: Record, parent: Record) -> bool:
    if record.parent_sha256:
        return record.parent_sha256 == parent.sha256
    before_encoding = parent.steps_followed_by()
    return record.steps[: len(before_encoding)] == before_encoding


def _exchanged_ids(dataset: DatasetFolder) -> Iterator[str]:
    members = dataset.ledger.members
    earlier: dict[str, set[str]] = defaultdict(set)
    for name, member in members.items():
        for photo in member.photos:
            earlier[photo].add(name)
    for record in dataset:
        holder = record.holder
        if record.kind != "bona_fide" or record.origin == "imported" or earlier[record.sources[0]] <= {holder}:
            continue
        for other in sorted(earlier[record.sources[0]].difference(dataset.ledger.ids_of(holder))):
            if members[other].split != record.split:
                yield f"the face of {holder} is in {record.split}, but was in {members[other].split} as {other}"
            else:
                yield f"the face of {holder} was filed under {other} before; build again"


def custody_problems(dataset: DatasetFolder) -> Iterator[str]:
    root = dataset.root
    imports = read_imported(root)
    for record in imports:
        if record.id not in dataset.by_id:
            yield f"{record.path} is not in the manifest: an import was cut short; run it again"
    for path in stray_files(root, imports):
        yield f"{path.relative_to(root).as_posix()} belongs to no record: an import was cut short; run it again"
    for path in root.glob(f"imported/.*{PARTIAL_SUFFIX}"):
        yield f"{path.relative_to(root).as_posix()} is half written: an import was cut short; run it again"
    for name in dataset.subjects:
        if dataset.ledger.has_withdrawn(Subject(name)):
            yield f"{name} has withdrawn, but is still among the subjects; build again"
