"""Finding the interpreters and installed packages that a detector needs."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from morphset.detectors.sandbox.view import View

_DESCRIBE = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, *filter(None, sys.path), sep='\\n')"
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class Python:
    executable: Path
    prefixes: list[Path]
    import_path: list[Path]


def our_python() -> Python:
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    # `python -m morphset` puts the current folder on the path, though nothing is installed there.
    import_path = [Path(entry).absolute() for entry in sys.path]
    return Python(Path(sys.executable), prefixes, [entry for entry in import_path if entry != Path.cwd()])


def python_on_path(name: str) -> Python | None:
    """It is asked where it lives, as it may be a launcher such as pyenv's. The PATH is the user's, so that is safe."""
    found = shutil.which(name)
    if found is None or not Path(found).is_absolute():
        return None
    answer = subprocess.run([found, "-c", _DESCRIBE], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if answer.returncode:
        return None
    executable, prefix, base_prefix, *import_path = map(Path, answer.stdout.splitlines())
    return Python(executable, [prefix, base_prefix], import_path)


def show_python(view: View, python: Python) -> None:
    view.show_whole(python.executable)
    for prefix in python.prefixes:
        view.show_installation(prefix)
    for entry in python.import_path:
        if entry.name in _PACKAGE_FOLDERS:
            view.show_whole(entry)
            for project in _editable_projects(entry):
                view.show_code(project)
                view.show_code(project / "src")
        elif not view.shows(entry.resolve()):
            view.show_code(entry)


def show_program(view: View, program: Path) -> None:
    """A program, with the installation that it is part of, or else with the files beside it."""
    real = program.resolve()
    view.show_named(program)
    for path in (program.absolute(), real, *_interpreter(real)):
        if _is_part_of_a_python(path):
            view.show_installation(path.parent.parent)
    if view.shows(real.parent):
        return
    has_own_libraries = real.parent.name == "bin" and (real.parent.parent / "lib").is_dir()
    if has_own_libraries and not view.is_general(real.parent.parent):
        view.show_named(real.parent.parent)
    else:
        view.show_named(real.parent)


def _is_part_of_a_python(program: Path) -> bool:
    return program.parent.name == "bin" and any(program.parent.parent.glob("lib/python3*"))


def _interpreter(script: Path) -> list[Path]:
    """The Python that a script's first line names, and the one that it links to."""
    if not os.access(script, os.R_OK):
        return []
    with script.open("rb") as file:
        first_line = file.readline(500)
    words = first_line.removeprefix(b"#!").split()
    if not first_line.startswith(b"#!") or not words:
        return []
    interpreter = Path(os.fsdecode(words[0]))
    if not interpreter.name.startswith("python") or not interpreter.is_file():
        return []
    return [interpreter, interpreter.resolve()]


def _editable_projects(packages: Path) -> list[Path]:
    origins = [json.loads(file.read_bytes()) for file in packages.glob("*.dist-info/direct_url.json")]
    editable = [origin["url"] for origin in origins if origin.get("dir_info", {}).get("editable")]
    return [Path(url2pathname(urlparse(url).path)) for url in editable]
