"""Finding a file by a path that was typed on another system."""

import os
import unicodedata
from collections import defaultdict
from functools import lru_cache
from pathlib import Path


def find_file(root: Path, given: str) -> Path:
    """A path typed on Windows or macOS may differ from the file's in letter case or in how accents are coded."""
    path = root / given
    if "\0" in given or len(given) > 1000 or max(len(os.fsencode(part)) for part in path.parts) > 255:
        return root
    if path.exists():
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        if not (found / part).exists():
            names = _names(found, found.stat().st_mtime_ns).get(_folded(part), []) if found.is_dir() else []
            if len(names) != 1:
                return path
            part = names[0]
        found /= part
    return found


class FileFinder:
    """Does `find_file` for the many files of a table, with one look into each folder, and gives absolute paths."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._folders: dict[str, tuple[str, dict[str, list[str]]] | None] = {}

    def __call__(self, given: str) -> str:
        given_folder, slash, name = given.rpartition("/")
        if given_folder + slash not in self._folders:
            self._folders[given_folder + slash] = self._listing(given_folder + slash)
        listing = self._folders[given_folder + slash]
        if listing and name.strip(".") and "\0" not in name and len(name) < 64:
            folder, names = listing
            alike = names.get(_folded(name))
            if alike is None or name in alike:
                return folder + name
        return str(find_file(self._root, given))

    def _listing(self, given: str) -> tuple[str, dict[str, list[str]]] | None:
        """None where only `find_file` can tell."""
        folder = find_file(self._root, given)
        if folder != self._root / given:
            return None
        start = str(folder).rstrip(os.sep) + os.sep
        try:
            return start, _names(folder, folder.stat().st_mtime_ns)
        except FileNotFoundError:
            return start, {}
        except OSError:
            return None


@lru_cache(maxsize=64)
def _names(folder: Path, _changed: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for entry in folder.iterdir():
        names[_folded(entry.name)].append(entry.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
