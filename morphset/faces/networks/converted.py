"""Mending what converters from MXNet write, as in the model zoo's ArcFace, and onnxruntime refuses."""

from typing import Any

from morphset.faces.networks.reading import all_parts


def mend_conversion(model: Any) -> None:
    inputs = true_inputs(model)
    model.graph.ClearField("input")
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)  # the first version that allows weights which are not inputs
    vectors = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 1}
    _normalise_by_channel(model, vectors)
    _put_slopes_on_channels(model, vectors)


def true_inputs(model: Any) -> list[Any]:
    """These converters list the weights as inputs too."""
    from onnx import NodeProto

    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    weights |= {tensor.values.name for tensor in graph.sparse_initializer}
    weights |= {name for node in graph.node for name in node.output}  # those that quantisation computes
    inputs = [value for value in graph.input if value.name not in weights]
    used = {name for part in all_parts(graph) if isinstance(part, NodeProto) for name in part.input}
    return [value for value in inputs if value.name in used] or inputs[:1]


def _normalise_by_channel(model: Any, vectors: dict[str, Any]) -> None:
    """`spatial=0` promises statistics for each pixel, where there is one number for each channel."""
    for node in model.graph.node:
        if node.op_type == "BatchNormalization" and len(node.input) > 1 and node.input[1] in vectors:
            for attribute in node.attribute:
                if attribute.name == "spatial":
                    attribute.i = 1


def _put_slopes_on_channels(model: Any, vectors: dict[str, Any]) -> None:
    """ONNX lays slopes of shape [C] along the last axis. If one layer shows that channels are meant, all mean them."""
    from onnx import shape_inference

    layers = [node for node in model.graph.node if node.op_type == "PRelu" and node.input[-1] in vectors]
    if not layers:
        return
    graph = shape_inference.infer_shapes(model).graph
    shapes = {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in (*graph.input, *graph.value_info)
    }
    by_channel = []
    is_shown = False
    for node in layers:
        shape = shapes.get(node.input[0], [])
        (count,) = vectors[node.input[-1]].dims
        if len(shape) == 4 and shape[1] == count:
            by_channel.append(node)
            is_shown |= shape[3] != count
    for node in by_channel if is_shown else []:
        slopes = model.graph.initializer.add()
        slopes.CopyFrom(vectors[node.input[-1]])
        slopes.dims.extend([1, 1])
        slopes.name = node.input[-1] = f"{node.output[0]}/slopes"
