"""Reading users' files, and writes that leave either the whole result or none."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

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
    except PermissionError as error:
        if os.name == "nt" and path.exists():
            raise MorphsetError(f"{path} cannot be replaced. Close it in any program that has it open.") from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def private_partial(path: Path) -> Path:
    """Where `write_private` writes first. The name is fixed, so that what a kill leaves can be found again."""
    return path.with_name(f".{path.name[:100]}{PARTIAL_SUFFIX}")


def write_private(path: Path, data: bytes | str) -> None:
    """Write a file that only its owner can read, such as a key or a page with faces, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = private_partial(path)
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600, exist_ok=False)
        with partial.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
    as_on_windows = PureWindowsPath(relative)  # knows both slashes, and drive letters
    if as_on_windows.anchor or ".." in as_on_windows.parts:
        raise MorphsetError(f"The path {relative!r} leads out of {root}")
    return root / relative


def sha256_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hashes_in_name(path: Path) -> list[str]:
    return re.findall(r"[0-9a-f]{64}", path.name)


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_problems(root: Path, hashes: dict[str, str]) -> Iterator[str]:
    """One line for each file that is missing or has another SHA-256."""
    for name, sha256 in hashes.items():
        path = inside(root, name)
        if not path.is_file():
            yield f"{name} is missing"
        elif sha256_file(path) != sha256:
            yield f"{name} has changed: its SHA-256 differs"
