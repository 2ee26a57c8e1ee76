"""dlib's ResNet as an ONNX graph. The dlib wheel has no BLAS, so the same weights run far faster here."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from morphset.faces.runtime import Graph
from morphset.support.arrays import Array

CHIP = 150
_MEAN = np.array([122.782, 117.001, 104.298], np.float32)
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))
"""Each stage's channels and residual blocks. Every stage but the first starts by halving the resolution."""


def network_input(chip: Array) -> Array:
    planes = chip.transpose(2, 0, 1).astype(np.float32, order="C")
    return ((planes - _MEAN[:, None, None]) / 256)[None]


def _parameters(data: bytes) -> Iterator[Array]:
    """Each layer's flat parameters. After its tag come a version, four dimensions and raw floats.

    dlib writes an integer as its byte count and then its little-endian bytes.
    """
    for tag in re.finditer(rb"con_4|affine_|fc_2", data):
        at, integers = tag.end(), []
        for _ in range(7 if tag.group() == b"fc_2" else 5):
            end = at + 1 + data[at]
            integers.append(int.from_bytes(data[at + 1 : end], "little"))
            at = end
        yield np.frombuffer(data, "<f4", int(np.prod(integers[-4:])), at)


class _Graph(Graph):
    def __init__(self, parameters: Iterator[Array]) -> None:
        super().__init__()
        self.parameters = parameters

    def convolve(self, x: str, width: int, kernel: int = 3, stride: int = 1) -> str:
        """A convolution with the affine layer after it folded in."""
        flat = next(self.parameters)
        gain, offset = next(self.parameters).reshape(2, width)
        weights = flat[:-width].reshape(width, -1, kernel, kernel) * gain[:, None, None, None]
        bias = flat[-width:] * gain + offset
        pad = kernel // 2 if stride == 1 else 0
        return self.add("Conv", x, weights, bias, strides=[stride] * 2, pads=[pad] * 4)

    def grow(self, x: str, channels: int, pixels: int) -> str:
        """dlib adds tensors of unequal shape as if both were padded with zeros."""
        pads = np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64)
        return self.add("Pad", x, pads) if channels or pixels else x


def build_model(path: Path) -> Any:
    graph = _Graph(_parameters(path.read_bytes()))
    x = graph.add("Relu", graph.convolve("data", 32, kernel=7, stride=2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])
    channels, side = 32, 35
    for stage, (width, blocks) in enumerate(_STAGES):
        for block in range(blocks):
            halves = stage > 0 and block == 0
            residual = graph.add("Relu", graph.convolve(x, width, stride=2 if halves else 1))
            residual = graph.convolve(residual, width)
            if halves:
                x = graph.add("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
                x = graph.grow(x, channels=width - channels, pixels=0)
                residual = graph.grow(residual, channels=0, pixels=side // 2 - (side - 1) // 2)
                channels, side = width, side // 2
            x = graph.add("Relu", graph.add("Add", x, residual))
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    x = graph.add("MatMul", x, next(graph.parameters).reshape(256, 128))
    return graph.model(CHIP, x)
