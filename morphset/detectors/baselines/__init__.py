"""Three detectors from the SOTAMD paper, so that a new dataset comes with numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from morphset.evaluation.benchmark import Benchmark
from morphset.evaluation.scores import Scores
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.detect import locate
from morphset.faces.face import Face
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.protocols.detection import Task
from morphset.measurements.store import Measurements
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.postprocess.retouch.steps import retouch
from morphset.rendering.frame import frame_for
from morphset.rendering.render import render
from morphset.support import geometry
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

_CROP, _BLOCKS = 320, 4
_CROP_EYES = np.array([[85.0, 100.0], [235.0, 100.0]])
_DEMORPHING = 0.3
"""The share of the probe that demorphing takes out of the document."""


def multi_block_lbp(benchmark: Benchmark, task: Task) -> Array:
    """Histograms of uniform local binary patterns in 4 x 4 blocks of the aligned face."""
    from skimage.feature import local_binary_pattern

    image = read_image(benchmark.files(task)[0])
    crop = geometry.cut_out(image, geometry.between(locate(image).eyes, _CROP_EYES), (_CROP, _CROP))
    patterns = local_binary_pattern(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 8, 1, "nri_uniform").astype(int)
    blocks = (block for band in np.vsplit(patterns, _BLOCKS) for block in np.hsplit(band, _BLOCKS))
    return np.sqrt(np.concatenate([np.bincount(block.ravel(), minlength=59) / block.size for block in blocks]))


def embedding_difference(benchmark: Benchmark, task: Task) -> Array:
    kept = Measurements(benchmark.root)
    suspect, probe = (kept.get(benchmark.by_path[path], ["sface"]).embeddings for path in (task.image, task.probe))
    if not (suspect and probe):
        raise PhotoRejected("no_face", "no face was found")
    return suspect["sface"] - probe["sface"]


def demorphed_distance(benchmark: Benchmark, task: Task) -> Array:
    """Run the morph backwards. What is left of a bona fide document still matches the probe."""
    document, probe = benchmark.files(task)
    live, its_embedding = _opened_probe(probe, benchmark.by_path[task.probe].sha256)
    share = -_DEMORPHING / (1 - _DEMORPHING)
    blend = get_morpher("landmark").blend(Face.open(document), live, Request(frame_for((413, 531)), share, share))
    left = embed_image(render(*retouch(blend, ["hair", "colour"])), ["dlib"])["dlib"]
    return np.array([get_matcher("dlib").score(left, its_embedding)])


@lru_cache(maxsize=16)
def _opened_probe(path: Path, _sha256: str) -> tuple[Face, Array]:
    face = Face.open(path)
    return face, get_matcher("dlib").embed(face.pixels, face.landmarks.detection)


@dataclass(frozen=True)
class Baseline:
    features: Callable[[Benchmark, Task], Array]
    kernel: str
    differential: bool


BASELINES = {
    "mblbp": Baseline(multi_block_lbp, "rbf", differential=False),
    "dfr": Baseline(embedding_difference, "rbf", differential=True),
    "fade": Baseline(demorphed_distance, "linear", differential=True),
}


def run_baseline(name: str, lessons: Benchmark, exam: Benchmark, report: Report) -> Scores:
    from scipy.special import expit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    baseline = BASELINES[name]
    if baseline.differential and not exam.tasks[0].probe:
        raise MorphsetError(f"{name} needs a probe; use a dmad protocol.")
    (learnt, known), (asked, answered) = (_features(name, part, report) for part in (lessons, exam))
    if len(set(lessons.morph[known])) < 2:
        raise MorphsetError(f"{name} found no face in one class of the train split")
    model: Any = make_pipeline(StandardScaler(), SVC(kernel=baseline.kernel, class_weight="balanced"))
    model.fit(learnt, lessons.morph[known])
    values = np.full(len(exam.tasks), np.nan)
    if answered:
        values[answered] = expit(model.decision_function(asked))
    return Scores(name, values)


def _features(name: str, benchmark: Benchmark, report: Report) -> tuple[Array, list[int]]:
    rows = {}
    for index, task in enumerate(benchmark.tasks):
        try:
            rows[index] = BASELINES[name].features(benchmark, task)
        except PhotoRejected as error:
            if error.reason == "unreadable":
                raise
        report(f"{name}: {benchmark.split}", index + 1, len(benchmark.tasks))
    return np.array(list(rows.values())), list(rows)
