"""Adding images that were made outside. They cannot be made again, so only a withdrawal removes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from morphset.manifests.folder import IMPORTED
from morphset.manifests.records import Record, Step
from morphset.pipelines.build.from_record import Picture
from morphset.pipelines.build.images import measure, produce
from morphset.pipelines.build.labelling import label
from morphset.pipelines.build.plan import Planner, in_order
from morphset.pipelines.build.publish import Contents, publish, read_imported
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
    skipped: list[str] = field(default_factory=list)
    """Each names a file, page or photo, and the cause."""


def code_for(what: str, given: str) -> str:
    """Device names and editors' codes name protocols, so they are kept plain."""
    code = "-".join(given.lower().replace("_", " ").split())
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,39}", code):
        raise MorphsetError(f"Name the {what} with up to 40 letters, digits, spaces and hyphens, not {given!r}")
    return code


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise MorphsetError(f"There is no file or folder {path}")
        wanted = {*IMAGE_SUFFIXES, ".pdf"}
        yield from ([path] if path.is_file() else (f for f in visible_files(path) if f.suffix.lower() in wanted))


def is_stored(dataset: Dataset, name: str) -> bool:
    return (dataset.root / IMPORTED / f"{name}.json").exists()


def store(dataset: Dataset, name: str, parent: Record, pixels: RGB, step: Step, **facts: Any) -> None:
    """Keep an image with its record. The record is written last, so it never names a missing file."""
    geometry, data = Picture.found_in(pixels).geometry, encode(pixels)
    record = parent.replace(
        id=name,
        path=f"{IMPORTED}/{name}.png",
        sha256=sha256_bytes(data),
        parent=parent.id,
        origin="imported",
        steps=[*parent.steps[:-1], step, Step(name="encode", params={"format": "png"})],
        geometry=geometry,
        icao_failures=failures(geometry),
        scores={},
        **facts,
    )
    write_atomic(dataset.root / record.path, data)
    write_atomic(dataset.root / IMPORTED / f"{name}.json", record.model_dump_json() + "\n")


def take_in(dataset: Dataset, report: Report) -> None:
    """Print, label and publish what has been stored. It needs no source photo."""
    root, matchers = dataset.root, list(dataset.info.thresholds)
    new = [record for record in read_imported(root) if record.id not in dataset.by_id]
    if not new:
        return
    prints = Planner(dataset.recipe, dataset.ledger).prints_of_edits(new)
    made, failed = produce(root, prints, {}, matchers, in_process, report)
    records = in_order([*dataset.records, *new, *made])
    measure(root, records, matchers, in_process, report)
    labelled, subjects = label(root, records, dataset.info.thresholds), list(dataset.subjects.values())
    publish(root, Contents(dataset.info, dataset.ledger, subjects, labelled, dataset.rejects + failed))
