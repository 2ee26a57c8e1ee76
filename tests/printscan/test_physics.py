import numpy as np
import pytest

import morphset
from morphset.printscan.effects import dot_gain, dust, glass, halftone, optics, paper, sampling, sensor, sharpening
from morphset.printscan.effects.sheet import Sheet
from morphset.printscan.ferrara import blur_width, ferrara
from morphset.printscan.profiles import BUILT_IN, FERRARA, draw_parameters
from morphset.printscan.simulate import print_and_scan
from tests.helpers import difference, face


def flat(colour, dpi=600, side=512):
    return Sheet(np.full((side, side, 3), colour, np.float32), dpi / 25.4)


def rng():
    return np.random.default_rng(0)


def edge_width(row):
    """The standard deviation of a blurred edge's slope."""
    slope = np.abs(np.diff(row.astype(float)))
    return np.sqrt(np.cov(np.arange(len(slope)), aweights=slope, ddof=0))


@pytest.mark.parametrize("dpi", [600, 1200])
@pytest.mark.parametrize(("channel", "ink"), [(0, "cyan"), (1, "magenta"), (2, "yellow")])
def test_a_screen_peaks_at_its_frequency_and_angle(channel, ink, dpi):
    dots = halftone.screen(flat(np.where(np.arange(3) == channel, 0.6, 1), dpi), 120).light[..., channel]
    window = np.outer(*[np.hanning(512)] * 2)
    power = np.abs(np.fft.fft2((dots - dots.mean()) * window))
    y, x = np.fft.fftfreq(512)[list(np.unravel_index(power.argmax(), power.shape))] * dpi
    assert np.hypot(x, y) == pytest.approx(120, abs=2)
    assert (np.degrees(np.arctan2(y, x)) - halftone.ANGLES[ink] + 45) % 90 == pytest.approx(45, abs=1)


@pytest.mark.parametrize("tone", [0.1, 0.3, 0.5, 0.9])
@pytest.mark.parametrize(
    "dither", [halftone.diffuse, lambda sheet: halftone.screen(sheet, 133)], ids=["diffusion", "screen"]
)
def test_halftones_keep_the_tone(tone, dither):
    light = dither(flat(tone)).light
    assert light.mean(axis=(0, 1)) == pytest.approx([tone] * 3, abs=0.015)
    assert light.std() > 0.05


def test_error_diffusion_has_no_coarse_noise():
    dots = halftone.diffuse(flat(0.45)).light[..., 0]
    power = np.abs(np.fft.fft2(dots - dots.mean())) ** 2
    assert power[:20, :20].mean() < 0.02 * power.mean()


@pytest.mark.parametrize("dpi", [300, 600, 1200])
def test_blur_is_sized_in_millimetres(dpi):
    edge = flat(0.0, dpi, 128)
    edge.light[:, 64:] = 1
    assert edge_width(optics.focus(edge, 0.1).light[0, :, 0]) / edge.per_mm == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("dpi", [300, 600])
def test_grain_is_sized_in_millimetres(dpi):
    light = paper.print_on(flat(1.0, dpi), 0.1, 0.9, 0.02, 0.5, rng()).light[..., 0]
    assert (light.mean(), light.std()) == pytest.approx((0.9, 0.018), rel=0.1)
    step = dpi // 100
    assert np.corrcoef(light[:, step:].ravel(), light[:, :-step].ravel())[0, 1] == pytest.approx(0.65, abs=0.08)


@pytest.mark.parametrize(("tone", "printed"), [(0, 0), (0.5, 0.4), (1, 1)])
def test_dot_gain_darkens_the_middle_tones_only(tone, printed):
    assert dot_gain.spread(flat(tone), sigma_mm=0.03, gain=0.1).light.mean() == pytest.approx(printed, abs=1e-5)


def test_the_glass_turns_and_shifts_the_print():
    dot = flat(0.0)
    dot.light[256, 356] = 1
    moved = glass.lay(dot, degrees=90, x_mm=1, y_mm=0).light[..., 0]
    assert np.unravel_index(moved.argmax(), moved.shape) == pytest.approx((155, 256 + dot.per_mm), abs=1)


def test_half_the_dpi_gives_half_the_pixels_a_side():
    assert sampling.sample(flat(0.5), 300).light.shape == (256, 256, 3)


def test_the_sensors_noise_has_its_stated_deviation_at_middle_grey():
    assert sensor.expose(flat(0.5), 0.01, rng()).light.std() == pytest.approx(0.01, rel=0.02)


def test_sharpening_overshoots_at_an_edge():
    edge = flat(0.3)
    edge.light[:, 256:] = 0.7
    assert sharpening.sharpen(edge, 1, 0.1).light.max() > 0.8


def test_dust_covers_a_little_of_the_print():
    assert 0 < (dust.sprinkle(flat(0.5), 5, rng()).light != 0.5).mean() < 0.02


def test_ferraras_tone_curve():
    levels = [ferrara(np.full((531, 413, 3), value, np.uint8), rng()).mean() for value in (0, 50, 128, 255)]
    assert levels == pytest.approx([20, 62, 146, 231], abs=0.7)


def test_ferraras_blur_is_applied_twice():
    assert blur_width(413, 531) == pytest.approx(1.752, abs=1e-3)
    edge = np.full((531, 413, 3), 150, np.uint8)
    edge[:, 200:] = 190
    assert edge_width(ferrara(edge, rng())[:, 185:215].mean(axis=(0, 2))) == pytest.approx(1.752 * 2**0.5, rel=0.06)


@pytest.mark.parametrize("profile", [*BUILT_IN, FERRARA])
def test_a_scan_is_a_function_of_its_recorded_parameters(profile):
    image, draws = morphset.portrait(face(1), (413, 531)), rng()
    one, other = draw_parameters(profile, draws), draw_parameters(profile, draws)
    assert np.array_equal(print_and_scan(image, one), print_and_scan(image, one))
    assert not np.array_equal(print_and_scan(image, one), print_and_scan(image, other))


@pytest.mark.parametrize("profile", [*BUILT_IN, FERRARA])
def test_a_scan_changes_the_image_a_little(profile):
    image = morphset.portrait(face(1), (413, 531))
    assert 1 < difference(print_and_scan(image, draw_parameters(profile, rng())), image) < 25


@pytest.mark.parametrize("profile", BUILT_IN)
def test_drawn_parameters_lie_in_the_profiles_ranges(profile):
    drawn = draw_parameters(profile, rng())
    ranges = {name: value for name, value in BUILT_IN[profile] if isinstance(value, tuple)}
    for name, (low, high) in ranges.items():
        assert low <= drawn[name] <= high, name
