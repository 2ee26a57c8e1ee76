import os
import subprocess
import sys

import pytest
from onnx import TensorProto, helper

pytest.importorskip("deepface")

LOAD = """
import shutil, sys, time
import morphset, gdown
from deepface.commons import weight_utils
from morphset.faces.deepface_loading import load_deepface_model

def slow_download(url, output, quiet):
    print("downloaded")
    time.sleep(1.5)
    shutil.copy(sys.argv[1], output)

gdown.download = slow_download
weight_utils.ensure_source_is_reachable = lambda url: None
print("ready", file=sys.stderr, flush=True)
sys.stdin.read()
print("threads:", load_deepface_model("SFace").model.get_session_options().intra_op_num_threads)
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """What two processes print when they load one model at the same moment, with a stand-in for its download."""
    home = tmp_path_factory.mktemp("deepface")
    data, same = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in ("data", "same"))
    graph = helper.make_graph([helper.make_node("Identity", ["data"], ["same"])], "tiny", [data], [same])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (home / "tiny.onnx").write_bytes(model.SerializeToString())
    environment = os.environ | {"DEEPFACE_HOME": str(home), "DEEPFACE_BACKEND_ENGINE": "onnx"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", LOAD, home / "tiny.onnx"]
    loaders = [subprocess.Popen(command, env=environment, text=True, **pipes) for _ in range(2)]
    for loader in loaders:
        assert "ready\n" in iter(loader.stderr.readline, "")
    for loader in loaders:
        loader.stdin.close()
    printed = [loader.stdout.read().splitlines() for loader in loaders]
    assert [loader.wait() for loader in loaders] == [0, 0]
    return printed


def test_the_weights_are_downloaded_once(outputs):
    assert sum(lines.count("downloaded") for lines in outputs) == 1


def test_the_model_runs_on_one_thread(outputs):
    assert [lines[-1] for lines in outputs] == ["threads: 1", "threads: 1"]
