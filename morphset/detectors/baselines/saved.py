"""A trained baseline as a file: a NumPy archive of arrays, with a JSON header. Loading one runs no code of its own."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from morphset.detectors.baselines.base import Detector
from morphset.detectors.baselines.classifiers import State, under_prefix, with_prefix
from morphset.detectors.baselines.features.face import ANALYSIS_VERSION
from morphset.detectors.baselines.registry import new_detector
from morphset.detectors.onnx_file import is_onnx_file
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import require_size, write_atomic

MAX_BYTES = 1 << 30
_HEADER = "morphset-detector"
_NAME_OF_FIRST_MEMBER = slice(30, 30 + len(_HEADER))
"""Where a zip archive has it. So a file that was cut short is still known as ours, and is called damaged."""


class Header(BaseModel):
    name: str
    differential: bool
    version: int
    analysis_version: int
    shapes: dict[str, tuple[int, ...]]


class TrainedOn(BaseModel):
    """What a saved detector says about its training."""

    source: str = ""
    protocol: str = ""
    images: list[str] = []
    """The SHA-256 of each suspect image that it learnt from."""


class Saved(NamedTuple):
    detector: Detector
    trained_on: TrainedOn


def pack(detector: Detector) -> State:
    state = detector.state()
    header = Header(
        name=detector.name,
        differential=detector.needs_probe,
        version=detector.version,
        analysis_version=ANALYSIS_VERSION,
        shapes=_shapes(state),
    )
    return {_HEADER: _as_array(header)} | with_prefix("state", state)


def unpack(arrays: State) -> Detector:
    header = Header.model_validate_json(arrays[_HEADER].tobytes())
    detector = new_detector(header.name, header.differential)
    if (header.version, header.analysis_version) != (detector.version, ANALYSIS_VERSION):
        raise MorphsetError(f"it holds another version of {header.name}, which measures other things; train it again")
    state = under_prefix("state", arrays)
    if _shapes(state) != header.shapes:
        raise ValueError("its arrays are not those that its header lists")
    detector.restore(state)
    return detector


def _shapes(state: State) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(value) for name, value in state.items()}


def save_detector(detector: Detector, path: Path, trained_on: TrainedOn | None = None) -> None:
    arrays = pack(detector) | {"trained-on": _as_array(trained_on or TrainedOn())}
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **arrays)
    write_atomic(path, data.getvalue())


def is_saved_baseline(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_NAME_OF_FIRST_MEMBER.stop)
    except (OSError, ValueError):  # a long command is no path
        return False
    return start[_NAME_OF_FIRST_MEMBER] == _HEADER.encode()


def load_detector(path: Path) -> Saved:
    """A saved baseline or an ONNX file, ready to score."""
    from morphset.detectors.baselines.network import Network

    require_size(path, MAX_BYTES)
    if is_saved_baseline(path):
        return _load_baseline(path)
    if is_onnx_file(path):
        return Saved(Network.of_file(path), TrainedOn())
    raise MorphsetError(f"{path} is neither a detector that `morphset train` saved nor a file that ends in .onnx.")


def _load_baseline(path: Path) -> Saved:
    try:
        arrays = _read_arrays(path)
        return Saved(unpack(arrays), TrainedOn.model_validate_json(arrays["trained-on"].tobytes()))
    except MorphsetError as error:
        raise MorphsetError(f"{path} cannot be used: {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError, MemoryError) as error:
        raise MorphsetError(f"{path} is damaged ({type(error).__name__}: {error}); train it again.") from error


def _read_arrays(path: Path) -> State:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        _require_within_limit(archive.infolist())
        for member in archive.infolist():
            with archive.open(member) as file:
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(file, allow_pickle=False)
    return arrays


def _require_within_limit(members: Iterable[zipfile.ZipInfo]) -> None:
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise MorphsetError(f"unpacked, it is over the limit of {MAX_BYTES >> 20} MB")


def _as_array(model: BaseModel) -> Array:
    return np.frombuffer(model.model_dump_json().encode(), np.uint8)
