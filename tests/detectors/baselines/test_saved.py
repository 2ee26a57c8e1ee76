import json
from pathlib import Path

import numpy as np
import pytest

import morphset
from morphset.detectors.baselines import saved
from morphset.detectors.baselines.saved import load_baseline, save_baseline
from morphset.detectors.load import load_detector
from morphset.support.errors import MorphsetError
from tests.detectors.helpers import prnu_of_version_2, train_baseline
from tests.helpers import photo


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def file(trials, features, tmp_path):
    save_baseline(train_baseline("prnu", trials("noise", "train"), features), tmp_path / "prnu.npz")
    return tmp_path / "prnu.npz"


def rewrite(file, changes):
    arrays = dict(np.load(file)) | changes
    np.savez(file, **{name: value for name, value in arrays.items() if value is not None})


def rewrite_header(file, **changes):
    header = json.loads(np.load(file)["morphset-detector"].tobytes()) | changes
    rewrite(file, {"morphset-detector": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def test_a_pickle_inside_is_never_run(file, tmp_path):
    rewrite(file, {"state/classifier/weights": np.array([Trap(tmp_path / "ran")], object)})
    with pytest.raises(MorphsetError, match="damaged"):
        load_baseline(file)
    assert not (tmp_path / "ran").exists()


def test_the_header_cannot_name_code(file):
    rewrite_header(file, name="os:system")
    with pytest.raises(MorphsetError, match="unknown detector"):
        load_baseline(file)


def test_another_version_is_refused(file):
    rewrite_header(file, version=99)
    with pytest.raises(MorphsetError, match="train it again"):
        load_baseline(file)


def test_a_file_that_was_cut_short_is_called_damaged(file):
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(MorphsetError, match="damaged"):
        load_detector(file)


def test_a_missing_array_is_called_damage(file):
    rewrite(file, {"state/classifier/weights": None})
    with pytest.raises(MorphsetError, match="damaged"):
        load_baseline(file)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(file, monkeypatch):
    np.savez_compressed(file, **dict(np.load(file)), padding=np.zeros(3 << 20, np.uint8))
    monkeypatch.setattr(saved, "MAX_BYTES", 1 << 20)
    with pytest.raises(MorphsetError, match="unpacked, it is over the limit"):
        load_baseline(file)


def test_any_other_file_is_named_as_such(tmp_path):
    (tmp_path / "model.pkl").write_bytes(b"\x80\x04.")
    with pytest.raises(MorphsetError, match="neither a detector"):
        load_detector(tmp_path / "model.pkl")


def test_training_twice_gives_the_same_file(file, trials, features, tmp_path, monkeypatch):
    monkeypatch.setattr("morphset.detectors.baselines.base._last_learnt", {})
    save_baseline(train_baseline("prnu", trials("noise", "train"), features), tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == file.read_bytes()


def test_a_file_of_version_2_gives_the_score_that_it_gave(tmp_path):
    (row,) = morphset.detect(photo(7), prnu_of_version_2(tmp_path / "prnu.npz"))
    assert row.score == pytest.approx(0.1984, abs=1e-3)
