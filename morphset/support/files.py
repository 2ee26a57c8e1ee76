"""Reading users' files, and writes that leave either the whole result or none."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from morphset.support.errors import MorphsetError

PARTIAL_SUFFIX = ".morphset-partial"
IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".jp2", ".j2k", ".jpx"),
    *(".ppm", ".pgm", ".pnm", ".bmp", ".gif", ".heic", ".heif", ".avif"),
}


def write_atomic(path: Path, data: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    try:
        partial.write_bytes(data.encode() if isinstance(data, str) else data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A scratch folder that becomes `target` once it is whole. An existing one must be empty."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise MorphsetError(f"{target} already exists and is not empty; choose a new folder.")
    target = target.resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.replace(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def user_cache() -> Path:
    """Where faces are cached when there is no dataset folder to keep them in."""
    return Path(os.environ.get("MORPHSET_CACHE") or user_cache_path("morphset") / "cache").expanduser().absolute()


def require_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise MorphsetError(f"There is no file {path}")
    if path.stat().st_size > limit:
        raise MorphsetError(f"{path} is over the limit of {limit >> 20} MB")


def read_text(path: Path, limit: int) -> str:
    from bs4 import UnicodeDammit

    require_size(path, limit)
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def visible_files(folder: Path, images_only: bool = False) -> Iterator[Path]:
    """Files at any depth in order of name, without what macOS and Windows leave behind."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        if any(above.samefile(parent) for above in Path(parent).parents if above.is_relative_to(folder)):
            folders.clear()  # a link that leads back up
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX", "@eaDir")))
        for name in sorted(files):
            litter = name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini")
            if not litter and (not images_only or Path(name).suffix.lower() in IMAGE_SUFFIXES):
                yield Path(parent, name)


def inside(root: Path, relative: str) -> Path:
    """A path that a stored file names, which must not lead out of its folder."""
    if relative.startswith("/") or ".." in relative.split("/"):
        raise MorphsetError(f"The path {relative!r} leads out of {root}")
    return root / relative


def sha256_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
