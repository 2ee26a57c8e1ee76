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


@lru_cache(maxsize=64)
def _names(folder: Path, _changed: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for entry in folder.iterdir():
        names[_folded(entry.name)].append(entry.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
