"""The effects that act on the whole frame, on test charts whose right result is known."""

import numpy as np
import pytest

from morphset.cameras.effects import compression, exposure, focus, motion, sensor, white_balance
from morphset.cameras.effects.scene import LUMINANCE, encoded, linear


def flat(level, side=200):
    return np.full((side, side, 3), level, np.float32)


def point_of_light():
    light = flat(0, 41)
    light[20, 20] = 1
    return light


def variances(light):
    """Of the light's spread about the middle, across and down."""
    squares = (np.arange(41) - 20) ** 2
    return light[..., 0].sum(axis=0) @ squares, light[..., 0].sum(axis=1) @ squares


def test_levels_survive_the_way_through_linear_light():
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert np.array_equal(encoded(linear(levels)), levels)


def test_defocus_spreads_a_point_equally_in_both_directions():
    assert variances(focus.defocus(point_of_light(), 2.0)) == pytest.approx((4, 4), rel=0.02)


def test_motion_spreads_a_point_evenly_along_its_path_only():
    assert variances(motion.smear(point_of_light(), 12, 0)) == pytest.approx((12**2 / 12, 0), abs=1)
    assert variances(motion.smear(point_of_light(), 12, 90)) == pytest.approx((0, 12**2 / 12), abs=1)


@pytest.mark.parametrize("length", [0, 0.4, 3, 15])
def test_motion_loses_no_light(length):
    assert motion.smear(point_of_light(), length, 35)[..., 0].sum() == pytest.approx(1, rel=1e-4)


def test_a_stop_doubles_the_middle_tones():
    assert exposure.expose(flat(0.18), 1) == pytest.approx(flat(0.36))


def test_highlights_near_white_and_keep_their_order():
    response = exposure.expose(np.linspace(0, 4, 100, dtype=np.float32), 1)
    assert (np.diff(response) > 0).all()
    assert 0.98 < response.max() < 1


@pytest.mark.parametrize(("luminance", "stops"), [(0.03, 1), (0.25, 0), (0.9, -0.5)])
def test_metering_moves_a_face_halfway_to_a_good_exposure(luminance, stops):
    assert exposure.metered(np.full(3, luminance)) == pytest.approx(stops)


def test_white_balance_tints_grey_and_keeps_its_luminance():
    colour = white_balance.misbalance(flat(0.2), warmth=1, tint=0)[0, 0]
    assert colour[0] / colour[2] == pytest.approx(2)
    assert colour @ LUMINANCE == pytest.approx(0.2)


def test_noise_has_its_deviation_at_middle_grey_and_no_bias():
    noisy = sensor.add_noise(flat(0.18), 0.05, np.random.default_rng(0))
    assert noisy.std() == pytest.approx(0.05 * 0.18, rel=0.02)
    assert noisy.mean() == pytest.approx(0.18, rel=0.002)


def test_four_times_the_light_has_about_twice_the_noise():
    dim, bright = (sensor.add_noise(flat(level), 0.05, np.random.default_rng(0)) for level in (0.18, 0.72))
    assert bright.std() / dim.std() == pytest.approx(2, rel=0.03)


def test_compression_loses_more_at_a_lower_quality_and_keeps_the_colour():
    image = (np.random.default_rng(0).normal(0, 10, (64, 64, 1)) + np.array([180, 120, 60])).astype(np.uint8)
    good, poor = (compression.compress(image, quality).astype(float) for quality in (95, 40))
    assert np.abs(good - image).mean() < np.abs(poor - image).mean() / 2
    assert poor.mean(axis=(0, 1)) == pytest.approx(image.mean(axis=(0, 1)), abs=3)
