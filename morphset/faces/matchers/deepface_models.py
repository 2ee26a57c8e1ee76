"""The models of the deepface package, as matchers."""

import os
import warnings
from typing import Any

import cv2
import numpy as np

from morphset.faces.deepface_loading import load_deepface_model
from morphset.faces.detect import Detection
from morphset.faces.matchers.base import Matcher, unit_length
from morphset.faces.matchers.built_in import Dlib, SFace
from morphset.faces.matchers.crops import dlib_chip, five_point_crop
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, require_extra, unknown

DEEPFACE_PREFIX = "deepface:"


class DeepFace(Matcher):
    """Any deepface model, fed our own aligned crop: deepface's alignment loses much of the identity."""

    def __init__(self, wanted: str) -> None:
        load_deepface(f"The matcher {DEEPFACE_PREFIX}{wanted}")
        from deepface.config.threshold import thresholds

        models = {model.lower(): model for model in thresholds}
        if wanted.lower() not in models:
            raise MorphsetError(unknown("deepface model", wanted, thresholds))
        self.model = models[wanted.lower()]
        self.name = DEEPFACE_PREFIX + self.model
        self.is_similarity = self.model != "Dlib"
        self.london_threshold = {"Dlib": Dlib.london_threshold, "SFace": SFace.london_threshold}.get(self.model)

    def embed(self, image: RGB, detection: Detection) -> Array:
        from deepface import DeepFace as api

        try:
            side = min(load_deepface_model(self.model).input_shape)
        except Exception as error:  # deepface raises many types for missing weights or backends
            raise MorphsetError(f"deepface could not load {self.model}: {error}") from error
        crop = five_point_crop(image, detection, side) if self.is_similarity else dlib_chip(image, detection)
        bgr = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
        found: Any = api.represent(bgr, self.model, detector_backend="skip")
        embedding = np.array(found[0]["embedding"], np.float32)
        return unit_length(embedding) if self.is_similarity else embedding

    def maker_threshold(self) -> float:
        from deepface.modules.verification import find_threshold

        return 1 - find_threshold(self.model, "cosine")


def load_deepface(purpose: str) -> None:
    require_extra("deepface", purpose, "deepface", "werkzeug")
    os.environ.setdefault("DEEPFACE_BACKEND_ENGINE", "onnx")
    with warnings.catch_warnings():  # deepface silences every warning of the process on import
        import deepface.DeepFace  # noqa: F401
