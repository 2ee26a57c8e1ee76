"""Reading OpenCV's models, whose weights are stored as 8-bit codes with a scale for each block."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from morphset.support.arrays import Array


def read_quantised(path: Path) -> tuple[Any, dict[str, Array]]:
    """The ONNX model without its constants and the nodes that decode them, and the decoded constants by name."""
    model = onnx.load(path)
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    del model.graph.initializer[:]
    for node in list(model.graph.node):
        if node.op_type == "DequantizeLinear":
            codes, scales, zeros = (values[name] for name in node.input)
            block = np.arange(codes.shape[-1]) // attribute(node, "block_size")
            values[node.output[0]] = (codes.astype(np.float32) - zeros.take(block, -1)) * scales.take(block, -1)
            model.graph.node.remove(node)
    for node in list(model.graph.node):
        if node.op_type == "Reshape" and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].reshape(values[node.input[1]])
            model.graph.node.remove(node)
    return model, values


def attribute(node: Any, name: str) -> Any:
    return next(onnx.helper.get_attribute_value(item) for item in node.attribute if item.name == name)
