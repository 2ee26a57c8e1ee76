"""A trained baseline as a file: a NumPy archive of arrays, with a JSON header. Loading one runs no code of its own."""

import io
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from morphset.detectors.base import TrainedOn
from morphset.detectors.baselines.base import Baseline
from morphset.detectors.baselines.classifiers import State, under_prefix, with_prefix
from morphset.detectors.baselines.features.face import ANALYSIS_VERSION
from morphset.detectors.baselines.registry import new_baseline
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import require_size, write_atomic

MAX_BYTES = 1 << 30
_HEADER = "morphset-detector"
_TRAINED_ON = "trained-on"
_NAME_OF_FIRST_MEMBER = slice(30, 30 + len(_HEADER))
"""Where a zip archive has it. So a file that was cut short is still known as ours, and is called damaged."""


class Header(BaseModel):
    name: str
    differential: bool
    version: int
    analysis_version: int
    shapes: dict[str, tuple[int, ...]]


def pack(detector: Baseline) -> State:
    state = detector.state()
    header = Header(
        name=detector.name,
        differential=detector.needs_probe,
        version=detector.version,
        analysis_version=ANALYSIS_VERSION,
        shapes=_shapes(state),
    )
    return {_HEADER: _as_array(header)} | with_prefix("state", state)


def unpack(arrays: State) -> Baseline:
    header = Header.model_validate_json(arrays[_HEADER].tobytes())
    detector = new_baseline(header.name, header.differential)
    if (header.version, header.analysis_version) != (detector.version, ANALYSIS_VERSION):
        raise MorphsetError(f"it holds another version of {header.name}, which measures other things; train it again")
    state = under_prefix("state", arrays)
    if _shapes(state) != header.shapes:
        raise ValueError("its arrays are not those that its header lists")
    detector.restore(state)
    return detector


def _shapes(state: State) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(value) for name, value in state.items()}


def save_baseline(detector: Baseline, path: Path, trained_on: TrainedOn | None = None) -> None:
    arrays = pack(detector) | {_TRAINED_ON: _as_array(trained_on or TrainedOn())}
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


def load_baseline(path: Path) -> Baseline:
    with _reading(path):
        return unpack(_read_arrays(path))


def read_facts(path: Path) -> tuple[Header, TrainedOn]:
    """What the file says of itself. None of what it has learnt is loaded."""
    with _reading(path):
        arrays = _read_arrays(path, only=(_HEADER, _TRAINED_ON))
        header = Header.model_validate_json(arrays[_HEADER].tobytes())
        return header, TrainedOn.model_validate_json(arrays[_TRAINED_ON].tobytes())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    require_size(path, MAX_BYTES)
    try:
        yield
    except MorphsetError as error:
        raise MorphsetError(f"{path} cannot be used: {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError, MemoryError) as error:
        raise MorphsetError(f"{path} is damaged ({type(error).__name__}: {error}); train it again.") from error


def _read_arrays(path: Path, only: Collection[str] = ()) -> State:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        _require_within_limit(archive.infolist())
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            if not only or name in only:
                with archive.open(member) as file:
                    arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
    return arrays


def _require_within_limit(members: Iterable[zipfile.ZipInfo]) -> None:
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise MorphsetError(f"unpacked, it is over the limit of {MAX_BYTES >> 20} MB")


def _as_array(model: BaseModel) -> Array:
    return np.frombuffer(model.model_dump_json().encode(), np.uint8)
