"""Checking a dataset: hashes, references, disjoint splits, and the rules of every protocol."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from morphset.manifests.custody import custody_problems, identity_problems
from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.protocols import demorphing, mask_matrix
from morphset.manifests.protocols.detection import TIERS, attempt_tier, is_headline, met_by, slug
from morphset.manifests.records import Record, probes_by_subject
from morphset.manifests.sharing.traces import journal_problems
from morphset.manifests.tables import read_table
from morphset.support.errors import MorphsetError
from morphset.support.files import file_problems, inside, sha256_file


def problems_of(dataset: DatasetFolder, read_images: bool = True) -> list[str]:
    """One line for each fault. Without `read_images`, image files need only exist."""
    return content_problems(dataset, read_images) + _collected(custody_problems(dataset), journal_problems(dataset))


def content_problems(dataset: DatasetFolder, read_images: bool = True) -> list[str]:
    """The faults that would pass into a release."""
    return _collected(
        file_problems(dataset.root, dataset.info.files),
        _images(dataset, read_images),
        _references(dataset),
        _splits(dataset),
        identity_problems(dataset),
        _protocols(dataset),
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
        if len(set(record.subjects)) != 1 + morph or len(record.sources) != len(record.subjects):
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
    for group in dataset.ledger.twins:
        if len({members[name].split for name in group if name in members}) > 1:
            yield f"one person is in several splits, as {', '.join(group)}"


def _protocols(dataset: DatasetFolder) -> Iterator[str]:
    by_path = dataset.by_path
    probes = probes_by_subject(dataset.records)
    people: dict[str, dict[str, list[list[str]]]] = defaultdict(dict)
    for file in (name for name in dataset.info.files if name.startswith(f"{PROTOCOLS}/")):
        protocol, part = Path(file).parent.name, Path(file).stem
        table = read_table(inside(dataset.root, file), ("image",), {})
        people[protocol][part] = []
        for number, row in table.rows:
            paths = [row[name] for name in ("image", "probe", "truth_a", "truth_b") if row.get(name)]
            if absent := [path for path in paths if path not in by_path]:
                yield f"{file}, row {number}: {absent[0]} is not in the manifest"
                continue
            records = [by_path[path] for path in paths]
            people[protocol][part].append(records[0].subjects)
            detection = protocol.startswith(("smad", "dmad"))
            fault = _row_fault(protocol, part, row, records, by_path)
            if fault := fault or (_choice_fault(protocol, records, dataset, probes) if detection else None):
                yield f"{file}, row {number}: {fault}"
    for scenario, wanted in ((demorphing.SEEN, 2), (demorphing.ONE_SEEN, 1)):
        learnt = {frozenset(pair) for pair in people[scenario].get("train", [])}
        known = set().union(*learnt)
        for pair in people[scenario].get("test", []):
            if frozenset(pair) in learnt or len(known.intersection(pair)) != wanted:
                yield f"{scenario}: the test pair {', '.join(pair)} breaks the scenario's rule"


def _row_fault(
    protocol: str, part: str, row: dict[str, str], records: list[Record], by_path: dict[str, Record]
) -> str | None:
    image, *others = records
    split = "train" if protocol in (demorphing.SEEN, demorphing.ONE_SEEN) else part
    if any(record.split != split for record in records):
        return f"it uses an image from outside the {split} split"
    if protocol == "verification":
        return _mask_fault(image, row, by_path)
    if protocol.startswith("demorph"):
        return None if [r.subjects[0] for r in others] == image.subjects else "the truth shows other people"
    if row.get("label") != image.kind:
        return f"the label should be {image.kind}"
    if others and (others[0].kind != "probe" or others[0].subjects[0] not in met_by(image)):
        return "the probe is not of someone who would present this image"
    words = protocol.split("-")
    if (words[3] if words[2:3] == ["to"] and part == "test" else words[1]) not in (image.medium, "both"):
        return f"a {image.medium} image does not belong here"
    if words[2:3] == ["unseen"] and (value := getattr(image, words[3])):
        held_out = slug(value) == "-".join(words[4:])
        if held_out != (part == "test"):
            return f"the {words[3]} {value} does not belong in this part"
    return None


def _choice_fault(
    protocol: str, records: list[Record], dataset: DatasetFolder, probes: dict[str, list[Record]]
) -> str | None:
    image, variant, easy = records[0], "-".join(protocol.split("-")[2:]), dataset.info.easy_methods
    if image.kind != "morph":
        fits = image.purpose == ("control" if variant == "control" else "detection")
    elif variant == "unretouched":
        fits = image.retouch == "none" and image.method not in easy
    elif variant in map(slug, easy):
        fits = slug(str(image.method)) == variant
    else:
        fits = is_headline(image, easy)
        if fits and variant in TIERS:
            fits = attempt_tier(image, records[-1], probes, dataset.info.thresholds) == variant
    return None if fits else f"{image.id} is not of the kind that this protocol holds"


def _mask_fault(image: Record, row: dict[str, str], by_path: dict[str, Record]) -> str | None:
    own = str(mask_matrix.MORPH if image.kind == "morph" else mask_matrix.GENUINE)
    for path, code in row.items():
        if path != "image":
            probe = by_path.get(path)
            if probe is None or (probe.subjects[0] in image.subjects) != (code == own):
                return f"the code for {path} is wrong"
    return None
