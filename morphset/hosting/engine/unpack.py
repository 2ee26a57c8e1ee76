"""Unpacking an entrant's archive. It runs as a program of its own, so that a hostile file cannot exhaust the engine."""

import errno
import stat
import sys
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

REFUSED = 3
"""The exit status for a faulty archive. The reason is on standard output."""
MAX_FILES, _MAX_DEPTH = 50_000, 40
_MEMORY, _CPU_SECONDS = 1 << 30, 600
_CHUNK = 1 << 20
_DEFLATE64 = 9
_NAME_IS_UTF8 = 0x800


class BadArchive(Exception):
    pass


@dataclass(frozen=True)
class Member:
    name: str
    kind: Literal["file", "folder", "link", "other"]
    open: Callable[[], IO[bytes] | None]
    link_target: str = ""


def unpack(archive: Path, folder: Path, most_mb: int) -> None:
    """Links are made last, so no file is ever written through one."""
    folder.mkdir()
    room = most_mb << 20
    links = []
    for number, member in enumerate(_members(archive), 1):
        if number > MAX_FILES:
            raise BadArchive(f"The archive has more than {MAX_FILES:,} files.")
        path = _place(member.name, folder)
        if member.kind == "other":
            raise BadArchive(f"{member.name!r} is a device or a pipe. An archive may hold files, folders and links.")
        if member.kind == "folder":
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.kind == "link":
            links.append((member, path))
            continue
        room -= _copy(member, path, room)
        if room < 0:
            raise BadArchive(f"Unpacked, the archive is over the limit of {most_mb} MB.")
    for member, path in links:
        path.symlink_to(member.link_target)
    for member, path in links:
        if not path.resolve().is_relative_to(folder.resolve()):
            raise BadArchive(f"The link {member.name!r} leads out of the archive's folder.")


def _place(name: str, folder: Path) -> Path:
    relative = PurePosixPath(name.replace("\\", "/"))  # some Windows programs write backslashes
    if relative.is_absolute() or ".." in relative.parts:
        raise BadArchive(f"The path {name!r} leads out of the archive's folder.")
    if len(relative.parts) > _MAX_DEPTH:
        raise BadArchive(f"The archive has folders more than {_MAX_DEPTH} deep.")
    return folder / relative


def _copy(member: Member, path: Path, room: int) -> int:
    """Counts the bytes that really come, since a header may lie. It stops just past `room`."""
    source = member.open()
    written = 0
    with path.open("wb") as target:
        while source and written <= room and (chunk := source.read(_CHUNK)):
            written += target.write(chunk)
    path.chmod(0o755)  # an archive from Windows does not say which files are programs
    return written


def _members(archive: Path) -> Iterator[Member]:
    if tarfile.is_tarfile(archive):
        return _tar_members(archive)
    if zipfile.is_zipfile(archive):
        return _zip_members(archive)
    raise BadArchive("The file is not a zip or tar archive, or it is cut short.")


def _zip_members(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as opened:
        for info in opened.infolist():
            read = partial(opened.open, info)
            if info.flag_bits & 1:
                raise BadArchive("The archive is protected by a password.")
            if info.compress_type == _DEFLATE64:
                raise BadArchive("The archive uses Deflate64, as Explorer does for large files. Pack it as .tar.gz.")
            name = _name_in_zip(info)
            if name.endswith(("/", "\\")):
                yield Member(name, "folder", read)
            elif stat.S_ISLNK(info.external_attr >> 16):
                yield Member(name, "link", read, read().read(4096).decode())
            else:
                yield Member(name, "file", read)


def _name_in_zip(info: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 without saying so, with accents apart from their letters. Explorer uses a DOS code page."""
    if not info.flag_bits & _NAME_IS_UTF8:
        with suppress(UnicodeError):
            return unicodedata.normalize("NFC", info.filename.encode("cp437").decode())
    return info.filename


def _tar_members(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive) as opened:
        for info in opened:
            read = partial(opened.extractfile, info)
            if info.isdir():
                yield Member(info.name, "folder", read)
            elif info.issym():
                yield Member(info.name, "link", read, info.linkname)
            else:  # a hard link is read from its earlier member, and becomes a copy
                yield Member(info.name, "file" if info.isfile() or info.islnk() else "other", read)


def main() -> None:
    import resource  # not on Windows, where no engine runs

    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    archive, folder, most_mb = sys.argv[1:]
    try:
        unpack(Path(archive), Path(folder), int(most_mb))
    except BadArchive as error:
        print(error)
        sys.exit(REFUSED)
    except Exception as error:  # damaged archives raise errors of many classes
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS):
            raise
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        print(f"The archive is damaged or cannot be unpacked ({cause}).")
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
