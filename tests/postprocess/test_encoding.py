import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.decode import decode, open_image
from morphset.manifests.steps import HUFFMAN_PNG, PNG, EncodeStep
from morphset.postprocess.encoding import CHIPS, chip_encoding, decode_chip, encode
from morphset.printscan.profiles import BUILT_IN, draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes
from tests.helpers import difference, face


@pytest.mark.parametrize("form", ["jpeg2000", "jpeg"])
@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_chip_image_fills_its_budget_and_never_exceeds_it(form, chip, number):
    image = morphset.portrait(face(number), chip.size)
    data = encode(image, chip_encoding(form, chip))
    assert 0.95 * chip.budget <= len(data) <= chip.budget


@pytest.mark.parametrize("form", ["jpeg2000", "jpeg"])
@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
def test_a_chip_image_is_a_close_copy_in_the_format_asked_for(form, chip):
    image = morphset.portrait(face(1), chip.size)
    data = encode(image, chip_encoding(form, chip))
    assert open_image(data).format == form.upper()
    assert difference(decode(data), image) < 5


@pytest.mark.parametrize("form", ["jpeg2000", "jpeg"])
def test_a_build_measures_the_pixels_that_a_reader_gets(form):
    data = encode(morphset.portrait(face(1)), chip_encoding(form, CHIPS["bsi-6.0"], grainy=True))
    assert np.array_equal(decode_chip(data), decode(data))


def test_a_budget_that_cannot_be_met_is_an_error():
    with pytest.raises(MorphsetError, match="does not fit"):
        encode(morphset.portrait(face(1)), EncodeStep(format="jpeg", budget=500))


COARSE = chip_encoding("jpeg2000", CHIPS["bsi-6.0"], grainy=True)


def scanned(image, profile):
    return print_and_scan(image, draw_parameters(profile, np.random.default_rng(0)))


@pytest.mark.parametrize("profile", BUILT_IN)
def test_the_coarse_quantiser_costs_a_scan_next_to_nothing(profile):
    image = scanned(morphset.portrait(face(1)), profile)
    fine = EncodeStep(format="jpeg2000", budget=COARSE.budget)
    assert COARSE.quantiser == 4
    assert cv2.PSNR(decode(encode(image, COARSE)), image) > cv2.PSNR(decode(encode(image, fine)), image) - 0.2


@pytest.mark.parametrize("profile", BUILT_IN)
def test_the_grain_of_a_blank_print_fills_the_budget_so_no_file_size_tells_a_smooth_face(profile):
    blank = np.full((800, 622, 3), 235, np.uint8)
    assert 0.95 * COARSE.budget <= len(encode(scanned(blank, profile), COARSE)) <= COARSE.budget


def test_a_roomy_chip_and_a_smooth_print_keep_the_fine_quantiser():
    assert chip_encoding("jpeg2000", CHIPS["bsi-5.2.1"], grainy=True).quantiser is None
    assert chip_encoding("jpeg2000", CHIPS["bsi-6.0"], grainy=False).quantiser is None


@pytest.mark.parametrize("step", [PNG, HUFFMAN_PNG])
def test_png_is_lossless(step):
    image = morphset.portrait(face(1))
    assert np.array_equal(decode(encode(image, step)), image)


@pytest.mark.parametrize("step", [PNG, HUFFMAN_PNG])
def test_png_has_no_metadata(step):
    assert open_image(encode(morphset.portrait(face(1)), step)).info == {}


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (7, 1), (33, 20), (300, 301)])
@pytest.mark.parametrize("spread", [0, 0.3, 3, 500])
def test_libpng_reads_a_huffman_png_of_any_size_and_noise(size, spread):
    noise = np.random.default_rng(0).laplace(128, spread, (*size, 3))
    image = np.clip(noise, 0, 255).astype(np.uint8)
    data = np.frombuffer(encode(image, HUFFMAN_PNG), np.uint8)
    assert np.array_equal(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB), image)


def test_a_huffman_png_keeps_its_bytes():
    """If this fails, stored records no longer remake their files."""
    image = (np.arange(60 * 50 * 3) ** 2 // 977 % 251).astype(np.uint8).reshape(60, 50, 3)
    assert sha256_bytes(encode(image, HUFFMAN_PNG))[:16] == "5fda349b9a44588c"
