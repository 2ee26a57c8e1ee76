import numpy as np
import pytest

from morphset.detectors.base import attempts_of
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.saved import load_baseline, save_baseline
from morphset.support.errors import MorphsetError
from tests.detectors.helpers import train_baseline

THUMBNAIL = "def embed(crop):\n    return crop[::8, ::8].ravel() - crop.mean()\n"


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "mine.py").write_text(THUMBNAIL)
    (tmp_path / "recipe.toml").write_text('seed = 1\n[matchers.mine]\nfunction = "mine.py:embed"\n')
    return tmp_path / "recipe.toml"


@pytest.fixture
def file(trials, recipe, tmp_path):
    with FeatureStore(workers=1, recipe=recipe) as features:
        detector = train_baseline("dfr:mine", trials("identity", "train", differential=True), features)
    save_baseline(detector, tmp_path / "dfr.npz")
    return tmp_path / "dfr.npz"


def scores(file, trials, recipe):
    attempts = attempts_of(trials("identity", "test", differential=True))[:2]
    with FeatureStore(workers=1, recipe=recipe) as features:
        return load_baseline(file).score(attempts, features)


def test_it_learns_on_the_users_own_embeddings(file, trials, recipe):
    assert np.load(file)["state/classifier/vectors"].shape[1] == 14 * 14 * 3
    assert np.isfinite(scores(file, trials, recipe)).all()


def test_the_file_alone_does_not_lead_to_the_matchers_code(file, trials):
    with pytest.raises(MorphsetError, match="recipe="):
        scores(file, trials, recipe=None)


def test_a_changed_matcher_is_refused(file, trials, recipe, tmp_path):
    (tmp_path / "mine.py").write_text(THUMBNAIL.replace("mean", "max"))
    with pytest.raises(MorphsetError, match="another model"):
        scores(file, trials, recipe)
