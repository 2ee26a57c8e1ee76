import hashlib
import io
import json

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

import morphset
from morphset.cameras.capture import RANGES, capture, draw_capture
from morphset.faces.decode import decode
from tests.helpers import face

TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
FAINTEST = {name: low for name, (low, _) in RANGES.items()} | {"seed": 1}
STRONGEST = {name: high for name, (_, high) in RANGES.items()} | {"seed": 2}
NOISE_ONLY = STRONGEST | {"gain": 1, "offset": 0, "grid_depth": 0}


@pytest.fixture(scope="module")
def portrait():
    return morphset.portrait(face(1), (413, 531))


def lattice(image):
    """How closely the most orderly of Y, Cb and Cr keeps to whole numbers, from 0 to 1."""
    values = image.reshape(-1, 3) @ TO_YCBCR.T
    return np.abs(np.exp(2j * np.pi * values).mean(axis=0)).max()


def saved_as(image, form):
    pillow_heif.register_heif_opener()
    data = io.BytesIO()
    Image.fromarray(image).save(data, form, quality=90)
    return decode(data.getvalue())


@pytest.mark.parametrize("form", ["JPEG", "HEIF"])
@pytest.mark.parametrize("drawn", [FAINTEST, STRONGEST])
def test_a_lossy_source_loses_its_lattice(portrait, form, drawn):
    source = saved_as(portrait, form)
    assert lattice(source) > 0.3
    assert lattice(capture(source, drawn)) < 0.01


def test_sources_of_every_format_end_with_the_same_chroma_steps(portrait):
    def equal_neighbours(image):
        return np.mean(np.diff(image[..., 0].astype(int) - image[..., 1], axis=1) == 0)

    sources = [saved_as(portrait, form) for form in ("JPEG", "HEIF", "PNG")]
    assert np.ptp([equal_neighbours(source) for source in sources]) > 0.15
    assert np.ptp([equal_neighbours(capture(source, FAINTEST)) for source in sources]) < 0.02


@pytest.mark.parametrize("drawn", [FAINTEST, STRONGEST])
def test_even_the_ends_of_the_ranges_are_faint(portrait, drawn):
    assert cv2.PSNR(portrait, capture(portrait, drawn)) > 35.5


def test_a_typical_capture_is_fainter_still(portrait):
    rng = np.random.default_rng(0)
    assert np.median([cv2.PSNR(portrait, capture(portrait, draw_capture(rng))) for _ in range(15)]) > 39


def test_images_stay_as_sharp(portrait):
    def detail(image):
        return cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_32F).var()

    rng = np.random.default_rng(0)
    assert np.median([detail(capture(portrait, draw_capture(rng))) for _ in range(15)]) >= detail(portrait)


def test_the_noise_is_white_and_as_strong_as_recorded():
    noise = capture(np.full((300, 300, 3), 128, np.uint8), NOISE_ONLY) @ TO_YCBCR.T - (128, 0, 0)
    recorded = [NOISE_ONLY["luma_noise"], NOISE_ONLY["chroma_noise"], NOISE_ONLY["chroma_noise"]]
    assert noise.std(axis=(0, 1)) == pytest.approx(recorded, rel=0.05)
    assert np.abs(noise.mean(axis=(0, 1))).max() < 0.1
    luma = noise[..., 0]
    for neighbour in (np.roll(luma, 1, axis=0), np.roll(luma, 1, axis=1), noise[..., 1]):
        assert abs(np.corrcoef(luma.ravel(), neighbour.ravel())[0, 1]) < 0.04


def test_the_drawn_grid_is_the_strongest_period_in_the_grain(portrait):
    image = capture(saved_as(portrait, "JPEG"), STRONGEST | {"grid_period": 6.0})
    curvature = np.abs(np.diff(image[..., 1].astype(float), 2, axis=1)).mean(axis=0)[:408]
    waves = np.abs(np.fft.rfft(curvature))
    waves[:30] = 0
    assert np.argmax(waves) == 408 / 6


def test_a_recorded_capture_keeps_its_bytes_for_ever():
    image = (np.arange(37 * 41 * 3) ** 2 % 251).astype(np.uint8).reshape(37, 41, 3)
    drawn = {
        "seed": 123456789012345,
        "fine_contrast": 0.05,
        "middle_contrast": -0.1,
        "gain": 1.004,
        "offset": -0.2,
        "saturation": 0.97,
        "luma_noise": 0.9,
        "chroma_noise": 1.1,
        "grid_depth": 0.7,
        "grid_period": 6.3,
        "grid_left": 0.2,
        "grid_top": 0.9,
    }
    assert hashlib.sha256(capture(image, drawn).tobytes()).hexdigest()[:16] == "a5ae96eb8ebaa572"


def test_a_draw_survives_json(portrait):
    drawn = draw_capture(np.random.default_rng(1))
    assert np.array_equal(capture(portrait, drawn), capture(portrait, json.loads(json.dumps(drawn))))


def test_one_camera_gives_the_same_settings_and_fresh_noise():
    first, second = (draw_capture(np.random.default_rng(seed), np.random.default_rng(9)) for seed in (1, 2))
    assert [name for name in first if first[name] != second[name]] == ["seed"]


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (40, 2)])
@pytest.mark.parametrize("level", [0, 255])
def test_tiny_images_and_extreme_levels_neither_wrap_nor_darken_at_the_edge(shape, level):
    image = np.full((*shape, 3), level, np.uint8)
    change = np.abs(capture(image, STRONGEST).astype(int) - level)
    assert change.max() < 25
    assert change.mean() < 4


def test_a_read_only_view_is_left_as_it_is(portrait):
    view = portrait[::2, ::-1]
    view.flags.writeable = False
    assert np.array_equal(capture(view, FAINTEST), capture(view.copy(), FAINTEST))
