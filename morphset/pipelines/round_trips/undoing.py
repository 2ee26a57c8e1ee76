"""Taking back what one editor, one scanner or one method has brought into a dataset."""

from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.handouts import Handout
from morphset.manifests.imported import listing_of, read_imported
from morphset.manifests.journal import read_journal
from morphset.manifests.protocols.specs import slug
from morphset.manifests.records import Record
from morphset.manifests.steps import ForeignMorphStep
from morphset.pipelines.erasure import cached_files
from morphset.pipelines.round_trips.importing import importing
from morphset.pipelines.round_trips.imports import code_for
from morphset.support.errors import MorphsetError, unknown
from morphset.support.progress import Report, silent


@dataclass(frozen=True)
class Undoing:
    records: list[Record]
    """The imports, and all that was made from them: their simulated copies, and edits and scans of them."""
    releases: list[Handout]
    """The public releases that hold any of them."""


def plan_undoing(dataset: DatasetFolder, names: dict[str, str]) -> Undoing:
    """`names` has an editor, a method, a printer or a scanner. With several, an image must fit them all."""
    everything = {record.id: record for record in [*read_imported(dataset.root), *dataset]}.values()
    records = [record for record in everything if record.made_outside]
    for what, given in names.items():
        name = slug(code_for(what, given)) if what == "method" else code_for(what, given)
        known = sorted({_name_of(what, record) for record in records} - {""})
        if name not in known and not dataset.info.pending:  # else an undoing may have been cut short at its end
            cause = unknown(what, given, known) if known else f"no import names a {what}"
            raise MorphsetError(f"Nothing in {dataset.root} can be taken back: {cause}")
        records = [record for record in records if _name_of(what, record) == name]
    hashes = {record.sha256 for record in records}
    releases = [one for one in read_journal(dataset) if any(task.image in hashes for task in one.tasks or [])]
    return Undoing(records, releases)


def _name_of(what: str, record: Record) -> str:
    if what == "method":
        step = record.step(ForeignMorphStep)
        return step.method if step else ""
    if what == "editor":
        return record.editor or ""
    return (getattr(record, what) or "") if record.scanner else ""  # a simulated print has a printer too


def undo_import(root: Path, names: dict[str, str], report: Report = silent) -> Undoing:
    """The listings go first, or an interruption would leave imports that seem to be waiting for the manifest."""
    without: set[str] = set()
    with importing(root, report, without) as dataset:
        plan = plan_undoing(dataset, names)
        # No withdrawal could trace these once their records are gone.
        for path in cached_files(dataset.root, {record.sha256 for record in plan.records}):
            path.unlink(missing_ok=True)
        for record in plan.records:
            listing_of(dataset.root, record).unlink(missing_ok=True)
        without.update(record.id for record in plan.records)
    return plan
