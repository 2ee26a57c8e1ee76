"""Copies of images that were handed out and will be needed again, even if a rebuild replaces them.

A reissued release must show the pixels that the first one did, and an edit belongs to the pixels that were exported.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from morphset.manifests.folder import KEPT, DatasetFolder, read_json
from morphset.manifests.records import Record
from morphset.support.files import write_atomic


def keep(dataset: DatasetFolder, records: Iterable[Record]) -> None:
    """Each record is written before its image, so that a withdrawal can trace every image."""
    for record in records:
        copy = record.replace(path=f"{KEPT}/{record.sha256}{Path(record.path).suffix}")
        if dataset.file(copy).exists() and listing_of(dataset.root, record).exists():
            continue
        write_atomic(listing_of(dataset.root, record), copy.model_dump_json() + "\n")
        try:
            os.link(dataset.file(record), dataset.file(copy))  # takes no space while the original is there
        except OSError:
            write_atomic(dataset.file(copy), dataset.file(record).read_bytes())


def listing_of(root: Path, record: Record) -> Path:
    return root / KEPT / f"{record.id}.json"


def read_kept(root: Path) -> list[Record]:
    """The records as they were when they were handed out, with the paths of the copies."""
    return [read_json(path, Record) for path in sorted((root / KEPT).glob("*.json"))]
