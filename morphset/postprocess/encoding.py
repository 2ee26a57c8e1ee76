"""Image files without metadata: lossless PNG, and chip images under a byte budget."""

import io
from collections.abc import Callable
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError

Format = Literal["png", "jpeg2000", "jpeg"]
SUFFIXES = {"png": ".png", "jpeg2000": ".jp2", "jpeg": ".jpg"}
SLACK = 0.05
"""How far below its budget a chip image may fall."""


class Chip(NamedTuple):
    size: Size
    budget: int


CHIPS = {"bsi-5.2.1": Chip((413, 531), 15 * 1024), "bsi-6.0": Chip((622, 800), 17 * 1024)}


def encode(image: RGB, form: str = "png", budget: int | None = None) -> bytes:
    """A lossy file is never over its budget, and is under it by more than `SLACK` only if the image is so
    plain that the best quality needs less."""
    if form == "png" or budget is None:
        return _png(image)
    if form == "jpeg2000":
        return _jpeg2000_within(image, budget)
    return _jpeg_within(image, budget)


def _png(image: RGB) -> bytes:
    quick = [cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    filtered = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH]
    _, data = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), quick + filtered)
    return data.tobytes()


def _jpeg2000_within(image: RGB, budget: int) -> bytes:
    picture = Image.fromarray(image)

    def at_rate(rate: float) -> bytes:
        return _save(picture, "JPEG2000", quality_layers=[rate], quality_mode="rates", irreversible=True, mct=1)

    return _fit(at_rate, coarseness=image.size / (budget * (1 - SLACK / 5)), budget=budget)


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
