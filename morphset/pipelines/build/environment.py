"""The libraries and models that a build runs on. With others, the same steps may give other pixels."""

import shutil
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from morphset.faces.models import CORE, MODELS
from morphset.manifests.folder import PRIVATE, read_info
from morphset.morphers.registry import get_morpher
from morphset.support.files import write_atomic
from morphset.support.seeds import digest

REVISION = 1
"""Raised whenever our own code would give other pixels for the same steps."""
_LIBRARIES = ("dlib-bin", "mediapipe", "numba", "numpy", "onnxruntime", "opencv-contrib-python", "pillow", "scipy")
_MARK = "environment"
"""The file in a dataset's private folder that says which environment filled the caches beside it."""


def models_of(methods: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*CORE, *(name for method in methods for name in get_morpher(method).models)]))


def model_hashes(methods: Iterable[str]) -> dict[str, str]:
    return {MODELS[name].file: MODELS[name].sha256 for name in models_of(methods)}


def library_versions(methods: Iterable[str], matchers: Iterable[str] = ()) -> dict[str, str]:
    libraries = list(_LIBRARIES)
    if any(MODELS[name].extra == "gan" for name in models_of(methods)):
        libraries.append("torch")
    if any(name.startswith("deepface:") for name in matchers):
        libraries.append("deepface")
    return {name: _version(name) for name in libraries}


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
    recorded = {name: value for name, value in info.versions.items() if name != "morphset"} if info else {}
    upgraded = any(_version(name) != value for name, value in recorded.items())
    if info and info.models:
        hashes = {model.file: model.sha256 for model in MODELS.values()}
        upgraded |= not info.models.items() <= hashes.items()
    if not upgraded and mark.exists() and mark.read_text("utf-8") == environment_of(None):
        return
    mark.unlink(missing_ok=True)
    for path in (root / PRIVATE).glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
    write_atomic(mark, environment_of(None))
