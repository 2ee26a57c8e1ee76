"""What holds for every baseline. `deep` has its own tests, since it trains on the stream."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from morphset.detectors.base import Attempt, TrainedOn, attempts_of
from morphset.detectors.baselines.registry import BUILT_IN, new_baseline
from morphset.detectors.baselines.saved import load_baseline, save_baseline
from morphset.detectors.kinds.baselines import ReadyBaseline
from morphset.detectors.score import score
from tests.detectors.helpers import train_baseline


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
    Case("matcher", differential=True, cue="identity"),
    Case("matcher:dlib", differential=True, cue="identity"),
    Case("fusion", differential=True, cue="identity"),
]


def name_of(case):
    return f"{case.name}-{'dmad' if case.differential else 'smad'}"


every_case = pytest.mark.parametrize("case", CASES, ids=name_of)


@pytest.fixture(scope="module")
def trained(trials, features):
    @cache
    def train(case):
        return train_baseline(case.name, trials(case.cue, "train", case.differential), features)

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
    assert {case.name for case in CASES} >= set(BUILT_IN) - {"deep"}


@every_case
def test_it_learns_its_cue_on_other_people(case, trained, trials, features):
    test = trials(case.cue, "test", case.differential)
    assert roc_auc_score(test.morph, trained(case).score(attempts_of(test), features)) > 0.8


@pytest.mark.parametrize("case", [case for case in CASES if new_baseline(case.name).learns], ids=name_of)
def test_it_learns_from_the_labels_and_from_nothing_else(case, trained, trials, features):
    """Told the opposite, it must conclude the opposite. A direction or a cue that is built in would stay."""
    train = trials(case.cue, "train", case.differential)
    test = trials(case.cue, "test", case.differential)
    misled = train_baseline(case.name, with_labels_swapped(train, [True] * (len(train.tasks) // 2)), features)
    assert roc_auc_score(test.morph, misled.score(attempts_of(test), features)) < 0.2


@every_case
def test_it_is_at_chance_on_a_test_whose_labels_mean_nothing(case, trained, trials):
    """Each image is listed once under each label, so any score that follows a name or a label shows."""
    test = trials(case.cue, "test", case.differential)
    both = test.with_tasks([*test.tasks[:2], *with_labels_swapped(test.with_tasks(test.tasks[:2]), [True]).tasks])
    scores = score(ReadyBaseline(trained(case), case.name, TrainedOn()), both).values
    assert scores.tolist() == pytest.approx(scores[::-1].tolist(), abs=1e-9)
    assert scores[0] != scores[1]


@every_case
def test_a_saved_detector_gives_the_same_scores(case, trained, trials, features, tmp_path):
    attempts = attempts_of(trials(case.cue, "test", case.differential))
    save_baseline(trained(case), tmp_path / "detector")
    loaded = load_baseline(tmp_path / "detector")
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
