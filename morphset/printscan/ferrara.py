"""The print-scan model of Ferrara, Franco and Maltoni (arXiv 1901.08811): blur, noise and a tone curve."""

import math

import cv2
import numpy as np

from morphset.printscan.effects.noise import normal
from morphset.support.arrays import RGB, Array
from morphset.support.compiled import kernel

_EDGE_NOISE = 0.05
"""Grey levels of noise for each squared grey level of gradient. This constant is our own."""
_STEPS = 16
_LEVELS = np.arange(256 * _STEPS) / _STEPS
_TONE = (8.3 * np.maximum(_LEVELS - 35, 0) ** 0.6 + 20).astype(np.float32)
_DARK_NOISE = (20 / (1 + np.exp(np.minimum(_TONE - 32, 50)))).astype(np.float32)


def blur_width(width: int, height: int) -> float:
    return max(0.8, 0.8 + 3.2 * (math.hypot(width, height) - 195.6) / 1603.7)


def ferrara(image: RGB, rng: np.random.Generator) -> RGB:
    sigma = blur_width(image.shape[1], image.shape[0])
    printed = cv2.GaussianBlur(image, (0, 0), sigma).reshape(len(image), -1)
    scanned = _respond(printed, _TONE, _DARK_NOISE, rng.integers(1 << 32))
    return cv2.GaussianBlur(scanned.reshape(image.shape), (0, 0), sigma)


@kernel
def _respond(rows: Array, tone: Array, dark_noise: Array, seed: int) -> Array:
    """Add noise at edges, apply the tone curve, and add noise in the dark. A row holds R, G and B in turn."""
    height, width = rows.shape
    out = np.empty_like(rows)
    levels = np.empty(width, np.uint32)
    draws = np.empty(width, np.float32)
    for y in range(height):
        above = rows[max(y - 1, 0)]
        row = rows[y]
        below = rows[min(y + 1, height - 1)]
        sides = np.concatenate((row[:3], row, row[-3:]))
        for x in range(width):
            across = np.float32(sides[x + 6]) - np.float32(sides[x])
            down = np.float32(below[x]) - np.float32(above[x])
            spread = (across * across + down * down) * np.float32(_EDGE_NOISE / 4)
            level = (np.float32(row[x]) + spread * normal(seed, 2 * (y * width + x))) * np.float32(_STEPS)
            levels[x] = np.int32(min(max(level, np.float32(0)), np.float32(255 * _STEPS)))
            draws[x] = normal(seed, 2 * (y * width + x) + 1) * np.float32(1 / 3.46)
        for x in range(width):
            out[y, x] = max(tone[levels[x]] + dark_noise[levels[x]] * draws[x] + np.float32(0.5), np.float32(0))
    return out
