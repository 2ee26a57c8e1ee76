import json
import shutil

import cv2
import numpy as np
import pytest

from morphset.manifests.records import Record
from morphset.manifests.upgrade.measured import move_measurements
from morphset.measurements.residuals import _log_spectrum, residuals_of
from morphset.measurements.store import Measurements
from morphset.support.files import sha256_file
from tests.helpers import probe

MEASURED = ".morphset/measured"


@pytest.fixture
def record(tmp_path):
    (tmp_path / MEASURED).mkdir(parents=True)
    sha256 = sha256_file(shutil.copy(probe(1), tmp_path / "a.jpg"))
    return Record(id="a", path="a.jpg", sha256=sha256, kind="probe", subjects=["1"], split="test", sources=[], steps=[])


def test_a_cache_from_0_1_0_is_measured_again_and_keeps_its_embeddings(tmp_path, record):
    old = {"sha256": record.sha256, "matchers": ["dlib"], "embeddings": {"dlib": "AACAPw=="}, "traits": {}}
    (tmp_path / MEASURED / "a.json").write_text(json.dumps(old | {"fingerprint": ""}), encoding="utf-8")
    cache = Measurements(tmp_path)
    assert not cache.has(record, ["dlib"])
    measured = cache.get(record, ["dlib"])
    assert "chroma lattice" in measured.residual_traits
    assert measured.embeddings["dlib"].tolist() == [1.0]
    assert cache.has(record, ["dlib"])
    assert cache.get(record, ["dlib"]).thumbnail == measured.thumbnail


def test_another_matcher_does_not_evict_the_first(tmp_path, record):
    cache = Measurements(tmp_path)
    cache.get(record, ["dlib"])
    cache.get(record, ["sface"])
    assert cache.has(record, ["dlib", "sface"])


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (900, 900)])
def test_flat_images_of_any_size_have_finite_residuals(shape):
    residuals = residuals_of(np.zeros((*shape, 3), np.uint8), None)
    assert np.isfinite([*residuals.traits.values(), *residuals.statistics, *residuals.resaved]).all()


def test_an_upgrade_moves_the_measurements_into_the_one_cache(tmp_path, record):
    class OneRecord(list):
        root = tmp_path

    old = {"sha256": record.sha256, "matchers": ["mine"], "embeddings": {"mine": "AACAPw=="}}
    (tmp_path / MEASURED / "a.json").write_text(json.dumps(old), encoding="utf-8")
    move_measurements(OneRecord([record]))
    assert not (tmp_path / MEASURED).exists()
    assert Measurements(tmp_path).get(record, ["mine"]).embeddings["mine"].tolist() == [1.0]


def test_the_rings_of_white_noise_hold_its_power_and_a_wave_falls_into_its_own():
    noise = np.random.default_rng(0).standard_normal((96, 224), np.float32)
    hann_window = cv2.createHanningWindow((224, 96), cv2.CV_32F)
    assert np.exp(_log_spectrum(noise)) == pytest.approx(np.mean(hann_window**2), rel=0.25)
    for ring, cycles in enumerate([0.09, 0.16, 0.25, 0.36, 0.46]):
        wave = np.sin(2 * np.pi * cycles * np.arange(224, dtype=np.float32))
        assert _log_spectrum(np.tile(wave, (96, 1))).argmax() == ring
        assert _log_spectrum(np.tile(wave[:96, None], 224)).argmax() == ring
