"""`morphset.evaluate`, with detectors that are written here and look at no face."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import morphset
from morphset.api.named import named
from morphset.detectors.base import TrainedOn
from morphset.detectors.study.same_camera import SAME_CAMERA, came_from_its_camera
from morphset.sets.benchmark import Benchmark
from tests.helpers import copy_of, save, write_rows

SMAD = "smad-digital"


def brightness(image):
    return image[::16, ::16].mean()


class Remembering:
    """Finds an attack only if it has learnt from that very image."""

    def fit(self, images, labels):
        self.attacks = {brightness(image) for image, is_attack in zip(images, labels, strict=True) if is_attack}

    def score(self, image):
        return float(brightness(image) in self.attacks)


def scores_for(path, trials, value=lambda trial: 0.25 + trial.is_attack / 2):
    return write_rows(path, [("task", "score"), *((trial.task, value(trial)) for trial in trials)])


@pytest.fixture(scope="module")
def data(dataset):
    return morphset.open_set(dataset.root)


def test_named_detectors_give_typed_results_and_print_nothing(data, capsys):
    result = morphset.evaluate(data, {"mine": brightness, "yours": Remembering()}, protocols=SMAD)[SMAD]
    assert capsys.readouterr() == ("", "")
    assert [one["detector"] for one in result.to_dict()["detectors"]] == ["mine", "yours"]
    assert result.table("rates")[1]["EER"] == 50
    assert [list(one.caveats) for one in result.detectors] == [[], [SAME_CAMERA]]


def test_a_trained_file_is_marked_on_a_release_of_its_own_dataset(dataset, tmp_path):
    own = copy_of(dataset, tmp_path)
    morphset.seal(own.root, tmp_path / "sealed/release", tmp_path / "key", hosted=True)
    release = Benchmark.open(tmp_path / "sealed/release", SMAD, key=tmp_path / "key")
    photos = [record.sources[0] for record in own if record.split == "train"]
    assert came_from_its_camera(TrainedOn(photos=photos), release)
    assert not came_from_its_camera(TrainedOn(photos=["0" * 64]), release)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ours=model.onnx", ("ours", "model.onnx")),
        ("Our net=./detect --mode=a {image}", ("Our net", "./detect --mode=a {image}")),
        ("./detect --mode=a {image}", (None, "./detect --mode=a {image}")),
        ("sh mode=a {image}", (None, "sh mode=a {image}")),
        ("runs/lr=0.1.onnx", (None, "runs/lr=0.1.onnx")),
    ],
)
def test_a_name_is_told_from_an_equals_sign_in_a_command(text, expected):
    assert named(text) == [expected]


def test_folds_keep_what_came_ready_off_the_people_that_it_may_know(data, tmp_path):
    """The file is perfect on the train split, and knows nothing of anyone else."""
    file = scores_for(tmp_path / "s.csv", data.trials(SMAD, "all"), lambda t: int(t.is_attack and t.split == "train"))
    result = morphset.evaluate(data, scores=file, protocols=SMAD, folds=2)[SMAD]
    assert (result.split, result.detectors[0].auc) == ("test", 0.5)
    assert "`trained_elsewhere=True`" in result.notes[0]
    vouched = morphset.evaluate(data, scores=file, protocols=SMAD, folds=2, trained_elsewhere=True)[SMAD]
    assert (vouched.split, vouched.people) == ("all", 16)


def test_folds_on_a_set_without_a_test_split_need_the_users_word(tmp_path):
    table = write_rows(tmp_path / "set.csv", [("path", "label"), ("a.png", "live"), ("b.png", "spoof")])
    with pytest.raises(morphset.MorphsetError, match="brightness may have learnt from people of set"):
        morphset.evaluate(table, brightness, folds=2)


def test_a_threshold_comes_from_the_dev_split(data, tmp_path):
    """Dev has bona fide scores of 2 and attacks of 4, and the test has 0 and 1."""
    on_dev = scores_for(tmp_path / "dev.csv", data.trials(SMAD, "dev"), lambda trial: 2 + 2 * trial.is_attack)
    on_test = scores_for(tmp_path / "test.csv", data.trials(SMAD), lambda trial: int(trial.is_attack))
    results = morphset.evaluate(data, scores=[f"a={on_dev}", f"a={on_test}"], protocols=SMAD, threshold="dev")
    rates = results[SMAD].detector("a").rates
    assert (rates["eer"].value, rates["apcer_weighted"].value, rates["bpcer"].value) == (0, 1, 0)


def test_a_differential_result_has_the_matcher_and_the_attempts_that_it_accepts(data, tmp_path):
    file = scores_for(tmp_path / "s.csv", data.trials("dmad-digital"))
    result = morphset.evaluate(data, scores=file, protocols="dmad-digital")["dmad-digital"]
    assert [one.detector for one in result.detectors] == ["s", "matcher"]
    assert result.detector("matcher").auc > 0.7
    assert any("accept" in row["Subset"] for row in result.table("rates"))


def test_a_detector_that_always_fails_is_an_error_that_holds_the_other_results(data, tmp_path):
    def broken(image):
        raise OSError("no weights")

    file = scores_for(tmp_path / "good.csv", data.trials(SMAD))
    with pytest.raises(morphset.MorphsetError, match=r"broken: It failed on all .*no weights") as error:
        morphset.evaluate(data, broken, scores=file, protocols=SMAD, json=tmp_path / "r.json")
    assert [one.detector for one in error.value.results[SMAD].detectors] == ["good"]
    assert (tmp_path / "r.json").exists()


def test_a_sealed_test_of_matchers_points_to_no_pair(tmp_path):
    rows = [("path", "subject", "role")]
    for person in range(8):
        for place, role in enumerate(("normal", "validation", "disguise", "impersonator")):
            noise = np.random.default_rng(4 * person + place).integers(0, 255, (8, 8, 3), np.uint8)
            rows.append((save(noise, tmp_path / f"{person}{role}.png"), person, role))
    release, key = tmp_path / "release", tmp_path / "key"
    morphset.seal(write_rows(tmp_path / "set.csv", rows), release, key=key)
    codes = morphset.open_set(release, key).mask_matrix("overall", "test")[1].codes
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", (codes == 1) + np.random.default_rng(0).random(codes.shape) / 2)
    options = {"scores": [tmp_path / "a.npy", tmp_path / "b.npy"], "key": key, "protocols": "overall"}
    result = morphset.evaluate(release, tables=tmp_path / "tables", **options)["overall"]
    assert (result.detectors[0].thresholds, result.tiers) == ({}, [])
    assert not list((tmp_path / "tables").glob("*tiers*"))
    assert morphset.evaluate(release, full=True, **options)["overall"].detectors[0].thresholds


def test_the_scikit_learn_example_writes_a_papers_tables(dataset, tmp_path, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/scikit_learn.py"))["main"](dataset.root, tmp_path)
    assert "of 16 people" in capsys.readouterr().out
    assert "histogram" in (tmp_path / "smad-field-rates.tex").read_text(encoding="utf-8")
