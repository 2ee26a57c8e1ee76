"""Other cameras and their software, drawn anew for each picture. Both classes get them, so that they tell nothing.

Each effect draws its own strength. None may draw more or fewer numbers because of what the picture shows.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from morphset.cameras import processing
from morphset.cameras.effects import compression
from morphset.postprocess.encoding import decode_chip
from morphset.postprocess.jpeg2000 import jpeg2000
from morphset.support.arrays import RGB

FILTERS = (cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_AREA)
_CHIP_SHARE = 0.75
_CHIP_BITS = (6_000, 16_000)
"""For a square as wide as the distance between the eyes. Over a whole photo, the default chip has about 7,000."""


def lower_resolution(image: RGB, rng: np.random.Generator) -> RGB:
    """A photo with fewer pixels, enlarged to this size."""
    height, width = image.shape[:2]
    small = processing.scaled(image, rng.uniform(0.5, 0.95), _any_filter(rng))
    return cv2.resize(small, (width, height), interpolation=_any_filter(rng))


def defocus(image: RGB, rng: np.random.Generator) -> RGB:
    return processing.defocus(image, sigma=rng.uniform(0.3, 1.1))


def denoise(image: RGB, rng: np.random.Generator) -> RGB:
    return processing.denoise(image, limit=rng.uniform(1, 6), sigma=rng.uniform(0.8, 1.6), share=rng.uniform(0.5, 0.9))


def sharpen(image: RGB, rng: np.random.Generator) -> RGB:
    return processing.sharpen(image, amount=rng.uniform(0.2, 1.5), sigma=rng.uniform(0.6, 1.6))


def change_tone(image: RGB, rng: np.random.Generator) -> RGB:
    """Exposure, white balance, gamma, contrast and the level of black."""
    return processing.change_tone(
        image,
        gains=math.exp(rng.uniform(-0.5, 0.2)) * np.exp(rng.uniform(-0.15, 0.15, 3)),
        gamma=math.exp(rng.uniform(-0.3, 0.3)),
        contrast=rng.uniform(-0.5, 0.5),
        black=max(0.0, rng.uniform(-0.1, 0.1)),
    )


def change_saturation(image: RGB, rng: np.random.Generator) -> RGB:
    return processing.change_saturation(image, rng.uniform(0.55, 1.5))


def add_noise(image: RGB, rng: np.random.Generator) -> RGB:
    sigma = math.exp(rng.uniform(math.log(0.7), math.log(5)))
    return processing.add_noise(image, sigma, coloured=rng.random() < 0.5, clumped=rng.random() < 0.5, rng=rng)


def compress(image: RGB, rng: np.random.Generator) -> RGB:
    return compression.compress(image, int(rng.integers(50, 98)))


_EFFECTS: list[tuple[Callable[[RGB, np.random.Generator], RGB], float]] = [
    (lower_resolution, 0.25),
    (defocus, 0.25),
    (denoise, 0.3),
    (change_tone, 0.9),
    (change_saturation, 0.5),
    (add_noise, 0.4),
    (sharpen, 0.4),
    (compress, 0.35),
]
"""In the order of a camera's processing, each with the share of pictures that get it."""


def vary_camera(image: RGB, rng: np.random.Generator) -> RGB:
    for effect, share in _EFFECTS:
        if rng.random() < share:
            image = effect(image, rng)
    return image


def store_in_chip(scan: RGB, eye_distance: float, rng: np.random.Generator) -> RGB:
    """Most scans go into a passport's chip as JPEG 2000, which wipes finer detail than any of the cameras does."""
    if rng.random() >= _CHIP_SHARE:
        return scan
    bits_a_pixel = math.exp(rng.uniform(*np.log(_CHIP_BITS))) / eye_distance**2
    return decode_chip(jpeg2000(scan, rate=max(1, 24 / bits_a_pixel)))


def _any_filter(rng: np.random.Generator) -> int:
    return FILTERS[rng.integers(len(FILTERS))]
