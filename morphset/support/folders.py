"""Folders that only their owner can read, and new folders that are filled whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from morphset.support.errors import MorphsetError

_FILLING = ".morphset-filling"
"""The folder inside a target in which its content is written."""
_MOVING = ".morphset-moving"
"""Lists the finished content while it is moved up into the target."""
_OTHERS = 0o077


def is_open_to_others(path: Path) -> bool:
    return bool(path.stat().st_mode & _OTHERS)


def close_to_others(path: Path) -> None:
    # Some file systems, such as a memory stick's, have no permissions to set.
    with suppress(PermissionError):
        path.chmod(path.stat().st_mode & ~_OTHERS)


def make_private(folder: Path) -> Path:
    """Create a folder that only its owner can enter, or close an existing one to other users."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    close_to_others(folder)
    return folder


def is_partial(target: Path) -> bool:
    """Whether `new_folder` was cut short there."""
    return (target / _FILLING).is_dir() or (target / _MOVING).is_file()


def discard_partial(target: Path) -> None:
    """Remove what an interrupted `new_folder` wrote, and nothing else."""
    if not is_partial(target):
        return
    with suppress(FileNotFoundError, json.JSONDecodeError):
        ours = json.loads((target / _MOVING).read_bytes())
        for path in target.iterdir():
            if path.name in ours and path.is_dir():
                shutil.rmtree(path)
            elif path.name in ours:
                path.unlink()
    (target / _MOVING).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(target / _FILLING)


def require_empty(target: Path) -> None:
    discard_partial(target)
    if not target.exists():
        return
    if not target.is_dir() or any(path.name != "lost+found" for path in target.iterdir()):
        raise MorphsetError(f"{target} already exists and is not empty; choose a new folder.")


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A scratch folder whose content moves into `target` once it is whole. An existing target must be empty.

    The scratch folder lies inside the target. So a mount point can be filled, an existing folder keeps its
    permissions, and whatever an interruption leaves can be found again.
    """
    require_empty(target)
    existed = target.exists()
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = target / _FILLING
    try:
        scratch.mkdir(mode=0o700)
        yield scratch
        content = sorted(scratch.iterdir())
        (target / _MOVING).write_text(json.dumps([path.name for path in content]), encoding="utf-8")
        for path in content:
            if is_open_to_others(target):
                close_to_others(path)
            path.rename(target / path.name)
        scratch.rmdir()
        (target / _MOVING).unlink()
    except BaseException:
        discard_partial(target)
        if not existed:
            with suppress(OSError):
                target.rmdir()
        raise
