import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from morphset.support.resizing import resize_quickly

SIZES = st.tuples(st.integers(1, 90), st.integers(1, 90))


@given(SIZES, SIZES, st.integers(0, 1000))
def test_it_is_within_a_level_of_opencv_at_any_two_sizes(before, after, seed):
    image = np.random.default_rng(seed).integers(256, size=(*before, 3), dtype=np.uint8)[:, ::-1]
    expected = cv2.resize(image, after, interpolation=cv2.INTER_AREA)
    assert np.abs(resize_quickly(image, after).astype(int) - expected).max() <= 1


def test_white_stays_white():
    assert (resize_quickly(np.full((800, 622, 3), 255, np.uint8), (249, 320)) == 255).all()
