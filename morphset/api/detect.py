"""`morphset.detect`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphset.api.outputs import refuse_overwriting
from morphset.api.train import refuse_options, training_trials
from morphset.detectors.base import Attempt, Detector, Failure, RunOptions
from morphset.detectors.baselines.registry import new_baseline
from morphset.detectors.kinds.baselines import NamedBaseline
from morphset.detectors.load import load_detector
from morphset.detectors.score import ready, score_photos
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.tables import to_csv
from morphset.sets.open import GivenPath, GivenPaths
from morphset.support.errors import MorphsetError
from morphset.support.files import visible_files, write_atomic
from morphset.support.progress import Report, Tell, quiet, silent


@dataclass(frozen=True)
class ImageScore:
    image: str
    """As it was given."""
    score: float | None
    """High for a morph. None if the detector failed."""
    cause: str = ""
    """Why it failed."""


def detect(
    images: GivenPaths,
    detector: Any,
    *,
    probe: GivenPath | None = None,
    out: GivenPath | None = None,
    train: GivenPath | None = None,
    protocol: str | None = None,
    recipe: GivenPath | None = None,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    workers: int | None = None,
    report: Report = silent,
    tell: Tell = quiet,
) -> list[ImageScore]:
    """Score image files, or folders of them. A detector that learns does so from `train` first."""
    names = _image_names(images)
    probe, out, train, recipe = (Path(path).expanduser() if path else None for path in (probe, out, train, recipe))
    detector_file = Path(detector) if isinstance(detector, str | os.PathLike) else None
    refuse_overwriting([out], [*map(Path, names), probe, detector_file, train, recipe])
    if probe and not probe.is_file():
        raise MorphsetError(f"There is no probe {probe}")
    loaded = load_detector(detector)
    _require_probe(loaded, probe)
    if train is None:
        refuse_options("Without `train=`, detect", protocol=protocol, columns=columns, morphs=morphs)
        loaded = ready(loaded)
    elif not loaded.learns and not isinstance(loaded, NamedBaseline):
        raise MorphsetError(f"`train=` is for a detector that learns, and {loaded.name} came ready.")
    else:
        if isinstance(loaded, NamedBaseline) and probe:  # mblbp and fusion have a form that uses it
            loaded.needs_probe = new_baseline(loaded.name, differential=True).needs_probe
        trials, dev = training_trials(loaded, [train], protocol, {"columns": columns, "morphs": morphs}, [out], tell)
        if isinstance(loaded, NamedBaseline):
            loaded = loaded.fit(trials, dev, report, workers=workers, recipe=recipe)
        else:
            loaded = loaded.fit(trials, dev, report)
        _require_probe(loaded, probe)
    for remark in loaded.remarks:
        tell(f"{loaded.name} {remark}.")
    if probe and loaded.ignores_probe:
        tell(f"{loaded.name} judges single images, so the probe is not used.")
        probe = None

    attempts = [Attempt(Path(name).expanduser(), probe) for name in names]
    values = score_photos(loaded, attempts, RunOptions(workers=workers, recipe=recipe), report)
    rows = [
        ImageScore(name, None, value.cause) if isinstance(value, Failure) else ImageScore(name, value)
        for name, value in zip(names, values, strict=True)
    ]
    if out:
        write_atomic(out, as_csv(rows))
    if loaded.threshold is not None:
        tell(f"The detector's own threshold is {loaded.threshold:.4g}: from there up, it calls an image a morph.")
    return rows


def as_csv(rows: list[ImageScore]) -> bytes:
    cells = [(row.image, "" if row.score is None else row.score) for row in rows]
    return os.fsencode(to_csv([("image", "score"), *cells]))


def _image_names(images: GivenPaths) -> list[str]:
    """Files stay as they were given. A folder stands for the images in it, at any depth."""
    names = []
    for given in [images] if isinstance(images, str | os.PathLike) else images or []:
        folder = Path(given).expanduser()
        if not folder.is_dir():
            names.append(os.fspath(given))
            continue
        inside = [str(file) for file in visible_files(folder, images_only=True)]
        if not inside:
            raise MorphsetError(f"The folder {given} holds no image.")
        names.extend(inside)
    return names


def _require_probe(detector: Detector, probe: Path | None) -> None:
    if detector.needs_probe and probe is None:
        raise MorphsetError(
            f"{detector.name} compares each image with a trusted photo of the person; name one with `probe=`."
        )
