import numpy as np
import pytest

import morphset
from morphset.faces.decode import decode, open_image
from morphset.postprocess.encoding import CHIPS, encode
from morphset.support.errors import MorphsetError
from tests.helpers import difference, face


@pytest.mark.parametrize("form", ["jpeg2000", "jpeg"])
@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_chip_image_fills_its_budget_and_never_exceeds_it(form, chip, number):
    image = morphset.portrait(face(number), chip.size)
    data = encode(image, form, chip.budget)
    assert 0.95 * chip.budget <= len(data) <= chip.budget


@pytest.mark.parametrize("form", ["jpeg2000", "jpeg"])
@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
def test_a_chip_image_is_a_close_copy_in_the_format_asked_for(form, chip):
    image = morphset.portrait(face(1), chip.size)
    data = encode(image, form, chip.budget)
    assert open_image(data).format == form.upper()
    assert difference(decode(data), image) < 5


def test_a_budget_that_cannot_be_met_is_an_error():
    with pytest.raises(MorphsetError, match="does not fit"):
        encode(morphset.portrait(face(1)), "jpeg", 500)


def test_png_is_lossless():
    image = morphset.portrait(face(1))
    assert np.array_equal(decode(encode(image)), image)


def test_png_has_no_metadata():
    assert open_image(encode(morphset.portrait(face(1)))).info == {}
