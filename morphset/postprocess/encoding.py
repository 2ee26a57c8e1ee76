"""Image files without metadata: lossless PNG, and chip images under a byte budget."""

import io
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from morphset.faces.decode import open_image
from morphset.manifests.steps import HUFFMAN_PNG, PNG, EncodeStep
from morphset.postprocess.huffman_png import huffman_png
from morphset.postprocess.jpeg2000 import QUANTISER, jpeg2000
from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError

Format = Literal["png", "jpeg2000", "jpeg"]
SUFFIXES = {"png": ".png", "jpeg2000": ".jp2", "jpeg": ".jpg"}
SLACK = 0.05
"""How far below its budget a chip image may fall."""
_TIGHT_BUDGET = 0.3
"""In bits a pixel."""


class Chip(NamedTuple):
    size: Size
    budget: int


CHIPS = {"bsi-5.2.1": Chip((413, 531), 15 * 1024), "bsi-6.0": Chip((622, 800), 17 * 1024)}


def chip_encoding(form: Format, chip: Chip, grainy: bool = False) -> EncodeStep:
    """A `grainy` image holds more than a tight budget has room for, even under the quicker, coarse quantiser."""
    if form == "png":
        return HUFFMAN_PNG
    width, height = chip.size
    coarse = form == "jpeg2000" and grainy and chip.budget * 8 / (width * height) < _TIGHT_BUDGET
    return EncodeStep(format=form, budget=chip.budget, quantiser=QUANTISER if coarse else None)


def encode(image: RGB, step: EncodeStep = PNG) -> bytes:
    """A lossy file is never over its budget, and is under it by more than `SLACK` only if the image is so
    plain that the best quality needs less."""
    if step.quality:
        return jpeg(image, step.quality)
    if step.format == "png" or step.budget is None:
        return huffman_png(image) if step.coding == "huffman" else _png(image)
    if step.format == "jpeg2000":
        rate = image.size / (step.budget * (1 - SLACK / 5))
        return _fit(partial(jpeg2000, image, coarse=step.quantiser is not None), rate, step.budget)
    return _jpeg_within(image, step.budget)


def decode_chip(data: bytes) -> RGB:
    """A file from `encode` has no profile or orientation to heed, so the quickest decoder will do."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)


def _png(image: RGB) -> bytes:
    quick = [cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    filtered = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH]
    _, data = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), quick + filtered)
    return data.tobytes()


def _jpeg_within(image: RGB, budget: int) -> bytes:
    picture = Image.fromarray(image)
    standard = JpegImageFile(io.BytesIO(jpeg(image[:8, :8], 50))).quantization
    tables = np.array(list(standard.values()))

    def scaled(factor: float) -> bytes:  # whole quality levels are too coarse to meet a budget
        steps = np.clip(np.rint(tables * factor), 1, 255).astype(int).tolist()
        return _save(picture, "JPEG", qtables=steps, optimize=True, subsampling=2)

    return _fit(scaled, coarseness=1.0, budget=budget)


def jpeg(image: RGB, quality: int) -> bytes:
    return _save(Image.fromarray(image), "JPEG", quality=quality)


def saved_like(image: RGB, file: bytes) -> RGB:
    """The image after a JPEG with that file's tables and subsampling. Unchanged if the file is no JPEG."""
    with open_image(file) as model:
        if not isinstance(model, JpegImageFile) or model.mode != "RGB":
            return image
        settings = {"qtables": model.quantization, "subsampling": get_sampling(model)}
    return decode_chip(_save(Image.fromarray(image), "JPEG", **settings))


def _save(picture: Image.Image, form: str, **options: object) -> bytes:
    out = io.BytesIO()
    picture.save(out, form, **options)
    return out.getvalue()


WRITERS: dict[str, Callable[[RGB], bytes]] = {
    ".png": encode,
    ".jpg": lambda image: jpeg(image, 95),
    ".jpeg": lambda image: jpeg(image, 95),
    ".jp2": lambda image: _save(Image.fromarray(image), "JPEG2000", mct=1),
}
"""For single images, by file type."""


def _fit(write: Callable[[float], bytes], coarseness: float, budget: int) -> bytes:
    """Search for the coarseness that fills the budget, by proportion at first and then by halving."""
    best = b""
    too_fine = too_coarse = None
    for _ in range(24):
        data = write(coarseness)
        if len(data) > budget:
            too_fine = coarseness
        elif len(data) >= budget * (1 - SLACK):
            return data
        else:
            best = max(best, data, key=len)
            too_coarse = coarseness
        if too_fine and too_coarse:
            coarseness = (too_fine * too_coarse) ** 0.5
        else:
            coarseness *= (len(data) / (budget * (1 - SLACK / 2))) ** 1.5
            if not 1e-3 < coarseness < 1e5:
                break
    if not best:
        raise MorphsetError(f"An image of this size does not fit in {budget} bytes; raise the chip's budget.")
    return best
