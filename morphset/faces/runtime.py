"""Loading native libraries quietly, and running networks so that results never depend on threading."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from morphset.support.arrays import Array


@contextmanager
def native_logs_muted() -> Iterator[None]:
    """MediaPipe and OpenCV print start-up notices straight to the process's standard error."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class Graph:
    """An ONNX network from one square RGB image named "data" to one embedding, built node by node."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def model(self, side: int, output: str) -> Any:
        from onnx import TensorProto, helper

        data = helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, side, side])
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 128])
        graph = helper.make_graph(self.nodes, "matcher", [data], [result], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def onnx_session(model: Any) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
