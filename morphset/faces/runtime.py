"""Loading native libraries quietly and once for each process, and running networks on one thread."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from morphset.support.arrays import Array

T = TypeVar("T")

native_lock = threading.RLock()
"""Hold it to use a native model that serves one thread at a time. A fork waits until it is free."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=native_lock.acquire, after_in_parent=native_lock.release, after_in_child=native_lock.release
    )


def once_per_process(load: Callable[[], T]) -> Callable[[], T]:
    """Cache a model that owns threads. A forked child has none of its parent's threads, so it loads its own.

    The parent's copy stays in the child's cache, because freeing it would wait for those threads too.
    """
    load_for = cache(lambda pid: load())
    return lambda: load_for(os.getpid())


@contextmanager
def native_logs_muted() -> Iterator[None]:
    """MediaPipe and OpenCV print start-up notices straight to the process's standard error."""
    with native_lock:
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
            if isinstance(value, str):
                names.append(value)
            else:
                name = f"c{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(value, name))
                names.append(name)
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
    options.log_severity_level = 4  # its errors are raised too
    # Otherwise onnxruntime guesses the format, and might read a user's bytes as one that nobody has checked.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
