"""What a sandboxed detector must not see, and the search for it in a folder that it would be shown."""

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from morphset.manifests.journal import BESIDE_A_TABLE
from morphset.support.files import sha256_file

_FOLDER_MARKS = {
    "truth.age": "a release",
    "ledger.json": "a dataset",
    "croissant.json": "an export",
    BESIDE_A_TABLE: "the journal of a sealed table",
}
_KEY = re.compile(rb"^[^\w\n]*AGE-SECRET-KEY-1[0-9A-Z]{58}", re.MULTILINE)
_TRUTH_OR_MANIFEST = re.compile(rb'\A\s*\{\s*"salt"\s*:|\A\s*\{[^\n]*"kind"\s*:\s*"(morph|bona_fide|probe)"')
_RANDOM_NAME = re.compile(rb"[0-9a-f]{16,}")
_BYTES_READ = 1 << 16
"""Of each file. A list of the test's tasks names some of them this early."""


class Secrets:
    """`paths` are known to be secret. `names` and `images` are the test's, and no file may list or copy them."""

    def __init__(self, paths: Iterable[Path], names: Iterable[str] = (), images: Collection[Path] = ()) -> None:
        self.paths = {path.resolve() for path in paths if path.exists()}
        self._names = {found for name in names for found in _RANDOM_NAME.findall(name.encode())}
        self._images = images

    def hide(self, path: Path) -> bool:
        return not self.paths.isdisjoint((path, *path.parents))

    def find_in(self, path: Path) -> str | None:
        """The first secret in a file or folder, in words."""
        for secret in sorted(self.paths):
            if secret.is_relative_to(path) or path.is_relative_to(secret):
                return f"{secret}, which belongs to the test"
        if path.is_file():
            return self._in_file(path)
        for parent, folders, files in os.walk(path):
            if "pyvenv.cfg" in files and Path(parent) != path:  # installed software is too large to search
                folders.clear()
            if marks := [kind for name, kind in _FOLDER_MARKS.items() if name in (*files, *folders)]:
                return f"{marks[0]} in {parent}"
            for name in sorted(files):
                if found := self._in_file(Path(parent, name)):
                    return found
        return None

    def _in_file(self, file: Path) -> str | None:
        if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
            return None
        with file.open("rb") as opened:
            start = opened.read(_BYTES_READ).replace(b"\0", b"")  # PowerShell saves text as UTF-16
        if _KEY.search(start):
            return f"the key {file}"
        if _TRUTH_OR_MANIFEST.search(start):
            return f"{file}, which holds a dataset's records"
        if not self._names.isdisjoint(_RANDOM_NAME.findall(start + os.fsencode(f" {file.name}"))):
            return f"{file}, which names tasks of the test"
        same_size = self._images_by_size.get(file.stat().st_size, [])
        if same_size and sha256_file(file) in map(sha256_file, same_size):
            return f"{file}, which is an image of the test"
        return None

    @cached_property
    def _images_by_size(self) -> dict[int, list[Path]]:
        by_size: dict[int, list[Path]] = {}
        for image in self._images:
            by_size.setdefault(image.stat().st_size, []).append(image)
        return by_size
