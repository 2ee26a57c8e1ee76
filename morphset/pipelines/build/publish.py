"""Writing a dataset's tables, protocols and reports, and clearing away what they no longer name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from morphset.evaluation.audit.run import write_dataset_audit
from morphset.evaluation.audit.setting_apart import with_shortcuts_apart
from morphset.manifests import folder
from morphset.manifests.folder import AUDIT_FILES, DatasetFolder, Info, Pending, read_info
from morphset.manifests.imported import read_imported, stray_files
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.ledger import Ledger
from morphset.manifests.protocols import mask_matrix
from morphset.manifests.protocols.demorphing import demorphing_lists
from morphset.manifests.protocols.detection import detection_lists, tasks_csv
from morphset.manifests.records import Record, Reject
from morphset.manifests.upgrade.formats import as_written_now
from morphset.measurements.photo_checks.settings import Checks
from morphset.pipelines.build.counter import with_verdicts
from morphset.pipelines.build.images import RECEIPTS
from morphset.pipelines.build.recipe_file import recipe_file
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
    checks = Checks.model_validate(contents.info.recipe.get("checks", {}))
    records = with_verdicts(contents.records, checks, contents.ledger.decisions)
    contents = replace(contents, records=with_shortcuts_apart(root, records, contents.info.easy_methods))
    files = dict([*_files(contents), *recipe_file(root, contents.info, contents.ledger)])
    hashes = {name: sha256_bytes(text.encode()) for name, text in sorted(files.items())}
    info = as_written_now(contents.info).model_copy(update={"files": hashes, "complete": True, "pending": None})
    before = read_info(root)
    intact = info == before and not any(file_problems(root, hashes))
    if intact and all((root / name).exists() for name in AUDIT_FILES):
        _sweep(root, contents.records)
        return
    earlier = before.files if before else {}
    write_info(root, info.model_copy(update={"files": earlier | hashes, "complete": False, "pending": pending}))
    for name, text in files.items():
        write_atomic(root / name, text)
    for name in earlier.keys() - files.keys() - {folder.RECIPE}:
        inside(root, name).unlink(missing_ok=True)
    _sweep(root, contents.records)
    write_dataset_audit(DatasetFolder(root, info))
    write_info(root, info)


def _files(contents: Contents) -> Iterator[tuple[str, str]]:
    """The path and the text of every table and task list."""
    records = contents.records if contents.info.format == 1 else _with_sites(contents.records, contents.subjects)
    ledger = contents.ledger
    easy_methods = contents.info.easy_methods
    yield folder.MANIFEST, "".join(record.model_dump_json() + "\n" for record in records)
    yield folder.SUBJECTS, _subject_lines(contents.subjects)
    yield folder.LEDGER, ledger.model_dump_json() + "\n"
    rejects = [list(reject.model_dump().values()) for reject in contents.rejects]
    yield folder.REJECTS, to_csv([list(Reject.model_fields), *rejects])
    yield folder.PAIRS, _pairs_csv(ledger, records)
    for name, split, tasks in detection_lists(records, easy_methods, contents.info.thresholds):
        if tasks:
            yield f"{folder.PROTOCOLS}/{name}/{split}.csv", tasks_csv(tasks)
    for name, split, text in demorphing_lists(records, ledger, easy_methods):
        yield f"{folder.PROTOCOLS}/{name}/{split}.csv", text
    for split, text in mask_matrix.mask_matrices(records, ledger, easy_methods):
        yield f"{folder.PROTOCOLS}/{mask_matrix.NAME}/{split}.csv", text


def _with_sites(records: list[Record], subjects: list[Subject]) -> list[Record]:
    """From the table as it is now, whichever command made a record."""
    sites = {subject.id: subject.site for subject in subjects if subject.site}
    return [r.replace(sites=[sites.get(name, "") for name in r.subjects] if sites else []) for r in records]


def _subject_lines(subjects: list[Subject]) -> str:
    adapter = TypeAdapter(Subject)
    row_numbers = {"photos": {"__all__": {"row"}}}
    return "".join(adapter.dump_json(subject, exclude=row_numbers).decode() + "\n" for subject in subjects)


def _pairs_csv(ledger: Ledger, records: list[Record]) -> str:
    matchers = sorted({name for pair in ledger.pairs for name in pair.scores})
    morphed = {frozenset(record.subjects) for record in records}
    rows: list[list[object]] = [["subject_a", "subject_b", "split", "purpose", "already_match", *matchers]]
    for pair in ledger.pairs:
        if frozenset(pair.subjects) in morphed:
            scores = [pair.scores.get(name) for name in matchers]
            rows.append([pair.a, pair.b, pair.split, pair.purpose, str(pair.already_match).lower(), *scores])
    return to_csv(rows)


def _sweep(root: Path, records: list[Record]) -> None:
    """Only files with names of ours go, and never a whole import."""
    paths = {root / record.path for record in records}
    ids = {record.id for record in records}
    for path in (root / folder.IMAGES).glob("*/*/*"):
        if _OUR_NAME.fullmatch(path.name) and path not in paths:
            path.unlink()
    for path in list((root / RECEIPTS).glob("*.json")):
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
