"""Folds and training follow photos and faces, whatever the ids say."""

import pytest

import morphset
from morphset.sets.benchmark import Benchmark
from morphset.sets.training import training_set
from tests.helpers import photo, pixels, probe, save, write_rows

PEOPLE = range(1, 7)


def twice(tmp_path, second_photo):
    """Each person stands under two ids, in two splits."""
    rows = [("path", "label", "subject", "split")]
    for number in PEOPLE:
        for split, file in (("train", photo(number)), ("test", second_photo(number))):
            rows += [(file, "live", f"{split}{number}", split)]
            rows += [(f"{split}-{number}.png", "spoof", f"{split}{number}", split)]
    return write_rows(tmp_path / "set.csv", rows)


@pytest.fixture(params=["copied", "saved again", "no face"])
def table(request, tmp_path):
    def second_photo(number):
        if request.param == "saved again":
            return save(pixels(number), tmp_path / f"{number}.jpg", quality=80)
        if request.param == "no face":
            for split in ("train", "test"):
                (tmp_path / f"{split}-{number}.png").write_bytes(b"a finger %d" % number)
            return f"missing-{number}.png"
        (tmp_path / f"{number}.jpg").write_bytes(photo(number).read_bytes())
        return tmp_path / f"{number}.jpg"

    return twice(tmp_path, second_photo)


def numbers_in(trials):
    return {name[-1] for trial in trials for name in trial.people}


def test_no_fold_tests_a_face_that_it_trained_on(table):
    folds = list(morphset.open_set(table).folds("pad", 3))
    assert sum(len(test) for _, test in folds) == 4 * len(PEOPLE)
    for train, test in folds:
        assert len(numbers_in(test)) == 2
        assert numbers_in(train).isdisjoint(numbers_in(test))


def test_training_on_the_people_of_the_test_is_refused(table):
    data = morphset.open_set(table)
    with pytest.raises(morphset.MorphsetError, match="shares 6 people with the test"):
        training_set(Benchmark.of(data, "pad", "test"), data)


def test_the_two_people_of_a_morph_stay_two(tmp_path):
    rows = [(photo(number), "bona_fide", number, "") for number in (1, 2)] + [(probe(1), "morph", 1, 2)]
    data = morphset.open_set(write_rows(tmp_path / "set.csv", [("path", "label", "subject", "subject_b"), *rows]))
    assert data.first_ids(data.images()) == {}


def test_a_set_without_splits_has_no_train_trials(tmp_path):
    data = morphset.open_set(str(write_rows(tmp_path / "set.csv", [("path", "label"), ("a", "live"), ("b", "spoof")])))
    assert len(data.trials("pad", "test")) == 2
    with pytest.raises(morphset.MorphsetError, match="no train split"):
        data.trials("pad", "train")
