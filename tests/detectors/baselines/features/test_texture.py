import numpy as np
import pytest

from morphset.detectors.baselines.features import texture
from morphset.detectors.baselines.features.store import Feature
from morphset.detectors.baselines.mblbp import block_histograms, uniform_histograms
from tests.helpers import photo

NOISE = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)


def test_there_are_59_uniform_patterns():
    assert np.unique(texture.uniform_patterns(NOISE)).tolist() == list(range(59))


def test_a_pattern_has_a_bit_for_each_brighter_neighbour():
    patch = np.array([[9, 0, 0], [0, 5, 7], [0, 0, 0]], np.uint8)
    assert texture.binary_patterns(patch)[1, 1] == 0b1001


def test_each_cell_has_its_own_histogram():
    codes = np.array([[0, 0, 1, 1], [0, 1, 1, 1], [2, 2, 0, 0], [2, 2, 0, 0]])
    expected = [[0.75, 0.25, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert texture.cell_histograms(codes, bins=3, cells=2).reshape(4, 3).tolist() == expected


def test_gradients_of_either_sign_share_a_direction():
    stripes = np.tile(np.sin(np.arange(40, dtype=np.float32)), (40, 1))
    assert texture.gradient_histograms(stripes, cells=1)[0] == pytest.approx(1)


def test_learnt_filters_ignore_brightness_and_use_every_code(features):
    filters = texture.learn_bsif_filters([photo(1), photo(2)], features)
    assert not texture.bsif_codes(np.full((9, 9), 255, np.uint8), filters).any()
    assert len(np.unique(texture.bsif_codes(NOISE, filters))) > 250


@pytest.mark.parametrize(("compute", "length"), [(uniform_histograms, 531), (block_histograms, 4096)])
def test_the_lbp_vectors_have_the_papers_lengths(features, compute, length):
    assert features.of_images(Feature(compute.__name__, compute), [photo(1)])[0].shape == (length,)
