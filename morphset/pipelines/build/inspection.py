"""Finding each photo's face and, while its pixels are at hand, checking an enrolment photo and finding its crown."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from morphset.faces import regions
from morphset.faces.crown import find_crown
from morphset.faces.store import Analysis, FaceStore
from morphset.measurements.photo_checks.checking import VERSION, Checked, check_face
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.support.files import write_atomic
from morphset.support.progress import Report


class Inspection(BaseModel):
    checked: Checked
    headroom: float | None


def analyse_missing(
    paths: dict[str, Path],
    matchers: list[str],
    store: FaceStore,
    runner: Runner,
    report: Report,
    to_inspect: Collection[str] = (),
) -> None:
    """`paths` are by hash, and `to_inspect` has the hashes of the enrolment photos among them."""

    def is_waiting(sha256: str) -> bool:
        found = store.get(sha256, matchers)
        return found is None or (isinstance(found, Analysis) and sha256 in to_inspect and not inspection(store, sha256))

    waiting = [(path, sha256, sha256 in to_inspect) for sha256, path in paths.items() if is_waiting(sha256)]
    batches = chunks(waiting, min(32, len(waiting) // 12 + 1))
    run_stage(runner, report, "Finding faces", partial(_analyse, store, matchers), batches)


def inspection(store: FaceStore, sha256: str) -> Inspection | None:
    with suppress(OSError, ValueError):
        return Inspection.model_validate_json(_file(store, sha256).read_bytes())
    return inspection(store.beneath, sha256) if store.beneath else None


def _file(store: FaceStore, sha256: str) -> Path:
    return store.folder / f"{sha256}.checked-{VERSION}.json"


def _analyse(store: FaceStore, matchers: list[str], photos: list[tuple[Path, str, bool]]) -> None:
    for path, sha256, inspect in photos:
        found = store.analyse(matchers, path, sha256)
        if found and inspect:
            image, landmarks = found
            crown = find_crown(image, regions.eye_centres(landmarks.mesh))
            checked = check_face(image, landmarks.mesh, landmarks.pose)
            result = Inspection(checked=checked, headroom=crown.headroom if crown else None)
            write_atomic(_file(store, sha256), result.model_dump_json())
