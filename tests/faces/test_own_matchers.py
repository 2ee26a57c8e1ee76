"""Users' matchers: ONNX files, functions and plug-ins."""

import pickle
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from morphset.faces.detect import locate
from morphset.faces.matchers import embed_image, five_point_crop, get_matcher
from morphset.faces.matchers.own.locations import find, find_again, remember
from morphset.faces.matchers.own.matcher import own_key
from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.faces.models import model_path
from morphset.support.errors import MorphsetError
from morphset.support.settings import parse
from tests.helpers import pixels

MARKING = """from pathlib import Path
Path(__file__).with_name("ran").touch()
def embed(crop):
    return crop[::8, ::8].ravel() - crop.mean()
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "cache"))


@cache
def portrait():
    image = pixels(1)
    return image, locate(image)


def settings_in(folder, **values):
    return parse(MatcherSettings, values, "recipe", folder)


def key_for(folder, **values):
    return own_key("mine", find("mine", settings_in(folder, **values)))


def embedding(key):
    image, detection = portrait()
    return embed_image(image, [key], detection)[key]


def unit(values):
    return values.ravel() / np.linalg.norm(values)


def write_network(path, shape=("N", 3, 112, 112), with_norm=False, gain=1.0, **saving):
    """Its embedding is its input, so a test sees exactly what it was fed."""
    nodes = [
        helper.make_node("Mul", ["input", "gain"], ["scaled"]),
        helper.make_node("Flatten", ["scaled"], ["feature"]),
    ]
    outputs = [helper.make_tensor_value_info("feature", TensorProto.FLOAT, [shape[0], None])]
    if with_norm:
        nodes.append(helper.make_node("ReduceL2", ["feature"], ["norm"], axes=[1]))
        outputs.insert(0, helper.make_tensor_value_info("norm", TensorProto.FLOAT, [shape[0], 1]))
    image = helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)
    weights = numpy_helper.from_array(np.array([gain], np.float32), "gain")
    graph = helper.make_graph(nodes, "network", [image], outputs, [weights])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path, **saving)


def as_arcface_wants(side=112):
    return (five_point_crop(*portrait(), side) - 127.5) / 127.5


def test_the_defaults_feed_a_network_as_arcface_wants(tmp_path):
    write_network(tmp_path / "arcface.onnx")
    expected = unit(as_arcface_wants().transpose(2, 0, 1))
    assert embedding(key_for(tmp_path, onnx="arcface.onnx")) == pytest.approx(expected, abs=1e-6)


def test_adaface_needs_only_its_colour_order(tmp_path):
    write_network(tmp_path / "adaface.onnx", with_norm=True)
    expected = unit(as_arcface_wants()[..., ::-1].transpose(2, 0, 1))
    assert embedding(key_for(tmp_path, onnx="adaface.onnx", color="BGR")) == pytest.approx(expected, abs=1e-6)


def test_size_layout_and_batch_come_from_the_file(tmp_path):
    write_network(tmp_path / "keras.onnx", shape=(2, 160, 160, 3))
    assert embedding(key_for(tmp_path, onnx="keras.onnx")) == pytest.approx(unit(as_arcface_wants(160)), abs=1e-6)


def test_the_published_sface_file_equals_the_built_in_matcher(tmp_path):
    key = key_for(tmp_path, onnx=str(model_path("sface")), mean=0, std=1)
    assert np.linalg.norm(embedding(key) - embedding("sface")) < 1e-4


def test_slopes_and_statistics_of_a_converted_network_go_by_channel(tmp_path):
    vectors = {"slopes": [0.1, 0.2, 0.3], "one": [1, 1, 1], "zero": [0, 0, 0]}
    nodes = [
        helper.make_node("BatchNormalization", ["input", "one", "zero", "zero", "one"], ["normal"], spatial=0),
        helper.make_node("PRelu", ["normal", "slopes"], ["bent"]),
        helper.make_node("Flatten", ["bent"], ["feature"]),
    ]
    graph = helper.make_graph(
        nodes,
        "converted",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, 112, 112])],
        [helper.make_tensor_value_info("feature", TensorProto.FLOAT, [1, None])],
        [numpy_helper.from_array(np.array(values, np.float32), name) for name, values in vectors.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 8)], ir_version=4), tmp_path / "m.onnx")
    fed = as_arcface_wants()
    expected = unit(np.where(fed < 0, fed * vectors["slopes"], fed).transpose(2, 0, 1))
    assert embedding(key_for(tmp_path, onnx="m.onnx")) == pytest.approx(expected, abs=1e-6)


def test_a_sparse_tensors_weights_are_not_read_from_the_current_folder(tmp_path, monkeypatch):
    path = tmp_path / "model/sparse.onnx"
    path.parent.mkdir()
    write_network(path)
    model = onnx.load(path)
    gain = model.graph.initializer.pop()
    (tmp_path / "gain.bin").write_bytes(gain.raw_data)
    onnx.external_data_helper.set_external_data(gain, "gain.bin")
    gain.ClearField("raw_data")
    indices = numpy_helper.from_array(np.array([0]), "indices")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(gain, indices, [1]))
    path.write_bytes(model.SerializeToString())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MorphsetError, match=r"no file .*model.gain\.bin"):
        embedding(key_for(path.parent, onnx="sparse.onnx"))
    (tmp_path / "gain.bin").rename(path.with_name("gain.bin"))
    expected = unit(as_arcface_wants().transpose(2, 0, 1))
    assert embedding(key_for(path.parent, onnx="sparse.onnx")) == pytest.approx(expected, abs=1e-6)


def test_the_key_follows_the_model_and_not_its_place(tmp_path):
    write_network(tmp_path / "a.onnx")
    shutil.copy(tmp_path / "a.onnx", tmp_path / "copy.onnx")
    write_network(tmp_path / "other.onnx", gain=2)
    key = key_for(tmp_path, onnx="a.onnx")
    assert key_for(tmp_path, onnx="copy.onnx", threshold=0.3) == key
    assert key_for(tmp_path, onnx="other.onnx") != key
    assert key_for(tmp_path, onnx="a.onnx", colour="bgr") != key


def test_weights_beside_the_file_are_loaded_and_hashed(tmp_path):
    keys = []
    for gain in (1, -1):
        (tmp_path / "a.data").unlink(missing_ok=True)
        write_network(tmp_path / "a.onnx", gain=gain, save_as_external_data=True, location="a.data", size_threshold=0)
        keys.append(key_for(tmp_path, onnx="a.onnx"))
    assert keys[0] != keys[1]
    assert embedding(keys[1]) == pytest.approx(-unit(as_arcface_wants().transpose(2, 0, 1)), abs=1e-6)


def test_a_function_gets_the_aligned_rgb_crop(tmp_path):
    (tmp_path / "mine.py").write_text("def embed(crop):\n    return crop.ravel()[None]\n")
    expected = unit(five_point_crop(*portrait()).astype(float))
    assert embedding(key_for(tmp_path, function="mine.py:embed")) == pytest.approx(expected, abs=1e-6)


def test_a_key_carries_its_model_into_another_process(tmp_path):
    (tmp_path / "mine.py").write_text(MARKING)
    program = (
        "import pickle, sys, numpy; key = pickle.load(sys.stdin.buffer);"
        "print(len(key.matcher().embed_crop(numpy.eye(112)[..., None].repeat(3, 2))))"
    )
    sent = pickle.dumps(key_for(tmp_path, function="mine.py:embed"))
    result = subprocess.run([sys.executable, "-c", program], input=sent, capture_output=True, check=True)
    assert int(result.stdout) == 14 * 14 * 3


def test_a_plug_in_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab_matcher.py").write_text("class Net:\n    def __call__(self, crop):\n        return [3, 4]\n")
    (tmp_path / "lab-1.0.dist-info").mkdir()
    (tmp_path / "lab-1.0.dist-info/METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (tmp_path / "lab-1.0.dist-info/entry_points.txt").write_text("[morphset.matchers]\nlab = lab_matcher:Net\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert embedding(key_for(tmp_path, plugin="lab")) == pytest.approx([0.6, 0.8])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "mine failed .ZeroDivisionError"),
        ("return None", "must give one vector"),
        ("return crop", r"not the shape \(112, 112, 3\)"),
        ("return [float('nan'), 1]", "NaN"),
        ("return [0, 0]", "all zeros"),
        ("return (", "could not be loaded .SyntaxError"),
    ],
)
def test_a_faulty_function_is_named_with_the_cause(body, cause, tmp_path):
    (tmp_path / "mine.py").write_text(f"def embed(crop):\n    {body}\n")
    with pytest.raises(MorphsetError, match=cause):
        embedding(key_for(tmp_path, function="mine.py:embed"))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({}, "exactly one of"),
        ({"onnx": "a.onnx", "function": "a.py:f"}, "exactly one of"),
        ({"onnx": "absent.onnx"}, "There is no file .*absent.onnx"),
        ({"onnx": "text.onnx"}, "not an ONNX model"),
        ({"onnx": "a.onnx", "size": 160}, "takes crops of 112 px"),
        ({"onnx": "a.onnx", "output": "fc1"}, "unknown output 'fc1'"),
        ({"onnx": "a.onnx", "sha256": "0" * 64}, "not the recipe's"),
        ({"onnx": "a.onnx", "threshold": 40}, "a cosine"),
        ({"function": "mine.py"}, "file.py:function"),
        ({"function": "mine.py:f", "mean": 0}, "mean goes with onnx"),
        ({"function": lambda crop: crop}, "worker processes must import it"),
        ({"plugin": "absent"}, "unknown matcher plug-in"),
    ],
)
def test_faulty_settings_are_refused(values, cause, tmp_path):
    write_network(tmp_path / "a.onnx")
    (tmp_path / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(MorphsetError, match=cause):
        embedding(key_for(tmp_path, **values))


def as_stored(settings):
    return MatcherSettings.model_validate(settings.model_dump(mode="json"))


def test_a_stored_recipe_holds_no_folder(tmp_path):
    write_network(tmp_path / "a.onnx")
    assert as_stored(find("mine", settings_in(tmp_path, onnx="a.onnx"))).onnx == "a.onnx"


def test_code_that_only_a_dataset_names_is_never_run(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MARKING)
    theirs = find("mine", settings_in(tmp_path, function="mine.py:embed"))
    remember({"mine": theirs}, tmp_path / "dataset/.morphset")
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    for stored in (as_stored(theirs), MatcherSettings.model_validate(theirs.model_dump())):
        key = own_key("mine", find_again("mine", stored, tmp_path / "dataset/.morphset", run_code=True))
        assert not get_matcher(key).can_embed
        with pytest.raises(MorphsetError, match="not at hand"):
            embedding(key)
    assert not (tmp_path / "ran").exists()


def test_the_users_own_code_is_found_again_only_when_asked_and_unchanged(tmp_path):
    (tmp_path / "mine.py").write_text(MARKING)
    own, private = find("mine", settings_in(tmp_path, function="mine.py:embed")), tmp_path / "dataset/.morphset"
    remember({"mine": own}, private)
    assert find_again("mine", as_stored(own), private, run_code=True).at_hand
    assert not find_again("mine", as_stored(own), private, run_code=False).at_hand
    (tmp_path / "mine.py").write_text(MARKING + "# changed")
    assert not find_again("mine", as_stored(own), private, run_code=True).at_hand


def test_a_network_is_found_again_in_the_model_folder(tmp_path, monkeypatch):
    write_network(tmp_path / "a.onnx")
    stored = as_stored(find("mine", settings_in(tmp_path, onnx="a.onnx")))
    assert not find_again("mine", stored, tmp_path / "dataset/.morphset", run_code=False).at_hand
    monkeypatch.setenv("MORPHSET_MODELS", str(tmp_path))
    assert find_again("mine", stored, tmp_path / "dataset/.morphset", run_code=False).at_hand
