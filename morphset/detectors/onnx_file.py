"""A detector that is one ONNX file: ours from `morphset train`, or anyone's own. It runs without PyTorch.

The network takes one image, or an image and then a probe. Each is a batch of one, with three colour channels
either first or last. Its first output is one number, which is higher for a morph, or two numbers, for bona fide
and for morph. The metadata entry "morphset" may hold the fields of `Description` as JSON.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import Field

from morphset.faces.face import Face
from morphset.pipelines.single_image import portrait
from morphset.rendering.frame import SIDES
from morphset.support.arrays import RGB, Array, Size
from morphset.support.documents import parse_json
from morphset.support.errors import MorphsetError
from morphset.support.files import require_size
from morphset.support.settings import Settings, parse

METADATA_KEY = "morphset"
MAX_BYTES = 1 << 30
_NUMBER_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_Positive = Annotated[float, Field(gt=0)]


class Description(Settings):
    """How to feed a network and read its answer. The defaults hold for a file without metadata."""

    crop: Literal["whole", "face", "icao"] = "whole"
    """`whole` resizes the image. The others find the face and frame it as `MorphStream(framing=...)` does."""
    size: tuple[int, int] | None = None
    """(width, height), for a network whose input has no fixed size. Without it, a whole image keeps its size."""
    colours: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[_Positive, _Positive, _Positive] = (1.0, 1.0, 1.0)
    """A floating-point input is (pixel / 255 - mean) / std. A uint8 input gets the pixels themselves."""
    threshold: float | None = None
    """The score from which the detector's maker calls an image a morph."""
    trained_on: dict[str, Any] = {}


@dataclass(frozen=True)
class _Input:
    name: str
    number_type: type
    channels_first: bool
    size: Size | None


class OnnxDetector:
    """Call it with an RGB image, and a probe if it is `differential`, for a score. Higher means morph."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self.path = path
        require_size(path, MAX_BYTES)
        data = path.read_bytes()
        self.description = _read_description(path, data)
        self._session = _start_session(path, data, threads)
        self._inputs = [self._read_input(declared) for declared in self._session.get_inputs()]
        if len(self._inputs) not in (1, 2):
            raise MorphsetError(
                f"{path} has {len(self._inputs)} inputs; a detector takes an image, or an image and a probe."
            )

    @property
    def differential(self) -> bool:
        return len(self._inputs) == 2

    def __call__(self, image: RGB, probe: RGB | None = None) -> float:
        """A single-image detector ignores the probe. Raises `PhotoRejected` if it needs a face and finds none."""
        images = [image]
        if self.differential:
            if probe is None:
                raise MorphsetError(f"{self.path} is a differential detector, so it needs a probe.")
            images.append(probe)
        feed = {wanted.name: self._prepare(pixels, wanted) for wanted, pixels in zip(self._inputs, images, strict=True)}
        try:
            output = self._session.run([self._session.get_outputs()[0].name], feed)[0]
            values = np.asarray(output, float).ravel()
        except Exception as error:  # onnxruntime's errors have no common base
            raise MorphsetError(f"{self.path} failed to run: {error}") from error
        if len(values) == 1:
            return float(values[0])
        if len(values) == 2:
            return _morph_probability(bona_fide=values[0], morph=values[1])
        raise MorphsetError(f"{self.path} gave {len(values)} numbers for one image; a detector gives one or two.")

    def _read_input(self, declared: Any) -> _Input:
        shape = declared.shape
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or declared.type not in _NUMBER_TYPES:
            raise MorphsetError(
                f"{self.path}: the input {declared.name!r} is {declared.type} of shape {shape}. "
                "It must be a float or uint8 image of shape [1, 3, height, width] or [1, height, width, 3]."
            )
        if isinstance(shape[0], int) and shape[0] != 1:
            raise MorphsetError(f"{self.path} takes batches of {shape[0]} images; export it for a batch of 1.")
        channels_first = shape[1] == 3
        height, width = shape[2:] if channels_first else shape[1:3]
        size = self.description.size
        if isinstance(width, int) and isinstance(height, int):
            if size not in (None, (width, height)):
                raise MorphsetError(f"{self.path} takes {width} x {height} pixels, but its metadata says {size}.")
            size = (width, height)
        if size is None and self.description.crop != "whole":
            raise MorphsetError(f"{self.path} asks for a crop of the face, so its metadata must give a size.")
        if size is not None and not (min(size) >= 1 and max(size) <= SIDES[-1]):
            raise MorphsetError(f"{self.path} takes {size[0]} x {size[1]} pixels; a side is from 1 to {SIDES[-1]}.")
        return _Input(declared.name, _NUMBER_TYPES[declared.type], channels_first, size)

    def _prepare(self, image: RGB, wanted: _Input) -> Array:
        description = self.description
        if wanted.size is not None:
            image = _crop(image, description.crop, wanted.size)
        values: Array = image[..., ::-1] if description.colours == "bgr" else image
        if wanted.number_type is not np.uint8:
            values = (values / 255 - description.mean) / description.std
        if wanted.channels_first:
            values = values.transpose(2, 0, 1)
        return np.ascontiguousarray(values[None], wanted.number_type)


def is_onnx_file(detector: str | Path) -> bool:
    """Whether a `--detector` value names an ONNX file, and is not a command that ends in one."""
    name = str(detector)
    return name.lower().endswith(".onnx") and (Path(name).is_file() or len(name.split()) == 1)


def _crop(image: RGB, crop: Literal["whole", "face", "icao"], size: Size) -> RGB:
    if crop == "whole":
        shrinks = size[0] < image.shape[1]
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    return portrait(Face.from_image(image), size, crop)


def _morph_probability(bona_fide: float, morph: float) -> float:
    """Two outputs that are probabilities stay as they are; any others are logits."""
    if min(bona_fide, morph) >= 0 and abs(bona_fide + morph - 1) < 1e-5:
        return float(morph)
    return float(np.exp(morph - np.logaddexp(bona_fide, morph)))


def _read_description(path: Path, data: bytes) -> Description:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise MorphsetError(f"{path} is not an ONNX file, or it is damaged.") from error
    for part in _all_parts(model):
        # External data is a path, by which a stranger's file could read any file of this machine.
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise MorphsetError(
                f"{path} keeps its weights in another file. Save it as one file: "
                "torch.onnx.export(..., external_data=False), or onnx.save(onnx.load(old), new)."
            )
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    values = parse_json(metadata.get(METADATA_KEY, "{}"), f"{path}: the metadata entry {METADATA_KEY!r}")
    return parse(Description, values, f"{path}: metadata")


def _all_parts(message: Any) -> Iterator[Any]:
    """Every message inside a protobuf message. Tensors can also sit in attributes, subgraphs and functions."""
    from google.protobuf.message import Message

    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _all_parts(child)


def _start_session(path: Path, data: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Otherwise onnxruntime guesses the format, and might read the bytes as one that was not checked above.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise MorphsetError(f"{path} cannot be loaded as an ONNX network: {error}") from error
