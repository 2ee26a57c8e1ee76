"""SFace's weights as plain arrays, with quantisation undone and batch norms folded in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphset.faces.quantised import attribute, read_quantised
from morphset.faces.runtime import Graph
from morphset.support.arrays import Array

CROP = 112


@dataclass(frozen=True)
class Layer:
    """A convolution and a parametric ReLU."""

    weight: Array
    bias: Array
    slope: Array
    stride: int
    groups: int


@dataclass(frozen=True)
class Weights:
    """The input is (RGB - 127.5) / 128. The embedding is `matrix @ features + bias`."""

    layers: list[Layer]
    matrix: Array
    bias: Array


def read_weights(path: Path) -> Weights:
    model, values = read_quantised(path)
    nodes: dict[str, list[Any]] = {}
    for node in model.graph.node:
        nodes.setdefault(node.op_type, []).append(node)

    def folded(norm: Any) -> tuple[Array, Array]:
        gamma, beta, mean, variance = (values[name] for name in norm.input[1:])
        gain = gamma / np.sqrt(variance + attribute(norm, "epsilon"))
        return gain, beta - mean * gain

    # Each convolution has a batch norm, and the last two stand before and after the fully connected layer.
    norms = [folded(norm) for norm in nodes["BatchNormalization"]]
    layers = []
    for conv, (gain, offset), relu in zip(nodes["Conv"], norms[:-2], nodes["PRelu"], strict=True):
        layer = Layer(
            weight=values[conv.input[1]] * gain[:, None, None, None],
            bias=offset,
            slope=values[relu.input[1]].ravel(),
            stride=attribute(conv, "strides")[0],
            groups=attribute(conv, "group"),
        )
        layers.append(layer)
    matrix, bias = (values[name] for name in nodes["Gemm"][0].input[1:])
    gain_before, offset_before = (np.repeat(part, matrix.shape[1] // len(part)) for part in norms[-2])
    gain_after, offset_after = norms[-1]
    bias = (bias + (matrix * offset_before).sum(axis=1, dtype=float)) * gain_after + offset_after
    return Weights(layers, matrix * gain_before * gain_after[:, None], bias.astype(np.float32))


def network_input(crop: Array) -> Array:
    return ((crop.astype(np.float32) - 127.5) / 128).transpose(2, 0, 1)[None]


def build_model(weights: Weights) -> Any:
    """onnxruntime leaves its fast blocked layout at every PRelu, so each is written with what it fuses.

    prelu(x) = (1 - slope) * (relu(x) + x * slope / (1 - slope)). The factor on x is a depthwise convolution, and
    the factor (1 - slope) moves into the next layer's weights.
    """
    graph, x = Graph(), "data"
    pending_gain = np.ones(3, np.float32)
    for layer in weights.layers:
        shape = {"strides": [layer.stride] * 2, "pads": [layer.weight.shape[-1] // 2] * 4}
        weight = layer.weight * pending_gain.reshape(layer.groups, -1, 1, 1)
        x = graph.add("Conv", x, weight, layer.bias, group=layer.groups, **shape)
        pending_gain = 1 - layer.slope
        ratio = (layer.slope / pending_gain).reshape(-1, 1, 1, 1)
        x = graph.add("Add", graph.add("Conv", x, ratio, group=len(ratio)), graph.add("Relu", x))
    matrix = weights.matrix * np.repeat(pending_gain, weights.matrix.shape[1] // len(pending_gain))
    x = graph.add("Gemm", graph.add("Flatten", x), matrix, weights.bias, transB=1)
    return graph.model(CROP, x)
