import cv2
import numpy as np
import pytest

import morphset
from morphset.measurements.traits import sharpness
from morphset.postprocess.texture import as_detailed_as, with_grain_of
from morphset.rendering.frame import frame_for
from tests.helpers import difference, face

FRAME = frame_for((413, 531))


@pytest.fixture(scope="module")
def portrait():
    return morphset.portrait(face(4), FRAME.size)


def test_a_blurred_image_gets_its_sharpness_back(portrait):
    blurred = cv2.GaussianBlur(portrait, (0, 0), 0.55)
    mended = as_detailed_as(blurred, portrait, FRAME.eye_distance)
    assert sharpness(blurred, FRAME.eyes) < 0.6 * sharpness(portrait, FRAME.eyes)
    assert sharpness(mended, FRAME.eyes) == pytest.approx(sharpness(portrait, FRAME.eyes), rel=0.15)


def test_an_image_that_is_as_detailed_stays(portrait):
    assert difference(as_detailed_as(portrait, portrait, FRAME.eye_distance), portrait) < 0.05


def test_a_flat_image_stays_flat(portrait):
    assert np.ptp(as_detailed_as(np.full_like(portrait, 90), portrait, FRAME.eye_distance)) == 0


def test_grain_goes_only_where_it_is_wanted(portrait):
    smooth = cv2.GaussianBlur(portrait, (0, 0), 2)
    where = np.zeros(portrait.shape[:2], np.float32)
    where[200:] = 1
    grainy = with_grain_of(smooth, portrait, where, FRAME.eye_distance)
    assert np.array_equal(grainy[:200], smooth[:200])
    assert difference(grainy[200:], portrait[200:]) < 0.6 * difference(smooth[200:], portrait[200:])
