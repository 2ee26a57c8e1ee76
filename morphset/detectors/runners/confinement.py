"""The sandbox for each kind of detector: what it must be shown in order to work."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from morphset.detectors.runners.functions import WORKER, home_folder, is_onnx
from morphset.detectors.sandbox.bubblewrap import SYSTEM_PATH, Sandbox, find_bubblewrap
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.sandbox.software import our_python, python_on_path, show_program, show_python
from morphset.detectors.sandbox.view import View
from morphset.faces.models import MODELS, model_folder

_SCRIPT_SUFFIXES = (".py", ".sh", ".jar", ".r", ".m", ".js", ".pl", ".rb", ".jl")
_PROJECT_DEPTH = 3


def python_view(secrets: Iterable[Path]) -> View:
    """The system, our Python with its packages, and the face models that morphset's own functions load."""
    find_bubblewrap()
    view = View(secrets)
    show_python(view, our_python())
    view.show_whole(WORKER.parents[1])
    for model in MODELS.values():
        view.show_whole(model_folder() / model.file)
    return view


def python_environment() -> dict[str, str]:
    return {"MORPHSET_MODELS": str(model_folder()), "PATH": f"{our_python().executable.parent}:{SYSTEM_PATH}"}


def worker_sandbox(name: str, limits: Limits, secrets: Iterable[Path]) -> Sandbox:
    view = python_view(secrets)
    if is_onnx(name):
        view.show_whole(Path(name))
    else:
        where = name.rpartition(":")[0]
        view.show_named(home_folder(name))
        if where.endswith(".py") and Path(where).is_file():
            show_program(view, Path(where))
        _show_project(view, [home_folder(name)])
    return Sandbox(view, limits, Path.cwd(), python_environment() | _search_paths("LD_LIBRARY_PATH"))


def command_sandbox(words: list[str], limits: Limits, secrets: Iterable[Path]) -> tuple[Sandbox, list[str]]:
    """Also returns the command as it must be started in there."""
    view = python_view(secrets)
    program = Path(shutil.which(words[0]) or words[0]).absolute()
    names_python = words[0].startswith("python") and "/" not in words[0]
    python = python_on_path(words[0] if names_python else "python3") or our_python()
    show_python(view, python)
    if names_python:
        program = python.executable
    show_program(view, program)
    own_files = [program]
    for path in _paths_among(words[1:]):
        view.show_named(path)
        if path.suffix.lower() in _SCRIPT_SUFFIXES or (path.is_file() and os.access(path, os.X_OK)):
            show_program(view, path)
            own_files.append(path)
    # With `python -m package` or `sh -c ...`, no word names the detector's own file.
    names_no_file = len(own_files) == 1 and ("-m" in words or "-c" in words)
    _show_project(view, [Path.cwd()] if names_no_file else own_files)
    environment = python_environment() | _search_paths("PYTHONPATH", "LD_LIBRARY_PATH")
    environment["PATH"] = f"{python.executable.parent}:{environment['PATH']}"
    return Sandbox(view, limits, Path.cwd(), environment), [str(program), *words[1:]]


def _show_project(view: View, own_files: list[Path]) -> None:
    """A detector that is started from the top of its project finds code and weights by relative paths."""
    if any(path.absolute().is_relative_to(Path.cwd()) for path in own_files):
        view.show_code(Path.cwd(), depth=0 if view.is_general(Path.cwd()) else _PROJECT_DEPTH)


def _paths_among(words: list[str]) -> list[Path]:
    values = [word.partition("=")[2] if word.startswith("-") else word for word in words]
    # Path.exists raises for a word that is too long to be a path.
    existing = [Path(value).absolute() for value in values if os.path.exists(value)]  # noqa: PTH110
    return [path for path in existing if not path.resolve().is_relative_to("/proc")]


def _search_paths(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
