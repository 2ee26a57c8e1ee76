"""A detector that is one ONNX file: ours from `morphset train`, or anyone's own. It runs without PyTorch.

The network takes one image, or an image and then a probe. Each is a batch of one, with three colour channels
either first or last. Its first output is one number, which is higher for a morph, or two numbers, for bona fide
and for morph. The metadata entry "morphset" may hold the fields of `Description` as JSON.
"""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from pydantic import Field, ValidationError

from morphset.detectors.base import TrainedOn
from morphset.faces.face import Face
from morphset.faces.networks.network import ImageInput, ImageNetwork, Scaling
from morphset.faces.networks.reading import read_model
from morphset.rendering.frame import SIDES
from morphset.support.arrays import RGB, Array, Size
from morphset.support.documents import parse_json
from morphset.support.errors import MorphsetError
from morphset.support.settings import Settings, parse

METADATA_KEY = "morphset"
MAX_BYTES = 1 << 30
_ROUNDING = 0.02
"""How far from 1 the sum of two probabilities may be, in half precision or after quantisation."""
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


def description_of(model: Any, name: str) -> Description:
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    values = parse_json(metadata.get(METADATA_KEY, "{}"), f"{name}: the metadata entry {METADATA_KEY!r}")
    return parse(Description, values, f"{name}: metadata")


def trained_on_of(description: Description) -> TrainedOn:
    """Anyone's file may hold anything there. Ours hold the fields of `TrainedOn` among others."""
    try:
        return TrainedOn.model_validate(description.trained_on)
    except ValidationError:
        return TrainedOn()


def resized(image: RGB, size: Size) -> RGB:
    shrinks = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


class DescribedNetwork:
    """A network that is fed as its metadata says. `name` stands for it in messages."""

    def __init__(self, model: Any, name: str) -> None:
        self.name = name
        self.description = description = description_of(model, name)
        mean, std = ([255 * value for value in values] for values in (description.mean, description.std))
        self.network = ImageNetwork(model, name, Scaling(description.colours == "bgr", mean, std))
        self.sizes = [self._size_of(wanted) for wanted in self.network.inputs]

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(read_model(path, MAX_BYTES), str(path))

    def framed(self, image: RGB, size: Size | None) -> RGB:
        if size is None:
            return image
        if self.description.crop == "whole":
            return resized(image, size)
        from morphset.pipelines.single_image import portrait  # it loads numba, which a score file does not need

        return portrait(Face.from_image(image), size, self.description.crop)

    def _size_of(self, wanted: ImageInput) -> Size | None:
        if wanted.batch != 1:
            raise MorphsetError(f"{self.name} takes batches of {wanted.batch} images; export it for a batch of 1.")
        size = self.description.size
        if wanted.width and wanted.height:
            if size not in (None, (wanted.width, wanted.height)):
                raise MorphsetError(
                    f"{self.name} takes {wanted.width} x {wanted.height} pixels, but its metadata says {size}."
                )
            size = (wanted.width, wanted.height)
        if size is None and self.description.crop != "whole":
            raise MorphsetError(f"{self.name} asks for a crop of the face, so its metadata must give a size.")
        if size is not None and not (min(size) >= 1 and max(size) <= SIDES[-1]):
            raise MorphsetError(f"{self.name} takes {size[0]} x {size[1]} pixels; a side is from 1 to {SIDES[-1]}.")
        return size


class OnnxDetector(DescribedNetwork):
    """Call it with an RGB image for each of its inputs, for a score. Higher means morph."""

    @property
    def takes_probe(self) -> bool:
        return len(self.sizes) == 2

    def __call__(self, *images: RGB) -> float:
        """Raises `PhotoRejected` if it needs a face and finds none."""
        if self.takes_probe and len(images) == 1:
            raise MorphsetError(f"{self.name} takes a probe as its second input, and was given a single image.")
        if len(images) != len(self.sizes):
            raise MorphsetError(f"{self.name} has {len(self.sizes)} inputs, and was given {len(images)} images.")
        values = self._answer([self.framed(image, size) for image, size in zip(images, self.sizes, strict=True)])
        if len(values) == 1:
            return float(values[0])
        bona_fide, morph = values
        if self._gives_probabilities and bona_fide + morph > 0:
            return float(morph / (bona_fide + morph))
        return float(np.exp(morph - np.logaddexp(bona_fide, morph)))

    def _answer(self, images: list[RGB]) -> Array:
        (output,) = self.network.run(images, [self.network.outputs[0].name])
        values = np.asarray(output, float).ravel()
        if len(values) not in (1, 2):
            raise MorphsetError(f"{self.name} gave {len(values)} numbers for one image; a detector gives one or two.")
        return values

    @cached_property
    def _gives_probabilities(self) -> bool:
        """Or else logits. It is decided once, on made-up images, so that all its scores are on one scale."""
        rng = np.random.default_rng(0)
        sizes = [size or (224, 224) for size in self.sizes]
        answers = []
        for low, high in ((0, 256), (0, 64), (192, 256), (100, 140)):
            images = [rng.integers(low, high, (height, width, 3), np.uint8) for width, height in sizes]
            answers.append(self._answer(images))
        finite = [values for values in answers if np.isfinite(values).all()]
        return bool(finite) and all(values.min() >= 0 and abs(values.sum() - 1) < _ROUNDING for values in finite)


def is_onnx_file(given: str | Path) -> bool:
    """Whether it names an ONNX file, and is not a command that ends in one."""
    name = str(given)
    return name.lower().endswith(".onnx") and (Path(name).is_file() or len(name.split()) == 1)
