"""The one folder that a user's detector is shown, whole and read-only."""

import os
import re
from pathlib import Path

from morphset.detectors.sandbox.software import show_python_of
from morphset.detectors.sandbox.view import View, is_general
from morphset.support.errors import MorphsetError

_PARTS_OF_A_PROJECT = ("src", "source", "code", "bin", "scripts", "tools", "lib")
_ADVICE = "Keep the detector in a folder of its own, or name that folder with `detector_folder=`."


def folder_of(file: Path, view: View) -> Path:
    """The folder that is plainly a program's own: that of its file, or the project above `src`, `bin` or a package."""
    folder = file.resolve().parent
    while _is_part(folder) and not is_general(folder.parent):
        folder = folder.parent
    if is_general(folder):
        raise MorphsetError(f"{file} lies in {folder}, among other things that a detector must not see. {_ADVICE}")
    if Path.cwd() in folder.parents and (wanted := _named_outside(file, folder, view)):
        raise MorphsetError(f"{file} seems to read {wanted}, which lies outside its folder {folder}. {_ADVICE}")
    return folder


def show_whole(view: View, path: Path) -> None:
    """Nothing in it is hidden, since a detector might carry on without it. So nothing in it may be secret."""
    real = path.resolve()
    if secret := view.secrets.find_in(real):
        raise MorphsetError(
            f"The sandbox would show the detector all of {path}, and with it {secret}. Move that away. {_ADVICE}"
        )
    view.show(path)
    links = []
    for parent, folders, files in os.walk(real):
        if "pyvenv.cfg" in files:
            show_python_of(view, Path(parent, "bin/python"))
            view.show(Path(parent, "bin/python"))
            folders.clear()
        links += [entry for name in (*folders, *files) if (entry := Path(parent, name)).is_symlink()]
    for link in links:
        if link.exists() and not view.shows(link.resolve()):
            raise MorphsetError(
                f"{link} is a link to {link.resolve()}, which the sandbox does not show. Copy that into {path}."
            )


def _is_part(folder: Path) -> bool:
    marks = ("__init__.py", "pyvenv.cfg")
    return folder.name.lower() in _PARTS_OF_A_PROJECT or any((folder / mark).is_file() for mark in marks)


def _named_outside(script: Path, folder: Path, view: View) -> str | None:
    """A relative path in a script that leads, from the current folder, to something outside the script's own."""
    with script.open("rb") as file:
        text = file.read(1 << 20).decode(errors="replace")
    for name in re.findall(r"""["'](?:\./)?([\w-][\w.-]{0,200})["'/]""", text):
        path = Path(name).resolve()
        is_outside = path.exists() and not folder.is_relative_to(path) and not (folder / name).exists()
        if is_outside and not view.shows(path) and not view.secrets.find_in(path):
            return name
    return None
