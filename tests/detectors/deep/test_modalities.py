import numpy as np
import pytest

import morphset
from benchmarks.modalities import MODALITIES, write_set
from morphset.detectors.onnx_file import OnnxDetector
from morphset.evaluation.metrics.curves import curve_of
from morphset.faces.decode import read_image

pytest.importorskip("torch")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("modal"), people=12, takes=1)


def eer_of(table, protocol, file):
    morphset.train(table, "deep", file, protocol=protocol, samples=80, workers=1)
    data, detector = morphset.open_set(table), OnnxDetector.open(file)
    trials = data.trials(protocol, "test")
    scores = [detector(*(read_image(data.file(path)) for path in trial.paths)) for trial in trials]
    return curve_of(np.array(scores), np.array([trial.is_attack for trial in trials])).eer


def test_joined_branches_find_attacks_that_each_show_in_one_modality(table, tmp_path):
    assert eer_of(table, "pad-multimodal", tmp_path / "all.onnx") < 0.1
    assert len(OnnxDetector.open(tmp_path / "all.onnx").sizes) == len(MODALITIES)
    assert eer_of(table, "pad-depth", tmp_path / "depth.onnx") > 0.25


def test_evaluate_trains_it_and_gives_it_every_modality(table, monkeypatch):
    monkeypatch.setattr("morphset.detectors.deep.training.DEFAULT_SAMPLES", 80)
    results = morphset.evaluate(table, detectors={"deep": "deep"}, protocols=["pad-multimodal"])
    assert results["pad-multimodal"].detectors[0].rates["eer"].value < 0.1
