"""Scoring a demorpher: how well its two outputs for each morph restore the two people."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from morphset.evaluation.sources.own import protocol_names
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.protocols.demorphing import COLUMNS
from morphset.manifests.protocols.detection import resolve_name
from morphset.manifests.tables import read_table
from morphset.measurements.store import Measurements
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import visible_files

FMR = 0.1
_MOST_PSNR = 100.0
"""Stands in for the infinity of equal images."""
_PAIRINGS = (([0, 1], [0, 1]), ([0, 1], [1, 0]))


@dataclass(frozen=True)
class Restoration:
    protocol: str
    morphs: int
    matcher: str
    threshold: float
    restoration_accuracy: float
    """Morphs whose two outputs both match their people."""
    tmr_at_fmr_10: float | None
    """Against each output's closest other person. None if the list has no other people."""
    ssim: float
    psnr: float
    bw_ssim: float
    bw_psnr: float
    outputs_without_face: int


def score_demorpher(
    dataset: DatasetFolder, outputs: Path, protocol: str, split: str = "test", threshold: float | None = None
) -> Restoration:
    """`outputs` holds `<task>_1` and `<task>_2` for every task, in either order. An output with no face scores 0."""
    name, split = resolve_name(protocol, protocol_names(dataset, "demorph"), split)
    rows = [row for _, row in read_table(dataset.root / PROTOCOLS / name / f"{split}.csv", COLUMNS, {}).rows]
    files = _output_files(outputs, [row["task"] for row in rows])
    by_path, kept = dataset.by_path, Measurements(dataset.root)
    people = sorted({row[column] for row in rows for column in COLUMNS[2:]})
    gallery = np.array([kept.get(by_path[path], ["sface"]).embeddings["sface"] for path in people])
    if threshold is None:
        limit = dataset.info.thresholds.get("sface")
        threshold = limit.value if limit else get_matcher("sface").london_threshold
    assert threshold is not None
    genuine, impostor, plain, weighted, faceless = [], [], [], [], 0
    for row in rows:
        images = [read_image(path) for path in files[row["task"]]]
        embeddings = np.array([_embedding(image) for image in images])
        faceless += int((~embeddings.any(axis=1)).sum())
        own = [people.index(row[column]) for column in COLUMNS[2:]]
        similarity = embeddings @ gallery.T
        match = similarity[:, own]
        genuine.append(max((match[p] for p in _PAIRINGS), key=np.sum))
        if len(people) > 2:
            impostor.append(np.delete(similarity, own, axis=1).max(axis=1))
        truths = [read_image(dataset.file(by_path[row[column]])) for column in COLUMNS[2:]]
        quality = np.array([[_quality(image, truth) for truth in truths] for image in images])
        plain.append(np.max([quality[p].mean(axis=0) for p in _PAIRINGS], axis=0))
        weighted.append(np.max([(quality * match[..., None])[p].sum(axis=0) for p in _PAIRINGS], axis=0))
    others = np.sort(np.ravel(impostor))[::-1]
    tmr = float((np.array(genuine) > others[int(FMR * len(others))]).mean()) if impostor else None
    accuracy = float((np.array(genuine) > threshold).all(axis=1).mean())
    ssim, psnr = np.mean(plain, axis=0).tolist()
    bw_ssim, bw_psnr = np.mean(weighted, axis=0).tolist()
    return Restoration(name, len(rows), "sface", threshold, accuracy, tmr, ssim, psnr, bw_ssim, bw_psnr, faceless)


def _output_files(folder: Path, tasks: list[str]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {task: [] for task in tasks}
    for path in visible_files(folder, images_only=True):
        for name in set(re.findall(r"[0-9a-f]{16}", path.relative_to(folder).as_posix().lower())):
            files.get(name, []).append(path)
    if wrong := [f"{task} has {len(found)}" for task, found in files.items() if len(found) != 2]:
        raise MorphsetError(f"{folder} needs two images for each task, such as <task>_1.png: {some_of(wrong)}")
    return files


def _embedding(image: RGB) -> Array:
    try:
        return embed_image(image, ["sface"])["sface"]
    except PhotoRejected:
        return np.zeros(128, np.float32)


def _quality(output: RGB, truth: RGB) -> tuple[float, float]:
    """SSIM and PSNR, with the truth resized to the output."""
    from skimage.metrics import structural_similarity

    truth = cv2.resize(truth, output.shape[1::-1], interpolation=cv2.INTER_AREA)
    floats = (image.astype(np.float32) for image in (output, truth))
    ssim = structural_similarity(*floats, channel_axis=2, data_range=255)
    return float(ssim), min(cv2.PSNR(output, truth), _MOST_PSNR)
