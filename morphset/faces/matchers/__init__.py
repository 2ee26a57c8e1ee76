"""Face matchers: an embedding for each image, and a score for two embeddings."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np

from morphset.faces.detect import LEVEL_ABOVE, Detection, locate
from morphset.faces.landmarks import dlib_shape
from morphset.faces.models import model_path
from morphset.faces.runtime import onnx_session
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, similar_pairs
from morphset.support.errors import MorphsetError, require_extra, unknown

BUILT_IN = ("dlib", "sface")
FIVE_POINTS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
"""Where ArcFace-style networks expect a detection's points in their 112 px crop."""
_DEEPFACE = "deepface:"
_SAME_PERSON = {"dlib": 0.45, "sface": 0.6}
"""London's closest look-alikes reach 0.455 and 0.51."""

Embeddings = dict[str, Array]
"""One image's embeddings, by matcher name."""


class Matcher(ABC):
    name: str
    is_similarity = True
    """True: the score is a cosine of unit embeddings. False: a Euclidean distance."""
    london_threshold: float | None = None
    """The threshold for a false-match rate of 0.1% on the London set, where it was measured."""

    @abstractmethod
    def embed(self, image: RGB, detection: Detection) -> Array: ...

    def score(self, a: Array, b: Array) -> float:
        a, b = a.astype(float), b.astype(float)
        return float((a * b).sum() if self.is_similarity else np.sqrt(((a - b) ** 2).sum()))

    def score_all(self, rows: Array, columns: Array) -> Array:
        from scipy.spatial.distance import cdist

        return 1 - cdist(rows, columns, "cosine") if self.is_similarity else cdist(rows, columns)

    def maker_threshold(self) -> float:
        raise NotImplementedError


class Dlib(Matcher):
    name = "dlib"
    is_similarity = False
    london_threshold = 0.5085

    @cached_property
    def _session(self) -> Any:
        from morphset.faces.matchers.dlib_network import build_model

        return onnx_session(build_model(model_path("dlib-resnet")))

    def embed(self, image: RGB, detection: Detection) -> Array:
        from morphset.faces.matchers.dlib_network import network_input

        return self._session.run(None, {"data": network_input(dlib_chip(image, detection))})[0][0]


class SFace(Matcher):
    name = "sface"
    london_threshold = 0.4047

    @cached_property
    def _session(self) -> Any:
        from morphset.faces.matchers.sface_network import build_model, read_weights

        return onnx_session(build_model(read_weights(model_path("sface"))))

    def embed(self, image: RGB, detection: Detection) -> Array:
        from morphset.faces.matchers.sface_network import network_input

        return _unit(self._session.run(None, {"data": network_input(five_point_crop(image, detection))})[0][0])


class DeepFace(Matcher):
    """Any deepface model, fed our own aligned crop: deepface's alignment loses much of the identity."""

    def __init__(self, model: str) -> None:
        self.name, self.model = _DEEPFACE + model, model
        self.is_similarity = model != "Dlib"
        self.london_threshold = {"Dlib": Dlib.london_threshold, "SFace": SFace.london_threshold}.get(model)

    def embed(self, image: RGB, detection: Detection) -> Array:
        from deepface import DeepFace as api

        try:
            side = min(api.build_model(self.model).input_shape)
        except Exception as error:  # deepface raises many types for missing weights or backends
            raise MorphsetError(f"deepface could not load {self.model}: {error}") from error
        crop = five_point_crop(image, detection, side) if self.is_similarity else dlib_chip(image, detection)
        bgr = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
        found: Any = api.represent(bgr, self.model, detector_backend="skip")
        embedding = np.array(found[0]["embedding"], np.float32)
        return _unit(embedding) if self.is_similarity else embedding

    def maker_threshold(self) -> float:
        from deepface.modules.verification import find_threshold

        return 1 - find_threshold(self.model, "cosine")


def matcher_name(given: str) -> str:
    """The name in its standard spelling."""
    name = given.strip().lower()
    if name in BUILT_IN:
        return name
    if not name.startswith(_DEEPFACE):
        raise MorphsetError(unknown("matcher", given, [*BUILT_IN, "deepface:<model>"]))
    return _DEEPFACE + given.strip()[len(_DEEPFACE) :]


@cache
def get_matcher(given: str) -> Matcher:
    name = matcher_name(given)
    if name in BUILT_IN:
        return Dlib() if name == "dlib" else SFace()
    load_deepface(f"The matcher {name}")
    from deepface.config.threshold import thresholds

    models = {model.lower(): model for model in thresholds}
    wanted = name.removeprefix(_DEEPFACE)
    if wanted.lower() not in models:
        raise MorphsetError(unknown("deepface model", wanted, thresholds))
    return DeepFace(models[wanted.lower()])


def load_deepface(purpose: str) -> None:
    import os

    require_extra("deepface", purpose, "deepface", "werkzeug")
    os.environ.setdefault("DEEPFACE_BACKEND_ENGINE", "onnx")
    with warnings.catch_warnings():  # deepface silences every warning of the process on import
        import deepface.DeepFace  # noqa: F401


def embed_image(image: RGB, names: Iterable[str], detection: Detection | None = None) -> Embeddings:
    detection = detection or locate(image)
    return {name: get_matcher(name).embed(image, detection) for name in names}


def same_person_pairs(images: list[Embeddings]) -> Array:
    """n x 2 indices of images that both built-in matchers put in their genuine range: far stricter than a match."""
    dlib, sface = (np.array([image[name] for image in images]) for name in ("dlib", "sface"))
    close = similar_pairs(sface, _SAME_PERSON["sface"])
    return close[np.linalg.norm(dlib[close[:, 0]] - dlib[close[:, 1]], axis=1) < _SAME_PERSON["dlib"]]


def five_point_crop(image: RGB, detection: Detection, side: int = 112) -> RGB:
    return cv2.warpAffine(image, geometry.fit(detection.points, FIVE_POINTS * side / 112), (side, side))


def dlib_chip(image: RGB, detection: Detection) -> RGB:
    import dlib

    if abs(geometry.tilt(detection.eyes)) > LEVEL_ABOVE:
        matrix = geometry.between(detection.eyes, np.array([[220.0, 260.0], [380.0, 260.0]]))
        image, detection = geometry.cut_out(image, matrix, (600, 600)), detection.moved(matrix)
    return dlib.get_face_chip(np.ascontiguousarray(image), dlib_shape("dlib-5", image, detection))


def _unit(vector: Array) -> Array:
    return vector / np.sqrt((vector * vector).sum())
