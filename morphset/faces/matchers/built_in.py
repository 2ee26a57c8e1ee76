"""The two matchers that every build uses: dlib's ResNet and SFace."""

from functools import cached_property
from typing import Any

from morphset.faces.detect import Detection
from morphset.faces.matchers.base import Matcher, unit_length
from morphset.faces.matchers.crops import dlib_chip, five_point_crop
from morphset.faces.models import model_path
from morphset.faces.runtime import onnx_session
from morphset.support.arrays import RGB, Array


class Dlib(Matcher):
    name = "dlib"
    is_similarity = False
    london_threshold: float = 0.5085

    @cached_property
    def _session(self) -> Any:
        from morphset.faces.matchers.dlib_network import build_model

        return onnx_session(build_model(model_path("dlib-resnet")))

    def embed(self, image: RGB, detection: Detection) -> Array:
        from morphset.faces.matchers.dlib_network import network_input

        (batch,) = self._session.run(None, {"data": network_input(dlib_chip(image, detection))})
        return batch[0]


class SFace(Matcher):
    name = "sface"
    london_threshold: float = 0.4047

    @cached_property
    def _session(self) -> Any:
        from morphset.faces.matchers.sface_network import build_model, read_weights

        return onnx_session(build_model(read_weights(model_path("sface"))))

    def embed(self, image: RGB, detection: Detection) -> Array:
        from morphset.faces.matchers.sface_network import network_input

        (batch,) = self._session.run(None, {"data": network_input(five_point_crop(image, detection))})
        return unit_length(batch[0])
