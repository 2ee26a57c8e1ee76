"""What a dataset stores about its round trips: the pages that were printed, and the images that came back."""

import re
from pathlib import Path

from pydantic import BaseModel

from morphset.manifests.folder import IMPORTED, MANIFEST, SHEETS, read_json, read_lines
from morphset.manifests.records import Record
from morphset.manifests.steps import ScanStep
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import inside

_OUR_NAME = re.compile(r"[0-9a-f]{16}\.(png|json)")


class PrintedPage(BaseModel):
    paper: str
    photos: list[Record | None]
    """In the order of the page's places. None is someone who has withdrawn."""


def page_listing(root: Path, code: str) -> Path:
    return inside(root / SHEETS, f"{code}.json")


def listing_of(root: Path, record: Record) -> Path:
    return inside(root / IMPORTED, f"{record.id}.json")


def read_listings(root: Path) -> list[Record]:
    """The record that lies beside each imported image. It is written first, so its image may not be there yet."""
    paths = sorted((root / IMPORTED).glob("*.json"))
    return [read_json(path, Record) for path in paths if _OUR_NAME.fullmatch(path.name)]


def read_imported(root: Path) -> list[Record]:
    """Every import that the manifest has, and those that are stored whole but not yet published."""
    published = read_lines(root / MANIFEST, Record) if (root / MANIFEST).exists() else []
    imports = {record.id: record for record in published if record.origin == "imported"}
    for record in read_listings(root):
        if record.id in imports or inside(root, record.path).exists():
            imports[record.id] = record
    return [with_printed_hash(root, imports[name]) for name in sorted(imports)]


def with_printed_hash(root: Path, record: Record) -> Record:
    """A scan in format 1 does not say which pixels were printed, but the listing of its page does."""
    scan = record.step(ScanStep)
    if record.parent_sha256 or not scan or not page_listing(root, scan.page).exists():
        return record
    printed = read_json(page_listing(root, scan.page), PrintedPage).photos[scan.photo - 1]
    return record.replace(parent_sha256=printed.sha256) if printed else record


def require_imported_files(root: Path, imports: list[Record]) -> None:
    if missing := [record.path for record in imports if not inside(root, record.path).is_file()]:
        raise MorphsetError(
            f"Imported images are missing from {root}, and cannot be made again: {some_of(missing)}. Restore them from "
            f"a backup or import them again. If they are lost, run `morphset.import_files()` on it with "
            "`forget_missing=True`."
        )


def stray_files(root: Path, imports: list[Record]) -> list[Path]:
    """What an interrupted import left that belongs to none of these records."""
    ids = {record.id for record in imports}
    paths = sorted((root / IMPORTED).glob("*"))
    return [path for path in paths if _OUR_NAME.fullmatch(path.name) and path.stem not in ids]
