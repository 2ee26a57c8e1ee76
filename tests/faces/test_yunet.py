import numpy as np
import pytest

from morphset.faces import yunet
from morphset.faces.detect import locate
from morphset.faces.matchers import BUILT_IN, embed_image
from morphset.support.resizing import resize_quickly
from tests.helpers import pixels


def two_people():
    return np.hstack([resize_quickly(pixels(1), (150, 170)), resize_quickly(pixels(2), (150, 170))])


@pytest.mark.parametrize(
    ("view", "faces"),
    [
        (lambda: resize_quickly(pixels(1), (301, 320)), 1),
        (lambda: np.pad(resize_quickly(pixels(3), (50, 50)), [(200, 6), (30, 240), (0, 0)]), 1),
        (two_people, 2),
        (lambda: np.zeros((7, 320, 3), np.uint8), 0),
    ],
)
def test_both_runtimes_find_the_same_faces(view, faces):
    expected, found = yunet.by_opencv(view()), yunet.by_onnxruntime(view())
    assert len(expected) == len(found) == faces
    assert np.allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_the_quick_search_gives_the_same_embeddings(turns):
    image = np.ascontiguousarray(np.rot90(pixels(4)[:-9, :-30], turns))
    exact = embed_image(image, BUILT_IN, locate(image))
    for name, embedding in embed_image(image, BUILT_IN).items():
        assert np.linalg.norm(embedding - exact[name]) < 0.003
