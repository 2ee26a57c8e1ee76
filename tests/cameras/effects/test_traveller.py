"""The effects that need the traveller's shape, on a grey ball with a nose."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from morphset.cameras.effects import clothes, hall, lighting, pose
from morphset.cameras.effects.scene import Traveller, enlarged, from_eyes

SIZE = (320, 440)
UNIT = 80
EYES = np.array([[119.5, 160.0], [199.5, 160.0]])
FAR = 1000.0


def at(across, down):
    """The row and column of a place, given in inter-eye distances from between the eyes."""
    return round(160 + down * UNIT), round(159.5 + across * UNIT)


def ball(nose=0.0):
    across, down = from_eyes(SIZE, EYES)
    depth = np.sqrt(np.maximum(1.5**2 - across**2 - down**2, 0)) - math.sqrt(1.5**2 - 0.5**2)
    depth += nose * (np.hypot(across, down - 0.3) < 0.25)
    cover = enlarged(np.hypot(across, down) < 1.5, SIZE).round()
    return Traveller(np.full((SIZE[1], SIZE[0], 3), 0.3, np.float32), cover, depth.astype(np.float32), EYES)


def where_a_spot_goes(spot, depth, yaw=0.0, pitch=0.0, distance=FAR, eyes=EYES):
    """In inter-eye distances, for a spot on a board that lies `depth` in front of the eyes."""
    light = np.zeros((SIZE[1], SIZE[0], 3), np.float32)
    cv2.circle(light, at(*spot)[::-1], 4, (1, 1, 1), cv2.FILLED)
    board = replace(ball(), light=light, depth=np.full_like(ball().depth, depth))
    moments = cv2.moments(pose.turn(board, yaw, pitch, distance, eyes).light[..., 0].copy())
    return (moments["m10"] / moments["m00"] - 159.5) / UNIT, (moments["m01"] / moments["m00"] - 160) / UNIT


def test_no_turn_from_far_away_moves_nothing():
    assert where_a_spot_goes((0.7, 1.0), 0.5) == pytest.approx((0.7, 1.0), abs=0.01)


@pytest.mark.parametrize("depth", [0.5, 0.0, -0.6])
def test_a_yaw_moves_a_point_by_its_depth(depth):
    expected = depth * math.tan(math.radians(15))
    assert where_a_spot_goes((0, 0), depth, yaw=15) == pytest.approx((expected, 0), abs=0.01)


def test_a_positive_pitch_raises_the_nose():
    assert where_a_spot_goes((0, 0), 0.5, pitch=15) == pytest.approx((0, -0.5 * math.sin(math.radians(15))), abs=0.01)


def test_a_near_camera_enlarges_what_is_nearer():
    enlargement = 0.4 / (0.4 - 0.5 * pose.EYES_METRES)
    assert where_a_spot_goes((1, 0), 0.5, distance=0.4) == pytest.approx((enlargement, 0), abs=0.01)


def test_a_roll_takes_the_eyes_where_they_are_wanted():
    rolled = np.array([[120.0, 154.0], [199.0, 166.0]])
    assert where_a_spot_goes((0.5, 0), 0, eyes=rolled) == pytest.approx((0.494, 0.075), abs=0.01)


@pytest.mark.parametrize(("wanted", "own", "turn"), [(10, 0, 10), (10, 8, 2), (10, -12, 10), (0, 12, 0), (-5, -15, 5)])
def test_a_turn_allows_for_the_photos_own_pose(wanted, own, turn):
    assert pose.turn_towards(wanted, own) == turn


def green(traveller, across, down):
    return traveller.light[at(across, down)][1]


def test_a_side_lamp_lights_its_own_side():
    lit = lighting.relight(ball(), side=2, azimuth=70, overhead=0)
    assert green(lit, 1, 0) > 2 * green(lit, -1, 0)


def test_the_ceiling_lights_the_top():
    lit = lighting.relight(ball(), side=0, azimuth=0, overhead=2)
    assert green(lit, 0, -1) > 2 * green(lit, 0, 1)


def test_what_faces_the_camera_keeps_its_colour():
    lit = lighting.relight(ball(), side=2, azimuth=40, overhead=2)
    assert lit.light[at(0, 0)] == pytest.approx([0.3] * 3, rel=0.02)


def test_the_nose_casts_a_shadow_away_from_the_lamp():
    lit = lighting.relight(ball(nose=0.4), side=0, azimuth=0, overhead=3)
    unshadowed = lighting.relight(ball(), side=0, azimuth=0, overhead=3)
    assert green(lit, 0, 0.72) < 0.8 * green(unshadowed, 0, 0.72)


def test_the_hall_shows_only_where_the_traveller_is_not():
    one, other = (hall.place(ball(), 0.4, 0.15, np.random.default_rng(seed)) for seed in (0, 1))
    inside = ball().cover == 1
    assert np.allclose(one[inside], 0.3, atol=1e-4)
    assert np.abs(one - other)[~inside].mean() > 0.05


def test_more_blur_softens_the_hall():
    nobody = replace(ball(), cover=np.zeros_like(ball().cover))
    sharp, soft = (hall.place(nobody, 0.4, blur, np.random.default_rng(0)) for blur in (0.05, 0.4))
    assert np.abs(np.diff(soft, axis=1)).max() < np.abs(np.diff(sharp, axis=1)).max() / 3


@pytest.mark.parametrize("seed", range(5))
def test_a_coat_covers_the_shoulders_and_leaves_the_face(seed):
    outline = cv2.ellipse2Poly(at(0, 0.3)[::-1], (UNIT, round(1.2 * UNIT)), 0, 0, 360, 10).astype(float)
    dressed = clothes.put_on_coat(ball(), outline, np.random.default_rng(seed))
    assert dressed.cover[at(1.8, 3)] == 1
    assert dressed.cover[at(1.8, 0)] == 0
    assert dressed.light[at(0.45, 1.25)] == pytest.approx([0.3] * 3, abs=1e-3)


def test_cloth_shades_the_neck_and_not_the_forehead():
    outline = cv2.ellipse2Poly(at(0, 0.1)[::-1], (UNIT, round(0.8 * UNIT)), 0, 0, 360, 10).astype(float)
    flat, shaded = (clothes.put_on_coat(ball(), outline, np.random.default_rng(0), relief) for relief in (False, True))
    assert green(shaded, 0, 1.0) < 0.8 * green(flat, 0, 1.0)
    assert np.allclose(shaded.light[: at(0, -0.5)[0]], flat.light[: at(0, -0.5)[0]], rtol=0.01)
