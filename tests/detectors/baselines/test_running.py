"""Baselines on protocols, as `morphset evaluate` runs them."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from morphset.detectors.baselines import base
from morphset.detectors.baselines.registry import is_detector_name, new_baseline
from morphset.detectors.baselines.saved import save_baseline
from morphset.detectors.load import load_detector
from morphset.faces.decode import read_image
from morphset.pipelines.withdrawal import withdraw
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from tests.detectors.helpers import run_detector, train_baseline
from tests.helpers import copy_of, save

DOCS = Path(__file__).parents[3] / "docs/detectors.md"


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The example of the docs, installed as `sharpness`. It also tries to take the name `prnu`."""
    blocks = re.findall(r"```python[^\n]*\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)
    (tmp_path / "my_package.py").write_text(next(block for block in blocks if "class Sharpness" in block))
    package = tmp_path / "my_package-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: my_package\nVersion: 1.0\n")
    entries = "[morphset.detectors]\nsharpness = my_package:Sharpness\nprnu = my_package:Sharpness\n"
    (package / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_plug_in_learns_and_is_saved(plug_in, trials, features, tmp_path):
    test = trials("texture", "test")
    save_baseline(train_baseline("sharpness", trials("texture", "train"), features), tmp_path / "saved")
    assert roc_auc_score(test.morph, run_detector(str(tmp_path / "saved"), test).values) > 0.9


def test_a_plug_in_cannot_replace_a_built_in_detector(plug_in):
    assert type(new_baseline("prnu")).__name__ == "Prnu"


def test_a_users_function_keeps_its_meaning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert is_detector_name("Fusion:prnu")
    (tmp_path / "fusion.py").touch()
    assert not is_detector_name("fusion:score")


@pytest.mark.parametrize(("name", "message"), [("prnu:x", "has no variant"), ("fade:x", "fade:fixed")])
def test_an_unknown_variant_is_refused(name, message):
    with pytest.raises(MorphsetError, match=message):
        new_baseline(name)


def test_a_differential_detector_needs_probes(trials):
    with pytest.raises(MorphsetError, match="use a dmad protocol"):
        run_detector("dfr", trials("noise", "test"), trials("noise", "train"))


def test_mblbp_looks_at_the_probe_only_if_it_learnt_with_probes(trials):
    test = trials("texture", "test", differential=True)
    single = run_detector("mblbp", test, trials("texture", "train")).values
    differential = run_detector("mblbp", test, trials("texture", "train", differential=True)).values
    # The first and third trials have one image, and two probes.
    assert single[0] == pytest.approx(single[2])
    assert differential[0] != pytest.approx(differential[2])


def test_fade_has_the_papers_thresholds_where_there_is_nothing_to_learn_from(trials):
    test = trials("identity", "test", differential=True)
    scores = run_detector("fade", test.with_tasks(test.tasks[:2]))
    assert "fixed thresholds" in scores.remarks[0]


def test_failures_are_counted_with_their_cause(trials, no_face):
    test = trials("noise", "test")
    test = test.with_tasks([replace(test.tasks[0], image=str(no_face)), *test.tasks[1:]])
    scores = run_detector("prnu", test, trials("noise", "train"))
    assert np.flatnonzero(np.isnan(scores.values)).tolist() == [0]
    assert scores.causes == {"no face was found": 1}


def test_a_missing_file_is_no_failure_of_the_detector(trials):
    test = trials("noise", "test")
    with pytest.raises(MorphsetError, match=r"gone\.png is missing"):
        run_detector("prnu", test.with_tasks([replace(test.tasks[0], image="gone.png")]), trials("noise", "train"))


def test_a_test_on_the_training_images_is_remarked(trials, features, tmp_path):
    train = trials("noise", "train")
    load_detector("prnu").fit(train).save(tmp_path / "prnu.npz")
    assert "learnt from 16 of the images" in run_detector(str(tmp_path / "prnu.npz"), train).remarks[0]


def test_a_large_set_is_sampled_and_says_so(trials, monkeypatch):
    monkeypatch.setattr(base, "MOST_TRAINING_TRIALS", 10)
    scores = run_detector("prnu", trials("noise", "test"), trials("noise", "train"))
    assert scores.remarks == ["learnt from a random 10 of the 16 trials"]


def test_deep_learns_from_the_images_of_someone_elses_set(trials, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("morphset.detectors.deep.training.DEFAULT_SAMPLES", 40)
    test = trials("texture", "test")
    scores = run_detector("deep", test, trials("texture", "train"))
    assert roc_auc_score(test.morph, scores.values) > 0.9


def test_deep_draws_its_morphs_from_the_people_of_a_fold_alone(dataset, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("morphset.detectors.deep.training.DEFAULT_SAMPLES", 16)
    monkeypatch.setattr("morphset.detectors.baselines.network._trained", {})
    data = open_set(copy_of(dataset, tmp_path).root)
    everyone = Benchmark.of(data, "smad-digital", "all")
    train, test = map(everyone.with_tasks, next(data.folds("smad-digital", 3)))
    photos = set(load_detector("deep").fit(train).baseline.trained_on.photos)
    assert {person for person, own in everyone.photos.items() if own & photos} == train.people.ids
    assert train.people.ids.isdisjoint(test.people.ids)


def test_a_withdrawal_erases_the_features_of_that_person(dataset, tmp_path):
    copy = copy_of(dataset, tmp_path)
    test = Benchmark.open(copy.root, "dmad-digital")
    morph = next(trial for trial in test.tasks if trial.is_attack)
    stranger = next(trial for trial in test.tasks if set(trial.people).isdisjoint(morph.people))
    run_detector("fade:fixed", test.with_tasks([morph, stranger]), None)

    def cached(trial):
        return list((copy.root / ".morphset/derived").rglob(f"*{copy.by_path[trial.image].sha256}*"))

    assert cached(morph)
    withdraw(copy.root, morph.people[1])
    assert not cached(morph)
    assert cached(stranger)


def test_a_withdrawal_erases_the_features_of_their_copies_in_a_table(dataset, tmp_path, monkeypatch):
    """The copy is encoded anew, so no hash leads from the person to it."""
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "cache"))
    copy = copy_of(dataset, tmp_path)
    test = Benchmark.open(copy.root, "dmad-digital")
    trial = test.tasks[0]
    image, live = (save(read_image(file), tmp_path / f"{number}.bmp") for number, file in enumerate(test.files(trial)))
    run_detector("matcher", Benchmark(tmp_path, "dmad", "all", [Trial("task", image.name, live.name)]))
    assert list((tmp_path / "cache").rglob("*.npy"))
    withdraw(copy.root, trial.people[0])
    assert not [path for path in (tmp_path / "cache/derived").rglob("*") if path.is_file()]


def test_the_matcher_takes_the_embeddings_that_the_build_made(dataset, tmp_path):
    test = Benchmark.open(copy_of(dataset, tmp_path).root, "dmad-digital")
    test = test.with_tasks(test.tasks[:2])
    shutil.rmtree(test.root / ".morphset/derived/features", ignore_errors=True)
    from_the_build = run_detector("matcher", test).values
    assert not (test.root / ".morphset/derived/features").exists()
    shutil.rmtree(test.root / ".morphset/derived")
    assert run_detector("matcher", test).values == pytest.approx(from_the_build, abs=1e-4)
