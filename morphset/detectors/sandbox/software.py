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
    view.show(python.executable)
    for prefix in python.prefixes:
        view.show_installation(prefix)
    for entry in python.import_path:
        if entry.name in _PACKAGE_FOLDERS:
            view.show(entry)
            for project in _editable_projects(entry):
                _show_modules(view, project)
                _show_modules(view, project / "src")
        elif not view.shows(entry.resolve()):
            _show_modules(view, entry)


def show_python_of(view: View, program: Path) -> None:
    """The Python installation that a program is part of, links to, or names in its first line."""
    for path in (program.absolute(), program.resolve(), *_interpreter(program)):
        if path.parent.name == "bin" and any(path.parent.parent.glob("lib/python3*")):
            view.show_installation(path.parent.parent)


def _show_modules(view: View, folder: Path) -> None:
    """What can be imported from a folder on the import path, but for a package that holds a secret."""
    packages = [file.parent for file in folder.glob("*/__init__.py")]
    for module in (*folder.glob("*.py"), *folder.glob("*.so"), *packages):
        real = module.resolve()
        if not module.is_symlink() and not view.shows(real) and not view.secrets.find_in(real):
            view.show(module)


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
