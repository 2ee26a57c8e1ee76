"""Writing a dataset's tables, protocols and reports, and clearing away what they no longer name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from morphset.evaluation.audit.run import write_dataset_audit
from morphset.manifests import folder
from morphset.manifests.folder import AUDIT_FILES, DatasetFolder, Info, Pending, read_info
from morphset.manifests.imported import read_imported, stray_files
from morphset.manifests.ledger import Ledger
from morphset.manifests.protocols.demorphing import demorphing_lists
from morphset.manifests.protocols.detection import detection_lists, tasks_csv
from morphset.manifests.protocols.mask_matrix import mask_matrices
from morphset.manifests.records import Record, Reject
from morphset.manifests.subjects import Subject
from morphset.manifests.tables import to_csv
from morphset.measurements.store import MEASURED
from morphset.pipelines.build.images import RECEIPTS
from morphset.support.files import PARTIAL_SUFFIX, file_problems, hashes_in_name, inside, sha256_bytes, write_atomic

_OUR_NAME = re.compile(r"[0-9a-f]{16}\.(png|jp2|jpg|json)")


@dataclass(frozen=True)
class Contents:
    info: Info
    ledger: Ledger
    subjects: list[Subject]
    records: list[Record]
    rejects: list[Reject]


def write_info(root: Path, info: Info) -> None:
    write_atomic(root / folder.INFO, info.model_dump_json(indent=1) + "\n")


def write_ledger(root: Path, ledger: Ledger) -> None:
    write_atomic(root / folder.LEDGER, ledger.model_dump_json() + "\n")


def mark_unfinished(root: Path, info: Info, pending: Pending | None = None) -> None:
    """Until `publish` ends, nothing opens the folder as a dataset. A run that continues gets this recipe."""
    before = read_info(root)
    files = before.files if before else {}
    write_info(root, info.model_copy(update={"complete": False, "pending": pending, "files": files}))


def publish(root: Path, contents: Contents, pending: Pending | None = None) -> None:
    """`pending` says what can finish the work if it is cut short, other than a build."""
    files = dict(_files(contents))
    hashes = {name: sha256_bytes(text.encode()) for name, text in sorted(files.items())}
    info = contents.info.model_copy(update={"files": hashes, "complete": True, "pending": None})
    before = read_info(root)
    intact = info == before and not any(file_problems(root, hashes))
    if intact and all((root / name).exists() for name in AUDIT_FILES):
        _sweep(root, contents.records)
        return
    earlier = before.files if before else {}
    write_info(root, info.model_copy(update={"files": earlier | hashes, "complete": False, "pending": pending}))
    for name, text in files.items():
        write_atomic(root / name, text)
    for name in earlier.keys() - files.keys():
        inside(root, name).unlink(missing_ok=True)
    _sweep(root, contents.records)
    write_dataset_audit(DatasetFolder(root, info))
    write_info(root, info)


def _files(contents: Contents) -> Iterator[tuple[str, str]]:
    records, ledger, easy = contents.records, contents.ledger, contents.info.easy_methods
    subject = TypeAdapter(Subject)
    without_rows = {"photos": {"__all__": {"row"}}}
    yield folder.MANIFEST, "".join(record.model_dump_json() + "\n" for record in records)
    yield (
        folder.SUBJECTS,
        "".join(subject.dump_json(s, exclude=without_rows).decode() + "\n" for s in contents.subjects),
    )
    yield folder.LEDGER, ledger.model_dump_json() + "\n"
    yield (
        folder.REJECTS,
        to_csv([list(Reject.model_fields), *(list(r.model_dump().values()) for r in contents.rejects)]),
    )
    matchers = sorted({name for pair in ledger.pairs for name in pair.scores})
    header = ["subject_a", "subject_b", "split", "purpose", "already_match", *matchers]
    made = {frozenset(record.subjects) for record in records}
    rows = [
        [p.a, p.b, p.split, p.purpose, str(p.already_match).lower(), *map(p.scores.get, matchers)]
        for p in ledger.pairs
        if frozenset(p.subjects) in made
    ]
    yield folder.PAIRS, to_csv([header, *rows])
    for name, split, tasks in detection_lists(records, easy, contents.info.thresholds):
        if tasks:
            yield f"{folder.PROTOCOLS}/{name}/{split}.csv", tasks_csv(tasks)
    for name, split, text in demorphing_lists(records, ledger, easy):
        yield f"{folder.PROTOCOLS}/{name}/{split}.csv", text
    for split, text in mask_matrices(records, ledger, easy):
        yield f"{folder.PROTOCOLS}/verification/{split}.csv", text


def _sweep(root: Path, records: list[Record]) -> None:
    """Only files with names of ours go, and never a whole import."""
    paths, ids = {root / record.path for record in records}, {record.id for record in records}
    for path in (root / folder.IMAGES).glob("*/*/*"):
        if _OUR_NAME.fullmatch(path.name) and path not in paths:
            path.unlink()
    for path in [*(root / RECEIPTS).glob("*.json"), *(root / MEASURED).glob("*.json")]:
        if path.stem not in ids:
            path.unlink()
    for path in stray_files(root, read_imported(root)):
        path.unlink()
    hashes = {sha256 for record in records for sha256 in (record.sha256, *record.sources)}
    for path in list((root / folder.DERIVED).rglob("*")):
        if path.is_file() and not hashes.issuperset(hashes_in_name(path)):
            path.unlink()
    for path in root.rglob(f".*{PARTIAL_SUFFIX}"):
        if path.is_file():
            path.unlink()
    for path in (root / folder.PROTOCOLS).glob("*/"):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
