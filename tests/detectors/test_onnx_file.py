import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import morphset
from morphset.detectors.onnx_file import OnnxDetector, is_onnx_file
from morphset.faces.decode import PhotoRejected
from tests.helpers import face, pixels

ORANGE = np.full((60, 40, 3), (255, 102, 0), np.uint8)


def channel_means(shape=(1, 3, 32, 32), weights=((1,), (0,), (0,)), number_type=TensorProto.FLOAT, **description):
    """A network that multiplies the mean of each channel by a matrix."""
    axes = [2, 3] if shape[1] == 3 else [1, 2]
    nodes = [
        helper.make_node("Cast", ["image"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["means"], axes=axes, keepdims=0),
        helper.make_node("MatMul", ["means", "weights"], ["score"]),
    ]
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("image", number_type, shape)],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(weights, np.float32), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    if description:
        helper.set_model_props(model, {"morphset": json.dumps(description)})
    return model


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(model):
        (tmp_path / "detector.onnx").write_bytes(model.SerializeToString())
        return OnnxDetector.open(tmp_path / "detector.onnx")

    return saved_and_loaded


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 1.0),
        ({"shape": ("batch", 32, 48, 3)}, 1.0),
        ({"shape": (1, 3, "height", "width")}, 1.0),
        ({"number_type": TensorProto.UINT8}, 255.0),
        ({"colours": "bgr"}, 0.0),
        ({"mean": [0.5, 0, 0], "std": [0.25, 1, 1]}, 2.0),
        ({"weights": [[0.3, 0.7], [0, 0], [0, 0]]}, 1 / (1 + np.exp(-0.4))),
        ({"weights": [[-1, 1], [0, 0], [0, 0]]}, 1 / (1 + np.exp(-2))),
    ],
)
def test_the_image_is_fed_and_the_answer_read_as_declared(load, settings, expected):
    assert load(channel_means(**settings))(ORANGE) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("number_type", [TensorProto.FLOAT, TensorProto.FLOAT16])
def test_a_softmax_stays_a_probability_at_any_precision(load, number_type):
    model = channel_means(weights=[[0, 12], [3, 0], [3, 0]])
    model.graph.node[-1].output[0] = "logits"
    model.graph.node.append(helper.make_node("Softmax", ["logits"], ["exact"]))
    model.graph.node.append(helper.make_node("Cast", ["exact"], ["score"], to=number_type))
    model.graph.output[0].type.tensor_type.elem_type = number_type
    detector = load(model)
    reds = np.arange(0, 256, 3)
    scores = [detector(np.full((4, 4, 3), (red, 255, 255), np.uint8)) for red in reds]
    assert scores == pytest.approx(1 / (1 + np.exp(6 - 12 * reds / 255)), abs=1e-3)
    assert scores == sorted(set(scores))


def test_a_file_for_a_newer_onnx_is_told_so(load):
    model = channel_means()
    model.opset_import[0].version = 99
    with pytest.raises(morphset.MorphsetError, match=r"newer ONNX \(opset 99"):
        load(model)


def test_a_face_crop_is_framed_as_in_the_stream(load):
    detector = load(channel_means(shape=(1, 3, 64, 64), crop="face"))
    assert detector(pixels(1)) == pytest.approx(morphset.portrait(face(1), 64, "face")[..., 0].mean() / 255, abs=1e-4)
    with pytest.raises(PhotoRejected, match="no face"):
        detector(ORANGE)


def test_a_second_input_is_the_probe(load):
    model = channel_means()
    model.graph.input.append(helper.make_tensor_value_info("probe", TensorProto.FLOAT, (1, 3, 32, 32)))
    model.graph.node[0].CopyFrom(helper.make_node("Sub", ["image", "probe"], ["floats"]))
    detector = load(model)
    assert detector(ORANGE, ORANGE // 5) == pytest.approx(0.8, abs=1e-4)
    with pytest.raises(morphset.MorphsetError, match="takes a probe as its second input"):
        detector(ORANGE)


@pytest.mark.parametrize("place", ["initializer", "attribute", "sparse"])
def test_weights_in_another_file_are_refused(load, place):
    model = channel_means()
    weights = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(weights, "weights.bin")
    weights.ClearField("raw_data")
    if place == "attribute":
        model.graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=weights))
        model.graph.ClearField("initializer")
    if place == "sparse":
        indices = numpy_helper.from_array(np.arange(3), "indices")
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(weights, indices, [3, 1]))
        model.graph.ClearField("initializer")
    with pytest.raises(morphset.MorphsetError, match="another file"):
        load(model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"number_type": TensorProto.INT64}, "must be a float or uint8 image"),
        ({"shape": (8, 3, 32, 32)}, "batch of 1"),
        ({"shape": (1, 3, 50_000, 50_000)}, "a side is from"),
        ({"shape": (1, 3, "height", "width"), "crop": "face"}, "must give a size"),
        ({"size": [64, 64]}, "metadata says"),
        ({"corp": "face"}, "did you mean 'crop'"),
        ({"weights": np.eye(3)}, "gave 3 numbers"),
    ],
)
def test_a_file_that_breaks_the_contract_is_told_why(load, settings, message):
    with pytest.raises(morphset.MorphsetError, match=message):
        load(channel_means(**settings))(ORANGE)


@pytest.mark.parametrize("data", [b"", b"not a network"])
def test_a_damaged_file_is_refused(tmp_path, data):
    (tmp_path / "detector.onnx").write_bytes(data)
    with pytest.raises(morphset.MorphsetError, match="ONNX"):
        OnnxDetector.open(tmp_path / "detector.onnx")


def test_a_command_that_ends_in_a_file_name_is_no_file():
    assert is_onnx_file("models/Mine.ONNX")
    assert not is_onnx_file("python detect.py --weights mine.onnx")
