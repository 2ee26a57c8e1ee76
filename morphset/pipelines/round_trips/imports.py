"""Adding images that were made outside. They cannot be made again, so no build removes them."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from morphset.manifests.folder import IMPORTED, Pending
from morphset.manifests.imported import listing_of, read_imported, require_imported_files
from morphset.manifests.owners import Owners
from morphset.manifests.records import Record
from morphset.manifests.steps import Step
from morphset.pipelines.build.from_record import Picture
from morphset.pipelines.build.images import check_imports, measure, produce
from morphset.pipelines.build.labelling import Labeller
from morphset.pipelines.build.plan import Planner, in_order
from morphset.pipelines.build.publish import Contents, publish
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.runner import in_process
from morphset.postprocess.encoding import encode
from morphset.postprocess.icao import failures
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.files import IMAGE_SUFFIXES, sha256_bytes, visible_files, write_atomic
from morphset.support.progress import Report


@dataclass
class Imported:
    added: int = 0
    already_there: int = 0
    what: str = "images"
    """Or `decisions`, from a review."""
    skipped: list[str] = field(default_factory=list)
    """Each names a file, page or photo, and the cause."""
    notes: list[str] = field(default_factory=list)
    """How the files were read."""
    shortcuts: list[str] = field(default_factory=list)
    """What the audit holds against an imported method."""
    removed: list[Record] = field(default_factory=list)
    """Those that were taken back, or given up as lost."""


def code_for(what: str, given: str) -> str:
    """Devices, editors and methods give their names to protocols, so they are kept plain."""
    code = "-".join(given.lower().replace("_", " ").split())
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,39}", code):
        raise MorphsetError(f"Name the {what} with up to 40 letters, digits, spaces and hyphens, not {given!r}")
    return code


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    wanted = {*IMAGE_SUFFIXES, ".pdf"}
    for path in paths:
        if not path.exists():
            raise MorphsetError(f"There is no file or folder {path}")
        if path.is_file():
            yield path
        else:
            yield from (file for file in visible_files(path) if file.suffix.lower() in wanted)


def store(dataset: Dataset, name: str, parent: Record, pixels: RGB, *steps: Step, **facts: Any) -> Record:
    """Keep an image that was made from one of the dataset's."""
    record = parent.replace(
        id=name,
        path=f"{IMPORTED}/{name}.png",
        parent=parent.id,
        parent_sha256=parent.sha256,
        origin="imported",
        steps=parent.steps_followed_by(*steps, parent.encoding),  # another writer would set imports apart
        scores={},
        gate_scores={},
        **facts,
    )
    return write_import(dataset, record, pixels)


def write_import(dataset: Dataset, record: Record, pixels: RGB) -> Record:
    """The record is written first, so that a withdrawal can trace every image."""
    geometry = Picture.found_in(pixels).geometry
    data = encode(pixels, record.encoding)
    record = record.replace(
        sha256=sha256_bytes(data),
        geometry=geometry,
        icao_failures=failures(geometry, scanned=record.medium == "printscan"),
    )
    write_atomic(listing_of(dataset.root, record), record.model_dump_json() + "\n")
    write_atomic(dataset.file(record), data)
    return record


def take_in(dataset: Dataset, report: Report, without: Set[str] = frozenset()) -> None:
    """Print, label and publish what has been stored, `without` these ids and their copies. It needs no photo."""
    root = dataset.root
    labeller = Labeller.of_dataset(dataset)
    imports = [record for record in read_imported(root) if record.id not in without]
    require_imported_files(root, imports)
    simulated = [record for record in dataset if record.origin == "simulated" and record.parent not in without]
    owners = Owners(dataset.ledger, [*simulated, *imports])
    imports = check_imports(root, [owners.up_to_date(record) for record in imports], in_process, report)
    new = [record for record in imports if record.id not in dataset.by_id]
    media = {record.medium for record in simulated}  # only a build gives a dataset another medium
    copies = [r for r in Planner(dataset.recipe, dataset.ledger).copies_of_imports(new) if r.medium in media]
    made, failed = produce(root, copies, {}, labeller.keys, in_process, report)
    records = in_order([*simulated, *imports, *made])
    measure(root, records, labeller.keys, in_process, report)
    labelled = labeller.label(records)
    subjects = list(dataset.subjects.values())
    contents = Contents(dataset.info, dataset.ledger, subjects, labelled, dataset.rejects + failed)
    publish(root, contents, Pending(command="import"))
