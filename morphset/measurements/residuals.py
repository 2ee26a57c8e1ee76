"""Statistics of the mid-face's finest detail, where an encoder or a resampler leaves its traces."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from morphset.measurements.traits import mid_face_colours
from morphset.support.arrays import RGB, Array, Points

RESAVE_QUALITY = 95
"""A JPEG of this quality looks the same as its source, so it hides no morph."""
_LARGEST = (96, 224)
_SMALLEST = 16
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32)
_RING_EDGES = (0.06, 0.12, 0.2, 0.3, 0.42)
"""In cycles a pixel."""
_TINY = 1e-6
_ON_A_CIRCLE = np.exp(2j * np.pi * np.arange(256) / 256)


class Residuals(NamedTuple):
    traits: dict[str, float]
    """Those that the audit reports by name."""
    statistics: Array
    """Many more, for a model to learn from."""
    resaved: Array
    """The same statistics after the pixels were saved again."""


def residuals_of(image: RGB, eyes: Points | None) -> Residuals:
    patch = _patch(mid_face_colours(image, eyes))
    traits, statistics = _describe(patch)
    _, data = cv2.imencode(".jpg", cv2.cvtColor(patch, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, RESAVE_QUALITY])
    _, resaved = _describe(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return Residuals({name: round(float(value), 5) for name, value in traits.items()}, statistics, resaved)


def _patch(face: RGB) -> RGB:
    """Its middle, in whole 8 x 8 blocks. It is never resampled, since that would wipe the traces."""
    for axis, largest in enumerate(_LARGEST):
        length = min(largest, max(_SMALLEST, face.shape[axis] // 8 * 8))
        start = max(0, (face.shape[axis] - length) // 2)
        face = face.take(np.arange(start, start + length), axis=axis, mode="wrap")
    return face


def _describe(patch: RGB) -> tuple[dict[str, float], Array]:
    planes = cv2.split(cv2.transform(patch.astype(np.float32), _TO_YCBCR))
    red, green, blue = cv2.split(patch.astype(np.int16))
    lattices = [_lattice(plane) for plane in planes]
    laplacians = [cv2.Laplacian(plane, cv2.CV_32F) for plane in planes]
    luma_moments, blue_moments, red_moments = (_log_moments(laplacian) for laplacian in laplacians)
    luma_rings, blue_rings, red_rings = (_log_spectrum(plane) for plane in planes)
    green_steps, red_steps, blue_steps = (_step_pairs(plane) for plane in (green, red - green, blue - green))
    blocks, periodicity = _periodic_traces(planes[0])
    traits = {
        "luma lattice": lattices[0],
        "chroma lattice": max(lattices[1:]),
        "flat colour": (red_steps[0] + blue_steps[0]) / 2,
        "colour detail": (blue_moments[0] + red_moments[0]) / 2,
        "luma spectrum": luma_rings[-1] - luma_rings[1],
        "chroma spectrum": (blue_rings[-1] - blue_rings[1] + red_rings[-1] - red_rings[1]) / 2,
        "block grid": blocks,
        "resampling": periodicity,
    }
    moments = [luma_moments, blue_moments, red_moments]
    rings = [luma_rings, blue_rings, red_rings]
    steps = [green_steps, red_steps, blue_steps]
    return traits, np.concatenate([lattices, *moments, *rings, *steps, [blocks, periodicity]], dtype=np.float32)


def _lattice(plane: Array) -> float:
    """1 if all values are whole numbers but for a common offset, and near 0 if their fractions are spread evenly."""
    fractions = (plane * 256).astype(np.int32).astype(np.uint8)  # the last cast drops the whole numbers
    counts = cv2.calcHist([fractions], [0], None, [256], [0, 256]).ravel()
    return float(abs(counts @ _ON_A_CIRCLE) / plane.size)


def _log_moments(residual: Array) -> Array:
    """Its mean size, and how much its second and fourth moments exceed what that size implies."""
    power = residual * residual
    sums = [cv2.norm(residual, cv2.NORM_L1), cv2.norm(power, cv2.NORM_L1), cv2.norm(power, cv2.NORM_L2SQR)]
    first, second, fourth = (math.log(total / residual.size + _TINY) for total in sums)
    return np.array([first, second - 2 * first, fourth - 2 * second])


def _log_spectrum(plane: Array) -> Array:
    """The mean power in each ring of frequencies, from low to high, without the lowest."""
    window, ring_means = _rings(*plane.shape)
    spectrum = cv2.dft((plane - np.float32(cv2.mean(plane)[0])) * window)
    return np.log(ring_means @ np.square(spectrum).ravel() / plane.size + _TINY)


@lru_cache(maxsize=64)
def _rings(height: int, width: int) -> tuple[Array, Array]:
    """A window, and a row of weights for each ring.

    OpenCV packs a real image's spectrum: the two parts of each frequency lie side by side, but in the first and the
    last column one above the other.
    """
    across = np.tile((np.arange(width) + 1) // 2 / width, (height, 1))
    down = np.tile(np.fft.fftfreq(height)[:, None], width)
    down[:, [0, -1]] = (np.arange(height)[:, None] + 1) // 2 / height
    ring_of = np.digitize(np.hypot(across, down), _RING_EDGES).ravel()
    members = ring_of == np.arange(1, len(_RING_EDGES) + 1)[:, None]
    weights = 2 * members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return cv2.createHanningWindow((width, height), cv2.CV_32F), weights.astype(np.float32)


def _step_pairs(plane: Array) -> Array:
    """Of neighbours along a row, the shares that are equal, one level apart, equal twice, and up and then down."""
    steps = np.diff(plane, axis=1)
    level, up, down = steps == 0, steps > 0, steps < 0
    turns = (up[:, 1:] & down[:, :-1]) | (down[:, 1:] & up[:, :-1])
    cases = (level, np.abs(steps) == 1, level[:, 1:] & level[:, :-1], turns)
    return np.array([np.count_nonzero(case) / case.size for case in cases])


def _periodic_traces(luma: Array) -> tuple[float, float]:
    """How strongly the curvature along rows recurs every 8 columns, and at its strongest period.

    JPEG's blocks cause the first. Resizing causes the second, since interpolated pixels are smoother than the others.
    """
    curvature = np.abs(luma[:, 2:] - 2 * luma[:, 1:-1] + luma[:, :-2])
    profile = np.minimum(curvature, 3 * curvature.mean()).mean(axis=0)
    waves = np.abs(np.fft.rfft(profile - profile.mean(), luma.shape[1])) / (profile.sum() + _TINY)
    eighth = luma.shape[1] // 8
    return float(waves[eighth::eighth].mean()), float(waves[eighth:].max())
