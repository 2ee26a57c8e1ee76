"""A recognition network in an ONNX file, as ArcFace and AdaFace are exported."""

from pathlib import Path
from typing import Any

import numpy as np

from morphset.faces.matchers.crops import ARCFACE_SIDE
from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.faces.runtime import onnx_session
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import inside, require_size

MAX_BYTES = 2000 << 20
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


class OnnxNetwork:
    """Called with an aligned RGB crop of `side` pixels, it gives the embedding."""

    def __init__(self, settings: MatcherSettings) -> None:
        self.settings = settings
        self.path = Path(str(settings.onnx))
        self.session = _open_session(self.path)
        inputs = self.session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _INPUT_TYPES:
            found = some_of([f"{one.name}: {one.type} {one.shape}" for one in inputs])
            raise MorphsetError(f"{self.path} must take one batch of images as floats, but it takes {found}")
        (self.input,) = inputs
        self.channels_last = self.input.shape[3] == 3 and self.input.shape[1] != 3
        self.side = self._side(self.input.shape[1:3] if self.channels_last else self.input.shape[2:])
        self.output = self._output_name()

    def _side(self, height_and_width: list[Any]) -> int:
        fixed = {length for length in height_and_width if isinstance(length, int) and length > 0}
        if len(fixed) > 1:
            raise MorphsetError(f"{self.path} takes crops of {height_and_width}, which are not square; use a function.")
        if fixed and self.settings.size not in (None, *fixed):
            raise MorphsetError(f"{self.path} takes crops of {min(fixed)} px, but size is {self.settings.size}")
        return min(fixed, default=self.settings.size or ARCFACE_SIDE)

    def _output_name(self) -> str:
        outputs = self.session.get_outputs()
        names = [output.name for output in outputs]
        if self.settings.output:
            if self.settings.output not in names:
                raise MorphsetError(f"{self.path}: {unknown('output', self.settings.output, names)}")
            return self.settings.output
        # AdaFace also gives the embedding's length, which is one number for each image.
        vectors = [output.name for output in outputs if any(length != 1 for length in output.shape[1:])]
        if len(names) > 1 and len(vectors) != 1:
            raise MorphsetError(f'{self.path} has the outputs {", ".join(names)}; name the embedding: output = "..."')
        return vectors[0] if vectors else names[0]

    def __call__(self, crop: RGB) -> Array:
        ordered = crop[..., ::-1] if self.settings.colour == "bgr" else crop
        scaled = (ordered - np.array(self.settings.mean)) / np.array(self.settings.std)
        if not self.channels_last:
            scaled = scaled.transpose(2, 0, 1)
        fixed_batch = self.input.shape[0]
        count = fixed_batch if isinstance(fixed_batch, int) and fixed_batch > 0 else 1
        batch = np.ascontiguousarray([scaled] * count, _INPUT_TYPES[self.input.type])
        (embeddings,) = self.session.run([self.output], {self.input.name: batch})
        return embeddings.reshape(count, -1)[0]


def model_files(path: Path) -> list[Path]:
    """The file, and those beside it that hold its weights."""
    from onnx.external_data_helper import ExternalDataInfo, uses_external_data

    tensors = _read(path, with_weights=False).graph.initializer
    locations = {ExternalDataInfo(tensor).location for tensor in tensors if uses_external_data(tensor)}
    return [path, *(inside(path.parent, location) for location in sorted(locations))]


def _read(path: Path, with_weights: bool) -> Any:
    import onnx

    require_size(path, MAX_BYTES)
    try:
        return onnx.load(path, format="protobuf", load_external_data=with_weights)
    except Exception as error:  # protobuf and onnx each have their own types
        raise MorphsetError(f"{path} is not an ONNX model that can be read ({error})") from error


def _open_session(path: Path) -> Any:
    model = _read(path, with_weights=True)
    # Exports from MXNet list their weights as inputs too, which onnxruntime then neither folds nor always accepts.
    weights = {tensor.name for tensor in model.graph.initializer}
    weights |= {name for node in model.graph.node for name in node.output}  # those that quantisation computes
    used = {name for node in model.graph.node for name in node.input}
    inputs = [value for value in model.graph.input if value.name in used and value.name not in weights]
    model.graph.ClearField("input")
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)  # the first version that allows weights which are not inputs
    try:
        return onnx_session(model)
    except Exception as error:  # onnxruntime's errors share no base class
        raise MorphsetError(f"{path} cannot be run by onnxruntime ({error})") from error
