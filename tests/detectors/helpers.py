import json

import numpy as np
from onnx import TensorProto, helper, save_model

from morphset.detectors.base import RunOptions
from morphset.detectors.baselines.registry import new_baseline
from morphset.detectors.load import load_detector
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.score import score
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from tests.helpers import save

GREYS = [10, 20, 30]


def run_detector(given, test, train=None, *, seconds=60, memory_mb=4096, keep_alive=False, folder=None, **options):
    detector = load_detector(given, keep_alive=keep_alive, folder=folder)
    trained = detector.fit(train) if train else detector
    return score(trained, test, RunOptions(limits=Limits(seconds, memory_mb), **options))


def train_baseline(name, train, features, dev=None):
    baseline = new_baseline(name, train.differential)
    baseline.fit(train, features, dev)
    return baseline


def grey_benchmark(root, probe="", greys=GREYS, origin="foreign"):
    for grey in (*greys, 200):
        save(np.full((8, 8, 3), grey, np.uint8), root / f"morph-{grey}.png")
    tasks = [
        Trial(f"t{grey}", f"morph-{grey}.png", probe, "bona_fide" if place % 2 else "morph")
        for place, grey in enumerate(greys)
    ]
    return Benchmark(root, "dmad-grey" if probe else "smad-grey", "test", tasks, origin)


def prnu_of_version_2(path):
    """The file that 0.2.0 wrote for prnu, trained on six of the synthetic people."""
    state = {
        "classifier/mean": [-10.172842025756836],
        "classifier/spread": [0.10716105543446167],
        "classifier/weights": [-0.6155239753051617],
        "classifier/offset": [-0.004297495217864876],
        "boundary": 1.59849027356485,
    }
    shapes = {name: np.shape(value) for name, value in state.items()}
    header = {"name": "prnu", "differential": False, "version": 1, "analysis_version": 1, "shapes": shapes}
    texts = {"morphset-detector": header, "trained-on": {"source": "t.csv", "protocol": "smad", "images": []}}
    arrays = {name: np.frombuffer(json.dumps(text).encode(), np.uint8) for name, text in texts.items()}
    with open(path, "wb") as file:  # noqa: PTH123
        np.savez(file, **arrays, **{f"state/{name}": np.array(value) for name, value in state.items()})
    return path


def brightness_network(path):
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])
    output = helper.make_tensor_value_info("score", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("ReduceMean", ["image"], ["score"])], "mean", [image], [output])
    save_model(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path
