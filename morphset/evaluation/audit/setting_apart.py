"""Taking images with a known shortcut out of the headline lists."""

from pathlib import Path

from morphset.evaluation.audit.material import Item, Subset
from morphset.evaluation.audit.own import morph_kinds
from morphset.evaluation.audit.shortcuts import images
from morphset.manifests.protocols.specs import batches_of, editors_batch
from morphset.manifests.records import Record
from morphset.manifests.steps import CaptureStep, EditStep
from morphset.measurements.store import Measurements
from morphset.support.files import inside


def with_shortcuts_apart(root: Path, records: list[Record], easy_methods: list[str]) -> list[Record]:
    """The records, with `set_apart` naming the batch of each that the audit flags in any medium."""
    records = [record.replace(set_apart=None) if record.set_apart else record for record in records]
    cache = Measurements(root)

    def item(record: Record) -> Item:
        file = inside(root, record.path)
        return Item(record.id, file, record.kind, record.subjects, record.split, cache.get(record, []))

    flagged = {editors_batch(record.editor) for record in records if record.editor and _lacks_capture(record)}
    for kind in morph_kinds(records, easy_methods):
        if kind.batch and kind.batch not in flagged:
            result = images.examine(Subset(kind.name, [item(record) for record in kind.bona_fide + kind.morphs]))
            if not result.bona_fide or any(trait.flagged for trait in result.traits):
                flagged.add(kind.batch)

    def marked(record: Record) -> Record:
        batch = next((batch for batch in batches_of(record) if batch in flagged), None)
        return record.replace(set_apart=batch) if batch and record.method not in easy_methods else record

    return [marked(record) for record in records]


def _lacks_capture(edit: Record) -> bool:
    """Its editor's encoding shows, while the other images had a capture step. That needs no test among few people."""
    kinds = [type(step) for step in edit.steps]
    since_the_edit = kinds[len(kinds) - kinds[::-1].index(EditStep) :]
    return CaptureStep in kinds and CaptureStep not in since_the_edit
