"""Unpacking an uploaded archive, and finding the entry in it."""

import subprocess
import sys
from pathlib import Path

from morphset.hosting.engine import nist, unpack
from morphset.hosting.engine.programs import STARTS
from morphset.hosting.engine.trial_run import EntryRejected
from morphset.support.errors import MorphsetError, some_of

_LEVELS = 4
"""Packing a folder puts everything one level down, and unpacking it and packing it again another."""


def entry_folder(archive: Path, most_mb: int) -> Path:
    """The one folder nearest to the archive's top that holds something to start."""
    top = _unpacked(archive, most_mb)
    level = [top]
    for _ in range(_LEVELS):
        found = [folder for folder in level if _holds_an_entry(folder)]
        if len(found) == 1:
            return found[0]
        if found:
            raise EntryRejected(f"The archive holds several entries, in {_listed(found, top)}. Pack only one.")
        level = [path for folder in level for path in _visible(folder) if path.is_dir() and not path.is_symlink()]
    files = [path for path in sorted(top.rglob("*")) if path.is_file() and not _is_litter(path.relative_to(top))]
    files.sort(key=lambda path: len(path.parts))
    raise EntryRejected(
        f"The archive needs one of these: {', '.join([*STARTS, nist.LIBRARIES, nist.DRIVER])}. "
        f"It holds {_listed(files, top) or 'no file'}."
    )


def _unpacked(archive: Path, most_mb: int) -> Path:
    folder = archive.with_name("unpacked")
    command = [sys.executable, "-I", "-X", "utf8", unpack.__file__, str(archive), str(folder), str(most_mb)]
    result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if result.returncode == unpack.REFUSED:
        raise EntryRejected(result.stdout.decode(errors="replace").strip()[:500])
    if result.returncode:
        raise MorphsetError(f"Unpacking ended with status {result.returncode}: {result.stderr[-300:]!r}")
    return folder


def _holds_an_entry(folder: Path) -> bool:
    return any((folder / name).is_file() for name in STARTS) or nist.is_submission(folder)


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not _is_litter(Path(path.name))]


def _is_litter(relative: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in relative.parts)


def _listed(paths: list[Path], top: Path) -> str:
    return some_of([path.relative_to(top).as_posix()[:100] for path in paths], most=10)
