import subprocess
import sys

import numpy as np
import pytest

import morphset
from morphset.detectors.deep.pairs import FACE_SIDE, StreamPairs
from morphset.detectors.deep.training import STREAM
from morphset.detectors.onnx_file import OnnxDetector
from tests.helpers import face, photo, pixels, write_rows

torch = pytest.importorskip("torch")
SAMPLES = 24
AVERAGES = STREAM | {"methods": "average", "variety": 0, "retouch": 0, "printscan": 0, "workers": 1}


@pytest.fixture(scope="module", autouse=True)
def no_datasets_known_to_the_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHSET_STATE", str(tmp_path_factory.mktemp("state")))
        yield


def table(path, splits):
    rows = [(f"p{number}", photo(number), split) for number, split in splits.items()]
    return write_rows(path, [("subject", "path", "split"), *rows])


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    splits = {1: "train", 2: "train", 3: "train", 4: "dev", 5: "dev", 6: "test"}
    return table(tmp_path_factory.mktemp("people") / "lab.csv", splits)


@pytest.fixture(scope="module")
def model(people):
    morphset.train([people], "deep", people.with_name("model.onnx"), samples=SAMPLES, workers=1)
    return people.with_name("model.onnx")


def stopped_run(people, out):
    def stop_after_a_step(stage, done, total):
        if stage == "Training":
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("morphset.detectors.deep.fitting._SECONDS_BETWEEN_SAVES", 0)
        morphset.train([people], "deep", out, samples=SAMPLES, workers=1, report=stop_after_a_step)


def test_the_file_says_what_it_was_trained_on(model):
    description = OnnxDetector.open(model).description
    assert [(source["name"], source["people"]) for source in description.trained_on["sources"]] == [("lab", 3)]
    assert description.trained_on["stream"]["printscan"] > 0
    assert description.trained_on["dev"]["sources"][0]["people"] == 2
    assert description.threshold == description.trained_on["dev"]["threshold"]
    assert str(model.parent).encode() not in model.read_bytes()


def test_the_file_runs_without_pytorch(model):
    code = (
        "import sys; sys.modules['torch'] = None\n"
        "from pathlib import Path\n"
        "from morphset.detectors.onnx_file import OnnxDetector\n"
        "from morphset.faces.decode import read_image\n"
        "print(OnnxDetector.open(Path(sys.argv[1]))(read_image(Path(sys.argv[2]))))"
    )
    result = subprocess.run([sys.executable, "-c", code, model, photo(6)], capture_output=True, text=True, check=True)
    assert float(result.stdout) == pytest.approx(OnnxDetector.open(model)(pixels(6)))


def test_a_stopped_run_goes_on_to_the_same_file(people, model, tmp_path):
    stopped_run(people, tmp_path / "model.onnx")
    steps = []
    morphset.train(
        [people], "deep", tmp_path / "model.onnx", samples=SAMPLES, workers=1, report=lambda *step: steps.append(step)
    )
    assert [step for step in steps if step[0] == "Training"] == [("Training", SAMPLES, SAMPLES)]
    assert (tmp_path / "model.onnx").read_bytes() == model.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]


def test_a_checkpoint_is_not_used_once_one_of_its_people_has_gone(people, tmp_path):
    stopped_run(people, tmp_path / "model.onnx")
    fewer = table(tmp_path / "lab.csv", {1: "train", 2: "train", 4: "dev", 5: "dev"})
    lines = []
    morphset.train([fewer], "deep", tmp_path / "model.onnx", samples=SAMPLES, workers=1, tell=lines.append)
    assert any(line.startswith("Starting again") for line in lines)


def test_without_a_dev_split_nothing_is_trained(tmp_path):
    with pytest.raises(morphset.MorphsetError, match="dev split"):
        morphset.train(
            [table(tmp_path / "lab.csv", {1: "train", 2: "train"})], "deep", tmp_path / "model.onnx", workers=1
        )


@pytest.fixture(scope="module")
def averages(people):
    """Averages of two unwarped faces are quick to learn. The dev split's people are new to the network."""
    train = StreamPairs(morphset.MorphStream(people, **AVERAGES))
    return train, StreamPairs(morphset.MorphStream(people, split="dev", length=6, **AVERAGES))


def run_on(pairs, folder):
    from morphset.detectors.deep.fitting import Run
    from morphset.detectors.deep.regions import MorphNetwork

    run = Run(MorphNetwork(), torch.device("cpu"), folder / "checkpoint", "")
    run.fit(pairs, 30)
    return run


def test_it_learns_and_the_file_scores_as_the_network_does(averages, tmp_path):
    from morphset.detectors.deep.network import to_onnx
    from morphset.detectors.onnx_file import Description

    train, dev = averages
    run = run_on(train, tmp_path)
    assert run.try_on(dev).auc > 0.9

    crop = torch.from_numpy(np.array([morphset.portrait(face(6), FACE_SIDE, "face")]))
    (tmp_path / "model.onnx").write_bytes(to_onnx(run.network, [crop], Description(crop="face")))
    assert OnnxDetector.open(tmp_path / "model.onnx")(pixels(6)) == pytest.approx(run.network(crop).item(), abs=1e-4)


class Opposite(StreamPairs):
    def __getitem__(self, index):
        pair = super().__getitem__(index)
        return pair._replace(images=pair.images[[1, 0]])


def test_told_the_opposite_it_concludes_the_opposite(averages, tmp_path):
    train, dev = averages
    assert run_on(Opposite(train.stream), tmp_path).try_on(dev).auc < 0.1


def test_the_sums_give_each_regions_ridge_regression():
    from sklearn.linear_model import Ridge

    from morphset.detectors.deep.regions import RegionRegression

    network = RegionRegression(channels=30)
    random = torch.Generator().manual_seed(0)
    features = 5 + torch.randn((50, *network.weights.shape[:2]), generator=random)
    targets = torch.rand((40, 1), generator=random)
    sums = {}
    network.add_to(sums, features[:20], targets[:20])
    network.add_to(sums, features[20:40], targets[20:])
    network.solve(sums)
    scaled = (features / features[:40].std(0, correction=0)).unbind(1)
    expected = np.mean([Ridge(0.2 * 40).fit(x[:40], targets[:, 0]).predict(x[40:]) for x in scaled], axis=0)
    assert network(features[40:])[:, 0].numpy() == pytest.approx(expected, abs=1e-3)
