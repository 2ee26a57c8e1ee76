"""What other cameras and their software do to a picture. Both classes get it, so that it tells nothing.

Each effect draws its own strength. None may draw more or fewer numbers because of what the picture shows.
"""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from morphset.support.arrays import RGB, Array, Size

FILTERS = (cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_AREA)
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_LUMA = np.array([0.299, 0.587, 0.114])
_NOISE_SIDE = 512
_NOISE_UNIT = 32
"""The stored noise's standard deviation."""


def lower_resolution(image: RGB, rng: np.random.Generator) -> RGB:
    """A photo with fewer pixels, enlarged to this size."""
    height, width = image.shape[:2]
    scale = rng.uniform(0.5, 0.95)
    small = cv2.resize(image, (round(width * scale), round(height * scale)), interpolation=_any_filter(rng))
    return cv2.resize(small, (width, height), interpolation=_any_filter(rng))


def defocus(image: RGB, rng: np.random.Generator) -> RGB:
    sigma = rng.uniform(0.3, 1.1)
    return cv2.GaussianBlur(image, (5, 5), sigma)


def denoise(image: RGB, rng: np.random.Generator) -> RGB:
    """Smooth away faint detail and keep the edges, as a phone or a portrait filter does."""
    limit = rng.uniform(1, 6)
    smooth = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.8, 1.6))
    detail = cv2.addWeighted(image, 1, smooth, -1, 128)
    levels = np.arange(256) - 128
    removed = rng.uniform(0.5, 0.9) * limit * np.tanh(levels / limit)
    return cv2.addWeighted(image, 1, cv2.LUT(detail, np.rint(removed + 128).astype(np.uint8)), -1, 128)


def sharpen(image: RGB, rng: np.random.Generator) -> RGB:
    amount = rng.uniform(0.2, 1.5)
    smooth = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.6, 1.6))
    return cv2.addWeighted(image, 1 + amount, smooth, -amount, 0)


def change_tone(image: RGB, rng: np.random.Generator) -> RGB:
    """Exposure, white balance, gamma, contrast and the level of black."""
    gains = math.exp(rng.uniform(-0.2, 0.15)) * np.exp(rng.uniform(-0.05, 0.05, 3))
    curves = np.clip(_LEVELS * gains, 0, 1) ** math.exp(rng.uniform(-0.3, 0.3))
    curves += rng.uniform(-0.4, 0.5) * (curves * curves * (3 - 2 * curves) - curves)
    black = max(0.0, rng.uniform(-0.08, 0.08))
    return cv2.LUT(image, np.rint(255 * (black + (1 - black) * curves)).astype(np.uint8)[None])


def change_saturation(image: RGB, rng: np.random.Generator) -> RGB:
    saturation = rng.uniform(0.65, 1.3)
    return cv2.transform(image, saturation * np.eye(3) + (1 - saturation) * _LUMA)


def add_noise(image: RGB, rng: np.random.Generator) -> RGB:
    """Sensor noise: grey or coloured, and fine or clumped."""
    sigma = math.exp(rng.uniform(math.log(0.7), math.log(5)))
    height, width = image.shape[:2]
    noise = _stored_noise(coloured=rng.random() < 0.5, clumped=rng.random() < 0.5, size=(width, height))
    top, left = rng.integers(_NOISE_SIDE, size=2)
    gain = sigma / _NOISE_UNIT
    return cv2.addWeighted(image, 1, noise[top : top + height, left : left + width], gain, -128 * gain)


def compress(image: RGB, rng: np.random.Generator) -> RGB:
    return through_jpeg(image, int(rng.integers(50, 98)))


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


def through_jpeg(image: RGB, quality: int) -> RGB:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


def _any_filter(rng: np.random.Generator) -> int:
    return FILTERS[rng.integers(len(FILTERS))]


@cache
def _stored_noise(coloured: bool, clumped: bool, size: Size) -> Array:
    """Noise around 128, wider and taller than a picture. Cutting a piece out is far quicker than drawing it."""
    shape = (size[1] + _NOISE_SIDE, size[0] + _NOISE_SIDE, 3 if coloured else 1)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    if clumped:
        noise = cv2.GaussianBlur(noise, (0, 0), 0.7).reshape(shape)
    levels = np.clip(np.rint(noise * (_NOISE_UNIT / noise.std()) + 128), 0, 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(levels, (*shape[:2], 3)))
