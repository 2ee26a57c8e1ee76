"""Giving an image the finest detail of a real photo, or its strength. Face matchers hardly see that detail."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from morphset.support.arrays import RGB, Array

_GRAIN = 0.0125
_MOTTLE = 0.1
"""What blurs of this many inter-eye distances take away. Mottled colour outlasts compression, and grain does not."""
_MOST_GIVEN = 20.0
_MOST_TAKEN = 6.0
_MOST_MOTTLED = 8.0
"""In levels. Stronger detail is an edge, which stays the image's own."""
_BLURS = (0.6, 1.2, 2.4, 4.8)
"""In pixels. Each band of detail lies between one blur and the next."""
_POOLED = 0.25
"""A band's strength is compared over about this many inter-eye distances."""
_CELL = 8
_GAINS = (0.25, 3.0)
_ROUNDS = 4


def with_grain_of(image: RGB, donor: RGB, where: Array, eye_distance: float) -> RGB:
    """Swap grain and mottled colour for those of a `donor` which lies in register, by each pixel's share `where`."""

    def detail(values: Array, blur: float, limit: float) -> Array:
        return limit * np.tanh((values - cv2.GaussianBlur(values, (0, 0), blur * eye_distance)) / limit)

    share = where[..., None]
    own = image.astype(np.float32)
    own += share * (detail(donor.astype(np.float32), _GRAIN, _MOST_GIVEN) - detail(own, _GRAIN, _MOST_TAKEN))
    planes = _planes(own)
    chroma = planes[..., 1:]
    given, taken = (detail(values, _MOTTLE, _MOST_MOTTLED) for values in (_planes(donor)[..., 1:], chroma))
    chroma += share * (given - taken)
    return to_levels(cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB))


def as_detailed_as(image: RGB, reference: RGB, eye_distance: float, then: Callable[[RGB], RGB] = np.asarray) -> RGB:
    """Scale each band of fine detail, region by region, to its strength in a `reference` that is framed alike.

    `then` is the step that follows. It is applied, and the comparison allows for it.
    """
    size = image.shape[1], image.shape[0]
    wanted = [_strength(band, eye_distance) for band in _bands(reference)]
    bands = _bands(image)
    gains = [np.ones_like(strength) for strength in wanted]
    result = then(image)
    for _ in range(_ROUNDS):
        planes = _planes(image)
        for band, reached, goal, gain in zip(bands, _bands(result), wanted, gains, strict=True):
            np.clip(gain * goal / _strength(reached, eye_distance), *_GAINS, out=gain)
            planes += band * cv2.resize(gain - 1, size, interpolation=cv2.INTER_LINEAR)
        result = then(to_levels(cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)))
    return result


def _planes(image: RGB) -> Array:
    """Luma and chroma."""
    return cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2YCrCb)


def _bands(image: RGB) -> list[Array]:
    planes = _planes(image)
    blurred = [planes, *(cv2.GaussianBlur(planes, (0, 0), sigma) for sigma in _BLURS)]
    return [finer - coarser for finer, coarser in pairwise(blurred)]


def _strength(band: Array, eye_distance: float) -> Array:
    """On a coarse grid. Luma's edges count for more than in a plain mean, and chroma's for less."""
    powers = np.sqrt(np.abs(band))
    powers[..., 0] *= np.abs(band[..., 0])
    cells = cv2.resize(powers, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
    pooled = cv2.GaussianBlur(cells, (0, 0), _POOLED * eye_distance / _CELL)
    return pooled ** np.array([1 / 1.5, 2, 2], np.float32) + np.float32(0.01)


def to_levels(values: Array) -> RGB:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)
