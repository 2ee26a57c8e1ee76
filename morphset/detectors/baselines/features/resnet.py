"""timm's ResNet-18, trained on ImageNet, as an ONNX graph, so that its features need no PyTorch."""

from functools import cache
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from morphset.faces.models import model_path
from morphset.faces.runtime import Graph, onnx_session
from morphset.support.arrays import RGB, Array

FEATURES = 512
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def resnet_features(square: RGB) -> Array:
    """The last layer before the classifier."""
    scaled = (square.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD
    return _session(len(square)).run(None, {"data": scaled.transpose(2, 0, 1)[None]})[0][0]


@cache
def _session(side: int) -> Any:
    weights = load_file(model_path("resnet18"))
    graph = Graph()

    def convolve(x: str, convolution: str, norm: str, stride: int = 1) -> str:
        kernel = weights[f"{convolution}.weight"]
        x = graph.add("Conv", x, kernel, strides=[stride, stride], pads=[kernel.shape[-1] // 2] * 4)
        statistics = [weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")]
        return graph.add("BatchNormalization", x, *statistics)

    x = graph.add("Relu", convolve("data", "conv1", "bn1", stride=2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    for stage in (1, 2, 3, 4):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            halves = f"{block}.downsample.0.weight" in weights
            y = graph.add("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", stride=2 if halves else 1))
            y = convolve(y, f"{block}.conv2", f"{block}.bn2")
            if halves:
                x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride=2)
            x = graph.add("Relu", graph.add("Add", x, y))
    model = graph.model(side, graph.add("Flatten", graph.add("GlobalAveragePool", x)))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = FEATURES
    return onnx_session(model)
