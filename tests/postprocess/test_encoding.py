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
    assert open_image(data).format == form.upper() and difference(decode(data), image) < 5


def test_a_budget_that_cannot_be_met_is_an_error():
    with pytest.raises(MorphsetError, match="does not fit"):
        encode(morphset.portrait(face(1)), "jpeg", 500)


def test_png_is_lossless_and_bare():
    image = morphset.portrait(face(1))
    assert np.array_equal(decode(encode(image)), image) and open_image(encode(image)).info == {}
