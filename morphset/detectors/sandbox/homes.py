"""What the sandbox shows each kind of detector, besides the system and our Python."""

import os
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

import morphset
from morphset.detectors.sandbox.bubblewrap import SYSTEM_PATH, Sandbox, find_bubblewrap
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.sandbox.own_folder import folder_of, show_whole
from morphset.detectors.sandbox.secrets import Secrets
from morphset.detectors.sandbox.software import our_python, python_on_path, show_python, show_python_of
from morphset.detectors.sandbox.view import View, is_general
from morphset.faces.models import MODELS, model_folder
from morphset.support.errors import MorphsetError

ENTRY = "/entry"
"""Where an upload or a model file lies in the sandbox."""
_PACKAGE = Path(morphset.__file__).resolve().parent
_SCRIPT_SUFFIXES = (".py", ".sh", ".jar", ".r", ".m", ".js", ".pl", ".rb", ".jl")
_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")


class Home(ABC):
    hint = ""
    """For the user whose detector failed in there."""

    @abstractmethod
    def sandbox(self, secrets: Secrets, limits: Limits) -> Sandbox: ...


class Upload(Home):
    """A folder that holds only what its entrant sent. The detector starts in it."""

    def __init__(self, folder: Path) -> None:
        self._mounts = {ENTRY: folder}

    def sandbox(self, secrets: Secrets, limits: Limits) -> Sandbox:
        environment = _environment() | {"LD_LIBRARY_PATH": f"{ENTRY}/lib", "PYTHONPATH": str(_PACKAGE.parent)}
        return Sandbox(_software(secrets), limits, Path(ENTRY), environment, self._mounts)


class OneFile(Upload):
    def __init__(self, file: Path) -> None:
        self._mounts = {f"{ENTRY}/{file.name}": file}


class _UsersCode(Home):
    """It keeps its paths, and starts in the current folder. `folder` is the one that the user has named."""

    def __init__(self, folder: Path | None) -> None:
        if folder is not None and not folder.is_dir():
            raise MorphsetError(f"There is no folder {folder}")
        self._named_folder = folder

    def _show_own_folder(self, view: View, own_file: Path | None) -> None:
        folder = self._named_folder or (folder_of(own_file, view) if own_file else None)
        if folder:
            show_whole(view, folder)
        if own_file and not view.shows(own_file.resolve()):
            raise MorphsetError(f"{own_file} does not lie in the detector's folder {folder}.")
        if own_file:
            view.show(own_file)  # with the links that lead to it
        self.hint = (
            f"It ran in the sandbox, which has no network and shows only installed software"
            f"{f' and {folder}, read-only' if folder else ''}. Name another folder with `detector_folder=`, "
            "or if you trust the detector, run it as you with `trust=True`."
        )


class UsersFunction(_UsersCode):
    def __init__(self, reference: str, folder: Path | None) -> None:
        super().__init__(folder)
        self._place = reference.rpartition(":")[0]

    def sandbox(self, secrets: Secrets, limits: Limits) -> Sandbox:
        view = _software(secrets)
        self._show_own_folder(view, Path(self._place) if self._place.endswith(".py") else _local_module(self._place))
        return Sandbox(view, limits, Path.cwd(), _environment("LD_LIBRARY_PATH"))


class UsersCommand(_UsersCode):
    """Files that the command names are shown too."""

    def __init__(self, words: list[str], folder: Path | None) -> None:
        super().__init__(folder)
        self._words = words

    def sandbox(self, secrets: Secrets, limits: Limits) -> Sandbox:
        view = _software(secrets)
        first = self._words[0]
        names_python = first.startswith("python") and "/" not in first
        python = python_on_path(first if names_python else "python3") or our_python()
        show_python(view, python)
        program = python.executable if names_python else Path(shutil.which(first) or first).absolute()
        if program.name.startswith("python") or "/" not in first:
            show_python_of(view, program)
        # The words of `sh -c "..."` name files too.
        words = [*self._words[1:], *(part for word in self._words[1:] for part in word.split())]
        named = _paths_among(words)
        scripts = [path for path in named if _is_script(path)]
        if "-m" in words[:-1] and (module := _local_module(words[words.index("-m") + 1])):
            scripts.insert(0, module)
        own_files = scripts if view.shows(program.resolve()) else [program]
        own_file = next((file for file in own_files if not view.shows(file.resolve().parent)), None)
        self._show_own_folder(view, own_file)
        if own_file:
            show_python_of(view, own_file)
        view.show(program)
        for path in named:
            if not view.shows(path.resolve()) and not is_general(path.resolve()):
                show_whole(view, path)
        environment = _environment("PYTHONPATH", "LD_LIBRARY_PATH")
        folders = [python.executable.parent, *([] if "/" in first else [program.parent])]
        environment["PATH"] = ":".join([*map(str, folders), environment["PATH"]])
        return Sandbox(view, limits, Path.cwd(), environment)


def _software(secrets: Secrets) -> View:
    """The system, our Python with its packages, and the face models that morphset's own functions load."""
    find_bubblewrap()
    view = View(secrets)
    view.show(_PACKAGE)
    show_python(view, our_python())
    for model in MODELS.values():
        view.show(model_folder() / model.file)
    return view


def _environment(*passed_on: str) -> dict[str, str]:
    ours = {"MORPHSET_MODELS": str(model_folder()), "PATH": f"{our_python().executable.parent}:{SYSTEM_PATH}"}
    return ours | {name: os.environ[name] for name in passed_on if name in os.environ}


def _local_module(name: str) -> Path | None:
    """The file of a module that lies in the current folder, or None for an installed one."""
    path = Path(*name.split("."))
    return next(
        (file for file in (Path(f"{path}.py"), path / "__init__.py", path / "__main__.py") if file.is_file()), None
    )


def _is_script(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() in _SCRIPT_SUFFIXES or os.access(path, os.X_OK))


def _paths_among(words: list[str]) -> list[Path]:
    values = [word.partition("=")[2] if word.startswith("-") else word for word in words]
    # Path.exists raises for a word that is too long to be a path.
    existing = [Path(value).absolute() for value in dict.fromkeys(values) if os.path.exists(value)]  # noqa: PTH110
    return [path for path in existing if not any(map(path.resolve().is_relative_to, _KERNEL_FOLDERS))]
