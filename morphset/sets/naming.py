"""Short names for the files and folders of one run."""

from collections.abc import Sequence
from pathlib import Path


def distinct_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's name without its suffix, with as much more of its path as tells it from the others."""
    choices = {}
    for path in paths:
        stem = path.name if path.is_dir() else path.stem
        folders = path.absolute().parent.parts[1:]
        with_folders = ["/".join([*folders[-count:], stem]) for count in range(1, len(folders) + 1)]
        choices[path] = [stem, path.name, *with_folders]
    names = {}
    for path, own in choices.items():
        taken = {name for other, theirs in choices.items() if other != path for name in theirs}
        names[path] = next((name for name in own if name not in taken), str(path))
    return names
