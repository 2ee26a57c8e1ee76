from pathlib import Path

import numpy as np
import pytest

from morphset.detectors.base import attempts_of
from morphset.detectors.baselines.held_out import hold_out_people
from morphset.detectors.baselines.saved import load_baseline, save_baseline
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from tests.detectors.baselines.test_detectors import with_labels_swapped
from tests.detectors.helpers import train_baseline


def set_of(pairs, people):
    bona_fide = [Trial(f"{n}", f"{n}.png", label="bona_fide", people=(f"{n}",)) for n in range(people)]
    morphs = [Trial(f"{a}+{b}", f"{a}+{b}.png", label="morph", people=(f"{a}", f"{b}")) for a, b in pairs]
    return Benchmark(Path(), "made-up", "train", bona_fide + morphs)


def people_in(benchmark):
    return {person for trial in benchmark.tasks for person in trial.people}


def test_the_weights_are_learnt_on_dev(trials, features):
    dev = trials("noise", "test")
    reversed_dev = with_labels_swapped(dev, [True] * 8)
    fusion = train_baseline("fusion:prnu", trials("noise", "train"), features, reversed_dev)
    scores = fusion.score(attempts_of(dev), features)
    assert scores[dev.morph].mean() < scores[~dev.morph].mean()


def test_a_saved_fusion_holds_the_files_that_it_was_made_of(trials, features, tmp_path):
    train, dev = trials("texture", "train"), trials("texture", "test")
    save_baseline(train_baseline("prnu", train, features), tmp_path / "prnu.npz")
    fusion = train_baseline(f"fusion:mblbp+{tmp_path / 'prnu.npz'}", train, features, dev)
    save_baseline(fusion, tmp_path / "fusion.npz")
    (tmp_path / "prnu.npz").unlink()
    loaded = load_baseline(tmp_path / "fusion.npz")
    np.testing.assert_array_equal(loaded.score(attempts_of(dev), features), fusion.score(attempts_of(dev), features))


@pytest.mark.parametrize(
    "pairs",
    [[(n, n + 10) for n in range(8)], [(n, n + 1) for n in range(19)], [(a, b) for a in range(20) for b in range(a)]],
    ids=["paired off", "a chain", "all with all"],
)
def test_held_out_people_are_in_no_training_trial(pairs):
    kept, apart = hold_out_people(set_of(pairs, people=20), "fusion")
    assert people_in(kept).isdisjoint(people_in(apart))
    assert 4 <= len(people_in(apart)) <= 8


def test_one_pair_is_too_few_to_share_out():
    with pytest.raises(MorphsetError, match="too few"):
        hold_out_people(set_of([(0, 1)], people=2), "fusion")
