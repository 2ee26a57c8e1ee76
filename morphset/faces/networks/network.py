"""Feeding images to a user's ONNX network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphset.faces.networks.converted import mend_conversion
from morphset.faces.networks.reading import external_tensors
from morphset.faces.runtime import onnx_session
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError

_NUMBER_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_TOO_NEW = re.compile(r"under development|Unsupported model IR version|is till opset", re.IGNORECASE)


@dataclass(frozen=True)
class Scaling:
    """A floating-point input is (pixel - mean) / std, for pixels from 0 to 255. A uint8 input gets the pixels."""

    is_bgr: bool
    mean: Sequence[float]
    std: Sequence[float]


@dataclass(frozen=True)
class ImageInput:
    """A length is None where the network takes any."""

    name: str
    number_type: type
    channels_first: bool
    batch: int
    width: int | None
    height: int | None

    def tensor_of(self, image: RGB, scaling: Scaling) -> Array:
        values: Array = image[..., ::-1] if scaling.is_bgr else image
        if self.number_type is not np.uint8:
            values = (values - np.array(scaling.mean)) / np.array(scaling.std)
        if self.channels_first:
            values = values.transpose(2, 0, 1)
        return np.ascontiguousarray([values] * self.batch, self.number_type)


class ImageNetwork:
    """A network whose inputs are all colour images. `name` stands for it in messages."""

    def __init__(self, model: Any, name: str, scaling: Scaling) -> None:
        self.name = name
        self.scaling = scaling
        self._session = _start_session(model, name)
        self.inputs = [self._read_input(declared) for declared in self._session.get_inputs()]
        self.outputs = self._session.get_outputs()

    def run(self, images: Sequence[RGB], outputs: Sequence[str]) -> list[Array]:
        feed = {one.name: one.tensor_of(image, self.scaling) for one, image in zip(self.inputs, images, strict=True)}
        try:
            return self._session.run(outputs, feed)
        except Exception as error:  # onnxruntime's errors have no common base
            raise MorphsetError(f"{self.name} failed to run: {error}") from error

    def _read_input(self, declared: Any) -> ImageInput:
        shape = [length if isinstance(length, int) and length > 0 else None for length in declared.shape]
        is_image = len(shape) == 4 and (shape[1] in (3, None) or shape[3] == 3)
        if not is_image or declared.type not in _NUMBER_TYPES:
            raise MorphsetError(
                f"{self.name}: the input {declared.name!r} is {declared.type} of shape {declared.shape}. "
                "It must be a float or uint8 image of shape [1, 3, height, width] or [1, height, width, 3]."
            )
        channels_first = shape[1] == 3 or shape[3] != 3
        height, width = shape[2:] if channels_first else shape[1:3]
        return ImageInput(declared.name, _NUMBER_TYPES[declared.type], channels_first, shape[0] or 1, width, height)


def _start_session(model: Any, name: str) -> Any:
    import onnxruntime

    # External data is a path, by which a stranger's file could read any file of this machine.
    if external_tensors(model):
        raise MorphsetError(
            f"{name} keeps its weights in another file. Save it as one file: "
            "torch.onnx.export(..., external_data=False), or onnx.save(onnx.load(old), new)."
        )
    try:
        mend_conversion(model)
        return onnx_session(model)
    except Exception as error:  # onnxruntime's errors have no common base
        if _TOO_NEW.search(str(error)):
            opset = max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=0)
            raise MorphsetError(
                f"{name} was exported for a newer ONNX (opset {opset}, IR version {model.ir_version}) than "
                f"onnxruntime {onnxruntime.__version__} runs. Export it with opset 17 and IR version 8."
            ) from error
        raise MorphsetError(f"{name} cannot be run by onnxruntime ({error})") from error
