"""Choosing a dataset's digital images for a printer or an editor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.specs import is_headline, is_headline_kind
from morphset.manifests.records import SPLITS, Record
from morphset.pipelines.review.worksheet import request_for_retouching
from morphset.sharing.exports import chosen_splits
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import read_text


@dataclass(frozen=True)
class Selection:
    """With nothing set: every bona fide image and headline morph. Methods and quality narrow the morphs."""

    splits: Sequence[str] = ()
    methods: Sequence[str] = ()
    quality: str | None = None
    ids: Path | None = None
    """Any text file that holds record ids, such as a protocol list."""
    sent_for_retouching: bool = False
    """Only the morphs that a reviewer sent."""

    def of(self, dataset: DatasetFolder) -> list[Record]:
        documents = [record for record in dataset if record.medium == "digital" and record.kind != "probe"]
        methods = sorted({record.method for record in documents if record.method})
        splits = chosen_splits(self.splits, SPLITS)
        wanted = _known("method", self.methods, methods)
        qualities = _known("quality", [self.quality] if self.quality else [], ("high", "low", "unknown"))
        if self.ids:
            listed = set(re.findall(r"\b[0-9a-f]{16}\b", read_text(self.ids, 256 << 20).lower()))
            if absent := sorted(listed - dataset.by_id.keys()):
                raise MorphsetError(f"{self.ids} names records that are not in the dataset: {some_of(absent)}")
            documents = [record for record in documents if record.id in listed]
        elif self.sent_for_retouching:
            documents = list(filter(request_for_retouching, documents))
        else:
            documents = [record for record in documents if self._is_of_a_wanted_kind(record, dataset)]

        def fits(record: Record) -> bool:
            return record.kind != "morph" or (record.method in wanted and record.quality in qualities)

        chosen = [record for record in documents if record.split in splits and fits(record)]
        if not chosen:
            raise MorphsetError("No digital image of the dataset fits this choice.")
        return chosen

    def _is_of_a_wanted_kind(self, record: Record, dataset: DatasetFolder) -> bool:
        """A method that is named is taken even if it is easy or set apart."""
        if self.methods:
            return not record.refused and is_headline_kind(record, [])
        return is_headline(record, dataset.info.easy_methods)


def require_current(dataset: DatasetFolder, records: list[Record]) -> None:
    """Records that were chosen before the dataset was locked must still be in it."""
    if any(record.id not in dataset.by_id for record in records):
        raise MorphsetError(f"Another command has just changed {dataset.root}; run this one again.")


def _known(what: str, given: Sequence[str], choices: Sequence[str]) -> Sequence[str]:
    if absent := [name for name in given if name.lower() not in choices]:
        raise MorphsetError(unknown(what, absent[0], choices))
    return [name.lower() for name in given] or choices
