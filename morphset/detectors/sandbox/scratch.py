"""Putting the writable files of a sandbox back as they were after the detector had loaded.

The detector chooses the names in there, so everything is opened relative to its folder, and no link is followed.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class _Folder:
    mode: int
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    files: dict[str, tuple[int, bytes]] = field(default_factory=dict)
    """The mode and the content of each."""
    links: dict[str, str] = field(default_factory=dict)
    mounts: set[str] = field(default_factory=set)


class Scratch:
    """One writable file system, without what is mounted on it. Whatever cannot be kept or put back raises OSError."""

    def __init__(self, root: Path, most_bytes: int) -> None:
        self._root = root
        self._bytes_left = most_bytes
        with _opened(root) as folder:
            self.device = os.fstat(folder).st_dev
            self._saved = self._read(folder)

    def restore(self) -> None:
        with _opened(self._root) as folder:
            if os.fstat(folder).st_dev != self.device:
                raise OSError(errno.EXDEV, "the sandbox has gone")
            _restore(folder, self._saved)

    def _read(self, folder: int) -> _Folder:
        saved = _Folder(os.fstat(folder).st_mode)
        for name in os.listdir(folder):
            facts = os.lstat(name, dir_fd=folder)
            self._bytes_left -= facts.st_size if facts.st_dev == self.device else 0
            if facts.st_dev != self.device:
                saved.mounts.add(name)
            elif stat.S_ISDIR(facts.st_mode):
                with _opened(name, folder) as inner:
                    saved.folders[name] = self._read(inner)
            elif stat.S_ISLNK(facts.st_mode):
                saved.links[name] = os.readlink(name, dir_fd=folder)
            elif stat.S_ISREG(facts.st_mode) and self._bytes_left >= 0:
                with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
                    saved.files[name] = facts.st_mode, file.read(facts.st_size)
            else:
                raise OSError(errno.EINVAL, f"{name} is no ordinary file")
        return saved


def _restore(folder: int, saved: _Folder) -> None:
    """Files are made anew, so that nothing hides in their attributes."""
    os.chmod(folder, stat.S_IMODE(saved.mode))
    present = set(os.listdir(folder))
    if not present.issuperset(saved.mounts) or os.listxattr(folder):
        raise OSError(errno.EINVAL, "a folder cannot be put back")
    for name in present - saved.mounts - set(saved.folders):
        if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            shutil.rmtree(name, dir_fd=folder)
        else:
            os.unlink(name, dir_fd=folder)
    for name, inner_saved in saved.folders.items():
        with _opened(name, folder) as inner:
            _restore(inner, inner_saved)
    for name, target in saved.links.items():
        os.symlink(target, name, dir_fd=folder)
    for name, (mode, content) in saved.files.items():
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with os.fdopen(os.open(name, flags, mode & 0o777, dir_fd=folder), "wb") as file:
            file.write(content)
    os.utime(folder)


@contextmanager
def _opened(name: str | Path, parent: int | None = None) -> Iterator[int]:
    follows = 0 if parent is None else os.O_NOFOLLOW
    folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | follows, dir_fd=parent)
    try:
        yield folder
    finally:
        os.close(folder)
