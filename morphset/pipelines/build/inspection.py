"""Finding each photo's face, and measuring all else that a build needs of it while its pixels are at hand."""

import io
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from morphset.cameras.sitting import surround
from morphset.faces import regions
from morphset.faces.crown import find_crown
from morphset.faces.store import Analysis, FaceStore
from morphset.measurements.photo_checks.checking import VERSION, Checked, check_face
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.support.arrays import Array
from morphset.support.files import write_atomic
from morphset.support.progress import Report

_SURROUND = "surround.npy"
_CHECKED = f"checked-{VERSION}.json"


class Inspection(BaseModel):
    checked: Checked
    headroom: float | None


def analyse_missing(
    paths: dict[str, Path],
    matchers: list[str],
    store: FaceStore,
    runner: Runner,
    report: Report,
    enrolled: Mapping[str, bool] | None = None,
) -> None:
    """`paths` are by hash. The photos in `enrolled` also get their surround, and an inspection where it is true."""

    def wanted(sha256: str) -> list[str]:
        if not enrolled or sha256 not in enrolled:
            return []
        return [_SURROUND, _CHECKED] if enrolled[sha256] else [_SURROUND]

    def is_waiting(sha256: str) -> bool:
        found = store.get(sha256, matchers)
        if isinstance(found, Analysis):
            return any(_read(store, sha256, part) is None for part in wanted(sha256))
        return found is None

    waiting = [(path, sha256, wanted(sha256)) for sha256, path in paths.items() if is_waiting(sha256)]
    batches = chunks(waiting, min(32, len(waiting) // 12 + 1))
    run_stage(runner, report, "Finding faces", partial(_analyse, store, matchers), batches)


def inspection_of(store: FaceStore, sha256: str) -> Inspection:
    return _required(store, sha256, _CHECKED)


def surround_of(store: FaceStore, sha256: str) -> Array:
    return _required(store, sha256, _SURROUND)


def _required(store: FaceStore, sha256: str, part: str) -> Any:
    found = _read(store, sha256, part)
    assert found is not None, f"no worker measured the photo {sha256[:12]}: do all workers see {store.folder}?"
    return found


def _read(store: FaceStore, sha256: str, part: str) -> Inspection | Array | None:
    """None if the file is absent or damaged."""
    with suppress(OSError, ValueError, EOFError):
        data = (store.folder / f"{sha256}.{part}").read_bytes()
        return np.load(io.BytesIO(data)) if part == _SURROUND else Inspection.model_validate_json(data)
    return _read(store.beneath, sha256, part) if store.beneath else None


def _analyse(store: FaceStore, matchers: list[str], photos: list[tuple[Path, str, list[str]]]) -> None:
    for path, sha256, wanted in photos:
        if not (found := store.analyse(matchers, path, sha256)):
            continue
        image, landmarks = found
        eyes = regions.eye_centres(landmarks.mesh)
        if _SURROUND in wanted:
            stored = io.BytesIO()
            np.save(stored, surround(image, eyes))
            write_atomic(store.folder / f"{sha256}.{_SURROUND}", stored.getvalue())
        if _CHECKED in wanted:
            crown = find_crown(image, eyes)
            checked = check_face(image, landmarks.mesh, landmarks.pose)
            inspection = Inspection(checked=checked, headroom=crown.headroom if crown else None)
            write_atomic(store.folder / f"{sha256}.{_CHECKED}", inspection.model_dump_json())
