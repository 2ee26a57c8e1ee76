"""What a camera and its software do to a photo, each at a given strength.

The field cameras and the training stream draw the strengths. Records remake their bytes through this code, so a
change to any result needs a new function.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from morphset.support.arrays import RGB, Array, Size
from morphset.support.compiled import inlined, kernel
from morphset.support.resizing import resize_quickly

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_LUMA = np.array([0.299, 0.587, 0.114])
_NOISE_SIDE = 512
_NOISE_UNIT = 32
"""The stored noise's standard deviation."""


def scaled(image: RGB, scale: float, interpolation: int) -> RGB:
    height, width = image.shape[:2]
    return resize_quickly(image, (round(width * scale), round(height * scale)), interpolation)


def defocus(image: RGB, sigma: float) -> RGB:
    return cv2.GaussianBlur(image, (5, 5), sigma)


def denoise(image: RGB, limit: float, sigma: float, share: float) -> RGB:
    """Take a `share` off detail that is finer than `sigma` pixels and fainter than `limit` levels. Edges stay."""
    smooth = cv2.GaussianBlur(image, (5, 5), sigma)
    levels = np.arange(256) - 128
    removed = share * limit * np.tanh(levels / limit)
    return _without_detail(image.ravel(), smooth.ravel(), np.rint(removed + 128).astype(np.uint8)).reshape(image.shape)


@kernel
def _without_detail(image: Array, smooth: Array, removed: Array) -> Array:
    """Detail and what is removed of it are levels around 128. Apart, the first and last loop are vectorised."""
    out = np.empty_like(image)
    for at in range(len(out)):
        out[at] = _level(np.int16(image[at]) - np.int16(smooth[at]) + 128)
    for at in range(len(out)):
        out[at] = removed[out[at]]
    for at in range(len(out)):
        out[at] = _level(np.int16(image[at]) - np.int16(out[at]) + 128)
    return out


@inlined
def _level(value: int) -> np.uint8:
    return np.uint8(min(max(np.int16(value), np.int16(0)), np.int16(255)))


def sharpen(image: RGB, amount: float, sigma: float) -> RGB:
    smooth = cv2.GaussianBlur(image, (5, 5), sigma)
    return cv2.addWeighted(image, 1 + amount, smooth, -amount, 0)


def change_tone(image: RGB, gains: Array | Sequence[float], gamma: float, contrast: float, black: float) -> RGB:
    """`gains` are for red, green and blue. `contrast` is the share of an S-curve, and `black` the darkest tone."""
    table = _tone_curves(np.asarray(gains, float), float(gamma), float(contrast), float(black))
    return _look_up(image.ravel(), table.ravel()).reshape(image.shape)


@kernel
def _tone_curves(gains: Array, gamma: float, contrast: float, black: float) -> Array:
    table = np.empty((256, 3), np.uint8)
    for level in range(256):
        for channel in range(3):
            tone = min(_LEVELS[level] * gains[channel], 1) ** gamma
            tone += contrast * (tone * tone * (3 - 2 * tone) - tone)
            table[level, channel] = np.rint(255 * (black + (1 - black) * tone))
    return table


@kernel
def _look_up(image: Array, table: Array) -> Array:
    """As cv2.LUT with a table for each channel, in less than half the time."""
    out = np.empty_like(image)
    for pixel in range(len(image) // 3):
        for channel in range(3):
            out[3 * pixel + channel] = table[3 * image[3 * pixel + channel] + channel]
    return out


def change_saturation(image: RGB, saturation: float) -> RGB:
    return cv2.transform(image, saturation * np.eye(3) + (1 - saturation) * _LUMA)


def add_noise(image: RGB, sigma: float, coloured: bool, clumped: bool, rng: np.random.Generator) -> RGB:
    """Sensor noise with a deviation of `sigma` levels: grey or coloured, and fine or clumped."""
    height, width = image.shape[:2]
    noise = _stored_noise(coloured, clumped, (width, height))
    top, left = rng.integers(_NOISE_SIDE, size=2)
    gain = sigma / _NOISE_UNIT
    return cv2.addWeighted(image, 1, noise[top : top + height, left : left + width], gain, -128 * gain)


@cache
def _stored_noise(coloured: bool, clumped: bool, size: Size) -> Array:
    """Noise around 128, wider and taller than a picture. Cutting a piece out is far quicker than drawing it."""
    shape = (size[1] + _NOISE_SIDE, size[0] + _NOISE_SIDE, 3 if coloured else 1)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    if clumped:
        noise = cv2.GaussianBlur(noise, (0, 0), 0.7).reshape(shape)
    levels = np.clip(np.rint(noise * (_NOISE_UNIT / noise.std()) + 128), 0, 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(levels, (*shape[:2], 3)))
