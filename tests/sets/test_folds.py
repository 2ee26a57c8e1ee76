from dataclasses import replace

import pytest

from morphset.sets.folds import make_folds
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import made_up

PAIRED = made_up(people=31).tasks
CHAINED = [Trial(f"b{a}", "", label="bona_fide", people=(str(a),)) for a in range(12)]
CHAINED += [Trial(f"m{a}-{b}", "", label="morph", people=(str(a), str(b))) for a in range(12) for b in range(a)]


def people_in(trials):
    return {name for trial in trials for name in trial.people}


@pytest.mark.parametrize("trials", [PAIRED, CHAINED], ids=["paired", "chained"])
def test_every_trial_is_tested_once_by_a_detector_that_saw_none_of_its_people(trials):
    folds = list(make_folds(trials, trials, 4))
    assert sorted(index for fold in folds for index in fold.tested) == list(range(len(trials)))
    for fold in folds:
        assert people_in(fold.train).isdisjoint(people_in(trials[index] for index in fold.tested))


def test_pairs_stay_together_in_folds_of_even_size():
    sizes = [len(people_in(PAIRED[index] for index in fold.tested)) for fold in make_folds(PAIRED, PAIRED, 4)]
    assert sorted(sizes) == [7, 8, 8, 8]


def test_more_folds_than_pairs_are_refused():
    with pytest.raises(MorphsetError, match="too few for 17 folds"):
        list(make_folds(PAIRED, PAIRED, 17))


def test_a_set_that_names_nobody_cannot_be_folded():
    unnamed = [replace(trial, people=()) for trial in PAIRED]
    with pytest.raises(MorphsetError, match="does not say who"):
        list(make_folds(unnamed, unnamed, 4))
