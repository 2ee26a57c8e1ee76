import json
import shutil

import numpy as np
import pytest

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.features import store as store_module
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.support.files import sha256_file
from morphset.support.folders import is_open_to_others
from tests.helpers import photo, probe


def brightness(*images):
    return np.array([image.grey_crop.mean() for image in images])


def must_not_run(*images):
    raise AssertionError("it should have come from the cache")


BRIGHTNESS = Feature("brightness-1", brightness)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def attempt(tmp_path):
    images = tmp_path / "set/images"
    images.mkdir(parents=True)
    return Attempt(shutil.copy(photo(1), images / "a.jpg"), shutil.copy(probe(1), images / "b.jpg"))


def measure(attempt, feature=BRIGHTNESS, **options):
    with FeatureStore(**options) as features:
        return features.of_pairs(feature, [attempt])[0]


def names_under(folder):
    return {path.stem for path in folder.rglob("*.npy")}


def expected_names(attempt):
    image, live = sha256_file(attempt.image), sha256_file(attempt.probe)
    return {image, live, f"{image}-{live}"}


def test_a_foreign_sets_features_go_to_the_user_cache_named_by_their_images(attempt, cache, tmp_path):
    measure(attempt)
    assert names_under(cache) == expected_names(attempt)
    assert names_under(tmp_path / "set") == set()


def test_other_users_cannot_read_the_cache(attempt, cache):
    measure(attempt)
    assert not is_open_to_others(cache / "derived")


def test_a_datasets_features_stay_in_its_private_folder(attempt, cache, tmp_path):
    (tmp_path / "set/dataset.json").write_text(json.dumps({"tool": "morphset", "format": 1, "seed": 0, "recipe": {}}))
    measure(attempt)
    assert names_under(tmp_path / "set/.morphset/derived") == expected_names(attempt)
    assert names_under(cache) == set()


def test_nothing_is_kept_of_a_release_even_through_links(attempt, cache, tmp_path):
    (tmp_path / "set/release.json").write_text("{}")
    (tmp_path / "link.jpg").symlink_to(attempt.image)
    measure(attempt)
    measure(Attempt(tmp_path / "link.jpg", attempt.probe))
    assert names_under(tmp_path) == set()


def test_a_second_run_computes_nothing(attempt, cache):
    first = measure(attempt)
    assert measure(attempt, Feature(BRIGHTNESS.name, must_not_run)).tolist() == first.tolist()


def test_another_version_is_computed_again(attempt, cache):
    first = measure(attempt)
    assert measure(attempt, Feature("brightness-2", lambda *images: -brightness(*images))).tolist() == list(-first)


def test_a_changed_file_is_computed_again(attempt, cache):
    first = measure(attempt)
    shutil.copy(photo(2), attempt.image)
    assert measure(attempt)[0] != first[0]


@pytest.mark.parametrize("kept_bytes", [0, 20, 130])
def test_a_damaged_cache_is_computed_again(attempt, cache, kept_bytes):
    first = measure(attempt)
    for file in cache.rglob("*.npy"):
        file.write_bytes(file.read_bytes()[:kept_bytes])
    assert measure(attempt).tolist() == first.tolist()


def test_an_image_that_is_withdrawn_meanwhile_leaves_no_feature(attempt, cache):
    def withdrawing(image, live):
        image.path.unlink()
        return np.zeros(1)

    measure(attempt, Feature("late-1", withdrawing))
    assert list(cache.rglob("late-1*/*")) == []


def test_a_probe_without_a_face_is_named_as_the_cause(attempt, cache, no_face):
    bad = Attempt(attempt.image, no_face)
    with FeatureStore() as features:
        assert features.differences(BRIGHTNESS, [bad]) == [None]
        assert features.why_failed(bad) == "in the probe, no face was found"


def test_workers_give_the_same_numbers(attempt, monkeypatch):
    from morphset.detectors.baselines.mblbp import block_histograms

    def histograms(workers):
        with FeatureStore(workers=workers, cached=False) as features:
            return np.array(features.of_images(Feature("lbp-1", block_histograms), attempt.files))

    monkeypatch.setattr(store_module, "_LEAST_FOR_WORKERS", 1)
    np.testing.assert_array_equal(histograms(workers=2), histograms(workers=1))
