"""The one cache of what has been measured in image files.

It holds biometric data. A file's name holds the SHA-256 of every image that it came from, which is how a
withdrawal finds it. Nothing is kept of an image in a release.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from morphset.faces.decode import read_bytes
from morphset.manifests.folder import DERIVED, LATENTS, PRIVATE, read_info
from morphset.sets.release import is_release
from morphset.support.files import hashes_in_name, inside, sha256_bytes, user_cache, write_atomic
from morphset.support.folders import make_private

_OF_OTHER_SETS = "derived"
"""In the user's cache."""


@dataclass(frozen=True)
class Entry:
    images: Sequence[Path]
    home: Path | None
    """None if nothing may be kept of these images."""
    name: Path

    def read(self) -> bytes | None:
        try:
            return (self.home / self.name).read_bytes() if self.home else None
        except OSError:
            return None

    def write(self, data: bytes) -> None:
        # An image that has vanished meanwhile may have been withdrawn, and must leave nothing behind.
        if self.home and all(image.is_file() for image in self.images):
            with suppress(OSError):  # a full or read-only cache costs time, and never the result
                write_atomic(make_private(self.home) / self.name, data)


class ImageCache:
    """A dataset's images have theirs in its private folder, whatever table lists them, and others in the user's."""

    def __init__(self, keeps: bool = True) -> None:
        self._keeps = keeps
        self._home_of_folder = cache(_home_of)
        self._home_of = cache(self._find_home)

    def _find_home(self, image: Path) -> Path | None:
        return self._home_of_folder(Path(os.path.normpath(image.absolute())).parent, image.resolve().parent)

    def entry(self, kind: str, images: Sequence[Path], hashes: Sequence[str], suffix: str) -> Entry:
        """The place for one kind of measurement of an image, or of several together."""
        homes = set(map(self._home_of, images if self._keeps else ()))
        # No single withdrawal could find a file that came from two datasets.
        return Entry(images, homes.pop() if len(homes) == 1 else None, Path(kind, "-".join(hashes) + suffix))


def sha256_of_image(image: Path) -> str:
    """A study asks for it once for each detector, so an unchanged file is read only once."""
    try:
        facts = image.stat()
    except OSError:
        return sha256_bytes(read_bytes(image))  # which says why it cannot be read
    return _sha256(image, (facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))


@lru_cache(maxsize=100_000)
def _sha256(image: Path, _version: tuple[int, ...]) -> str:
    return sha256_bytes(read_bytes(image))


def entry_in_dataset(root: Path, kind: str, image: Path, sha256: str, suffix: str) -> Entry:
    """For a dataset's own work, which begins before its folder can be told for one."""
    return Entry([image], root / DERIVED if (root / PRIVATE).is_dir() else None, inside(Path(kind), sha256 + suffix))


def cached_files(root: Path, hashes: Collection[str]) -> list[Path]:
    """What must go when the person in these photos and images withdraws from the dataset in `root`.

    That includes all that was measured in other sets, since a copy or a morph of their face has a hash of its own.
    """
    paths = (path for folder in (root / LATENTS, root / PRIVATE, user_cache()) for path in sorted(folder.rglob("*")))
    of_other_sets = user_cache() / _OF_OTHER_SETS
    wanted = set(hashes)
    return [
        path
        for path in paths
        if (path.is_relative_to(of_other_sets) or not wanted.isdisjoint(hashes_in_name(path))) and path.is_file()
    ]


def _home_of(folder: Path, real_folder: Path) -> Path | None:
    """The cache for the images in a folder. The two folders differ where a link leads to an image."""
    folders_above = [real_folder, *real_folder.parents, folder, *folder.parents]
    if any(is_release(above) for above in folders_above):
        return None
    for above in folders_above:
        if read_info(above) is not None and os.access(above, os.W_OK):
            return above / DERIVED
    return user_cache() / _OF_OTHER_SETS
