"""The libraries and models that a build runs on. With others, the same steps may give other pixels."""

import inspect
import shutil
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from morphset.faces.models import CORE, MODELS, model_folder
from morphset.manifests.folder import PRIVATE, read_info
from morphset.morphers.registry import get_morpher
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_file, write_atomic
from morphset.support.seeds import digest

REVISION = 1
"""Raised whenever our own code would give other pixels for the same steps."""
_LIBRARIES = ("dlib-bin", "mediapipe", "numba", "numpy", "onnxruntime", "opencv-contrib-python", "pillow", "scipy")
_PLUG_IN = "method: "
_MARK = "environment"
"""The file in a dataset's private folder that says which environment filled the caches beside it."""


def models_of(methods: Iterable[str]) -> list[str]:
    """Those from the model store."""
    named = (str(name) for method in methods for name in get_morpher(method).models if name in MODELS)
    return list(dict.fromkeys([*CORE, *named]))


def model_hashes(methods: Sequence[str]) -> dict[str, str]:
    """A plug-in's own model that is only a name has no hash."""
    hashes = {MODELS[name].file: MODELS[name].sha256 for name in models_of(methods)}
    for method in methods:
        for model in get_morpher(method).models:
            if model not in MODELS:
                hashes[f"{_PLUG_IN}{method}, {Path(model).name}"] = _own_hash(method, model)
    return hashes


def _own_hash(method: str, model: str | Path) -> str:
    """A relative path starts from the plug-in's module, or from the model folder."""
    home = Path(inspect.getfile(type(get_morpher(method)))).parent
    for file in (home / model, model_folder() / model):
        if file.is_file():
            return _file_hash(file, file.stat().st_mtime_ns)
    if isinstance(model, Path):
        raise MorphsetError(f"The method {method} needs the model {model}, but there is no such file.")
    return ""


@cache
def _file_hash(file: Path, _changed: int) -> str:
    return sha256_file(file)


def library_versions(methods: Sequence[str], matchers: Iterable[str] = ()) -> dict[str, str]:
    libraries = list(_LIBRARIES)
    if any(MODELS[name].extra == "gan" for name in models_of(methods)):
        libraries.append("torch")
    if any(name.startswith("deepface:") for name in matchers):
        libraries.append("deepface")
    versions = {name: _version(name) for name in libraries}
    for method in methods:
        morpher = get_morpher(method)
        if morpher.package or morpher.version:
            versions[_PLUG_IN + method] = f"{morpher.package} {morpher.version}".strip()
    return versions


def environment_of(method: str | None) -> str:
    """A digest of all that shapes the pixels of one method's images, or of portraits. It is part of their ids."""
    methods = [method] if method else []
    return digest(REVISION, library_versions(methods), model_hashes(methods))


@cache
def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # another distribution provides the module
        return "unknown"


def drop_stale_caches(root: Path) -> None:
    """After an upgrade, faces are found and images are made and measured anew, so the recorded versions are true."""
    mark = root / PRIVATE / _MARK
    info = read_info(root)
    recorded = info.versions if info else {}
    libraries = [name for name in recorded if name != "morphset" and not name.startswith(_PLUG_IN)]
    upgraded = any(_version(name) != recorded[name] for name in libraries)
    if info:  # a plug-in's models shape only its own images, which get new ids
        stored = {(file, sha256) for file, sha256 in info.models.items() if not file.startswith(_PLUG_IN)}
        upgraded |= not stored <= {(model.file, model.sha256) for model in MODELS.values()}
    if not upgraded and mark.exists() and mark.read_text("utf-8") == environment_of(None):
        return
    mark.unlink(missing_ok=True)
    for path in (root / PRIVATE).glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
    write_atomic(mark, environment_of(None))
