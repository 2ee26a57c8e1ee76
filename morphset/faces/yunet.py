"""Running YuNet. A face is a row of its box (x, y, width, height), its five points, and its score.

OpenCV and onnxruntime differ only in rounding. Stored records need OpenCV's to remake their bytes, and
onnxruntime takes half the time.
"""

from typing import Any

import cv2
import numpy as np

from morphset.faces.models import model_path
from morphset.faces.runtime import native_lock, native_logs_muted, once_per_process, onnx_session
from morphset.support.arrays import RGB, Array

_LEAST_SCORE = 0.7
_MOST_OVERLAP = 0.3
_STRIDES = (8, 16, 32)
"""Each cell of three grids proposes a face."""


def by_opencv(view: RGB) -> list[Array]:
    with native_lock:
        detector = _detector()
        if detector.getInputSize() != view.shape[1::-1]:  # each change sets the network up anew
            detector.setInputSize(view.shape[1::-1])
        _, rows = detector.detect(cv2.cvtColor(view, cv2.COLOR_RGB2BGR))
    return [] if rows is None else list(rows)


def by_onnxruntime(view: RGB) -> list[Array]:
    height, width = view.shape[:2]
    planes = np.zeros((3, height + -height % _STRIDES[-1], width + -width % _STRIDES[-1]), np.float32)
    planes[:, :height, :width] = cv2.split(view)[::-1]
    rows = []
    names = [f"{part}_{stride}" for stride in _STRIDES for part in ("cls", "obj", "bbox", "kps")]
    outputs = dict(zip(names, _session().run(names, {"input": planes[None]}), strict=True))
    for stride in _STRIDES:
        scores = np.sqrt(outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
        cells = np.flatnonzero(scores >= _LEAST_SCORE)
        down, across = np.divmod(cells, planes.shape[2] // stride)
        corners = np.column_stack([across, down])
        boxes = outputs[f"bbox_{stride}"][0, cells]
        sizes = np.exp(boxes[:, 2:])
        points = outputs[f"kps_{stride}"][0, cells] + np.tile(corners, 5)
        in_cells = np.hstack([corners + boxes[:, :2] - sizes / 2, sizes, points])
        rows += list(np.column_stack([in_cells * stride, scores[cells]]))
    kept = cv2.dnn.NMSBoxes([row[:4].astype(int) for row in rows], [row[-1] for row in rows], 0, _MOST_OVERLAP)
    return [rows[index] for index in kept]


@once_per_process
def _detector() -> Any:
    # Given as bytes, because on Windows OpenCV cannot open a path with letters outside the code page.
    weights = np.frombuffer(model_path("yunet").read_bytes(), np.uint8)
    no_config = np.empty(0, np.uint8)
    with native_logs_muted():
        return cv2.FaceDetectorYN.create("onnx", weights, no_config, (320, 320), _LEAST_SCORE, _MOST_OVERLAP)


@once_per_process
def _session() -> Any:
    from onnx import numpy_helper

    from morphset.faces.quantised import read_quantised

    model, values = read_quantised(model_path("yunet"))
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in values.items())
    del graph.value_info[:]  # the file has the shapes for one size of image
    for tensor in (*graph.input, *graph.output):
        tensor.type.tensor_type.ClearField("shape")
    return onnx_session(model)
