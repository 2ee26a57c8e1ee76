"""Formats 1 and 2 kept each image's measurement under its record's id, apart from the rest of the cache.

They are worth keeping: they may hold embeddings of a user's matcher that is no longer at hand.
"""

import shutil
from pathlib import Path

from morphset.manifests.folder import DERIVED, PRIVATE, DatasetFolder
from morphset.manifests.records import Record
from morphset.support.files import inside
from morphset.support.folders import make_private

_BY_ID = f"{PRIVATE}/measured"


def measured_by_id(root: Path, record: Record) -> Path:
    return inside(root / _BY_ID, f"{record.id}.json")


def move_measurements(dataset: DatasetFolder) -> None:
    root = dataset.root
    if not (root / _BY_ID).is_dir():
        return
    cache = make_private(root / DERIVED) / "measured"
    cache.mkdir(exist_ok=True)
    for record in dataset:
        old, new = measured_by_id(root, record), inside(cache, f"{record.sha256}.json")
        if old.is_file() and not new.exists():
            old.rename(new)
    shutil.rmtree(root / _BY_ID)
