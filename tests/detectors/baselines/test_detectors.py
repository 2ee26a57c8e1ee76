"""What holds for every baseline. `deep` has its own tests, since it trains on the stream."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from morphset.detectors.baselines import BASELINES, train_baseline
from morphset.detectors.baselines.base import attempts_of
from morphset.detectors.baselines.features.store import Attempt
from morphset.detectors.baselines.saved import load_detector, save_detector


class Case(NamedTuple):
    name: str
    differential: bool
    cue: str


CASES = [
    Case("prnu", differential=False, cue="noise"),
    Case("sse", differential=False, cue="texture"),
    Case("mblbp", differential=False, cue="texture"),
    Case("fusion", differential=False, cue="texture"),
    Case("bsif", differential=True, cue="texture"),
    Case("mblbp", differential=True, cue="texture"),
    Case("wl", differential=True, cue="shape"),
    Case("dr", differential=True, cue="surface"),
    Case("dfr", differential=True, cue="identity"),
    Case("dfr:dlib", differential=True, cue="identity"),
    Case("fade", differential=True, cue="identity"),
    Case("fade:fixed", differential=True, cue="identity"),
    Case("fusion", differential=True, cue="identity"),
]


def name_of(case):
    return f"{case.name}-{'dmad' if case.differential else 'smad'}"


every_case = pytest.mark.parametrize("case", CASES, ids=name_of)


@pytest.fixture(scope="module")
def trained(trials, features):
    @cache
    def train(case):
        return train_baseline(case.name, trials(case.cue, "train", case.differential), features)[0]

    return train


def with_labels_swapped(benchmark, swapped):
    """Trials come in twos, bona fide and attack. `swapped` says for each two whether they change images."""
    tasks = []
    for bona_fide, attack, swap in zip(benchmark.tasks[::2], benchmark.tasks[1::2], swapped, strict=True):
        if swap:
            bona_fide, attack = replace(bona_fide, image=attack.image), replace(attack, image=bona_fide.image)
        tasks += [bona_fide, attack]
    return benchmark.with_tasks(tasks)


def test_every_baseline_has_a_case():
    assert {case.name for case in CASES} >= set(BASELINES) - {"deep"}


@every_case
def test_it_learns_its_cue_on_other_people(case, trained, trials, features):
    test = trials(case.cue, "test", case.differential)
    assert roc_auc_score(test.morph, trained(case).score(attempts_of(test), features)) > 0.8


@pytest.mark.parametrize("case", [case for case in CASES if case.name != "fade:fixed"], ids=name_of)
def test_it_stays_at_chance_on_shuffled_labels(case, trials, features):
    """One shuffle can point a threshold either way by luck, so each is paired with its opposite."""
    train = trials(case.cue, "train", case.differential)
    test = trials(case.cue, "test", case.differential)
    rng = np.random.default_rng(0)
    areas = []
    for _ in range(2):
        half = rng.permutation(len(train.tasks) // 2) % 2 == 0
        for swapped in (half, ~half):
            detector, _ = train_baseline(case.name, with_labels_swapped(train, swapped), features)
            areas.append(roc_auc_score(test.morph, detector.score(attempts_of(test), features)))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.15)


@every_case
def test_a_saved_detector_gives_the_same_scores(case, trained, trials, features, tmp_path):
    attempts = attempts_of(trials(case.cue, "test", case.differential))
    save_detector(trained(case), tmp_path / "detector")
    loaded = load_detector(tmp_path / "detector").detector
    assert loaded.needs_probe == case.differential
    assert loaded.score(attempts, features).tolist() == trained(case).score(attempts, features).tolist()


@every_case
def test_a_score_lies_from_0_to_1_whatever_is_scored_beside_it(case, trained, trials, features):
    attempts = attempts_of(trials(case.cue, "test", case.differential))
    together = trained(case).score(attempts, features)
    assert together.min() >= 0
    assert together.max() <= 1
    assert trained(case).score(attempts[3:4], features)[0] == pytest.approx(together[3], abs=1e-9)


@every_case
def test_an_image_without_a_face_fails_alone(case, trained, trials, features, no_face):
    good = attempts_of(trials(case.cue, "test", case.differential))[0]
    bad = Attempt(no_face, good.probe)
    assert np.isnan(trained(case).score([bad, good], features)).tolist() == [True, False]
    assert features.why_failed(bad) == "no face was found"
