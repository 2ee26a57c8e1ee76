"""Checking a dataset: hashes, references, disjoint splits, and the rules of every protocol."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from morphset.manifests.custody import custody_problems, identity_problems
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.checks import protocol_problems
from morphset.manifests.upgrade.faults import format_1_problems
from morphset.support.errors import MorphsetError
from morphset.support.files import file_problems, sha256_file


def problems_of(dataset: DatasetFolder, read_images: bool, *more_checks: Iterator[str]) -> list[str]:
    """One line for each fault. Without `read_images`, image files need only exist."""
    others = _collected(custody_problems(dataset), format_1_problems(dataset), *more_checks)
    return content_problems(dataset, read_images) + others


def content_problems(dataset: DatasetFolder, read_images: bool = True) -> list[str]:
    """The faults that would pass into a release."""
    return _collected(
        file_problems(dataset.root, dataset.info.files),
        _images(dataset, read_images),
        _references(dataset),
        _splits(dataset),
        identity_problems(dataset),
        protocol_problems(dataset),
    )


def _collected(*checks: Iterator[str]) -> list[str]:
    found: list[str] = []
    for check in checks:
        try:
            found.extend(check)
        except MorphsetError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def _images(dataset: DatasetFolder, read: bool) -> Iterator[str]:
    for record in dataset:
        path = dataset.file(record)
        if not path.is_file():
            yield f"record {record.id}: {record.path} is missing"
        elif read and sha256_file(path) != record.sha256:
            yield f"record {record.id}: {record.path} has changed: its SHA-256 differs"


def _references(dataset: DatasetFolder) -> Iterator[str]:
    for field in ("id", "path"):
        repeated = Counter(getattr(record, field) for record in dataset)
        yield from (f"{count} records have the {field} {value}" for value, count in repeated.items() if count > 1)
    for record in dataset:
        morph = record.kind == "morph"
        people = 2 if morph else 1
        if len(set(record.subjects)) != people or len(record.sources) != len(record.subjects):
            yield f"record {record.id}: a {record.kind} cannot have the subjects {record.subjects}"
        if any((value is not None) != morph for value in (record.method, record.alpha, record.quality)):
            yield f"record {record.id}: method, alpha and quality belong to morphs, and only to them"
        parent = dataset.by_id.get(record.parent or "")
        # An import outlives its parent when a recipe or a table changes.
        if record.parent and not parent and record.origin == "simulated":
            yield f"record {record.id}: its parent {record.parent} is not in the manifest"
        if parent and (parent.subjects, parent.kind) != (record.subjects, record.kind):
            yield f"record {record.id}: its parent {parent.id} shows someone else"


def _splits(dataset: DatasetFolder) -> Iterator[str]:
    members = dataset.ledger.members
    photos: dict[str, set[str]] = defaultdict(set)
    for record in dataset:
        for name in record.subjects:
            if name not in members:
                yield f"record {record.id}: subject {name} is not in the ledger"
            elif (own := members[name].split) != record.split:
                yield f"record {record.id} is in the {record.split} split, but subject {name} is in {own}"
        for source in record.sources:
            photos[source].add(record.split)
    yield from (f"the photo {key[:12]} is in several splits" for key, splits in photos.items() if len(splits) > 1)
    for group in dataset.ledger.duplicate_ids:
        if len({members[name].split for name in group if name in members}) > 1:
            yield f"one person is in several splits, as {', '.join(group)}"
