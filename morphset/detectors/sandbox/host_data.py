"""Recognising files that belong to the host and not to a detector, wherever they lie and whatever their names."""

import re
from pathlib import Path

from morphset.support.files import IMAGE_SUFFIXES

# Photos, archives and reports could hold a copy of the test images together with their labels.
_SUFFIXES = {*IMAGE_SUFFIXES, ".pdf", ".html", ".xlsx", ".age", ".zip", ".tar", ".tgz", ".7z", ".sqlite3"}
_PACKED_TAR = (".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")
_FOLDER_MARKS = ("release.json", "truth.age", "manifest.jsonl", "ledger.json", "croissant.json", "records.csv")
_KEY = re.compile(rb"^\s*AGE-SECRET-KEY-1[0-9A-Z]{58}", re.MULTILINE)
_TRUTH_OR_MANIFEST = re.compile(rb'\A\s*\{\s*"salt"\s*:|"kind"\s*:\s*"(morph|bona_fide|probe)"')
_TABLE_OF_IMAGES = re.compile(rb"\A[^\n]*(task|subject|image|path|file)", re.IGNORECASE)


def is_host_folder(folder: Path) -> bool:
    """A dataset, a release or an export."""
    return any((folder / name).exists() for name in _FOLDER_MARKS)


def is_host_file(file: Path) -> bool:
    """A key, a photo, an archive, a report, a decrypted truth, a manifest, or a table of images or scores."""
    suffix = file.suffix.lower()
    if suffix in _SUFFIXES or file.name.lower().endswith(_PACKED_TAR):
        return True
    with file.open("rb") as opened:
        start = opened.read(4096).replace(b"\0", b"")  # PowerShell saves text as UTF-16
    if suffix in (".csv", ".tsv") and _TABLE_OF_IMAGES.search(start):
        return True
    if suffix != ".py" and _TRUTH_OR_MANIFEST.search(start):
        return True
    return bool(_KEY.search(start))
