"""The hall behind the traveller: walls, windows, pillars, signs and ceiling lamps, far out of focus."""

import cv2
import numpy as np

from morphset.cameras.effects.scene import Traveller
from morphset.support.arrays import Array

_WIDTH, _HEIGHT = 96, 128
"""The hall is so blurred that it is painted at this size."""
_SIGNS = [(0.8, 0.58, 0.08), (0.04, 0.09, 0.3), (0.05, 0.22, 0.11), (0.02, 0.02, 0.03), (0.3, 0.06, 0.05)]


def place(traveller: Traveller, brightness: float, blur: float, rng: np.random.Generator) -> Array:
    """The frame's linear light. `brightness` is that of the walls; `blur` is a radius in inter-eye distances."""
    radius = blur * traveller.eye_distance * _WIDTH / traveller.size[0]
    hall = cv2.filter2D(_paint(brightness, rng), -1, _disc(radius), borderType=cv2.BORDER_REPLICATE)
    behind = cv2.resize(hall, traveller.size, interpolation=cv2.INTER_LINEAR)
    return cv2.blendLinear(traveller.light, behind, traveller.cover, 1 - traveller.cover)


def _paint(brightness: float, rng: np.random.Generator) -> Array:
    warmth = rng.uniform(-0.12, 0.16)
    wall = brightness * np.array([1 + warmth, 1, 1 - 1.3 * warmth])
    hall = np.full((_HEIGHT, _WIDTH, 3), wall, np.float32)
    ceiling = rng.uniform(0.15, 0.4)
    floor = rng.uniform(0.65, 0.9)
    _box(hall, (0, 0), (1, ceiling), wall * rng.uniform(0.4, 1.3))
    _box(hall, (0, floor), (1, 1), wall * rng.uniform(0.3, 0.9))
    for _ in range(rng.integers(4, 9)):  # doors, panels and windows
        left = rng.uniform(-0.1, 1)
        colour = wall * rng.lognormal(-0.2, 0.8) * rng.lognormal(0, 0.07, 3)
        _box(hall, (left, ceiling + rng.uniform(0, 0.15)), (left + rng.uniform(0.05, 0.3), floor), colour)
    _ceiling_lamps(hall, ceiling, rng)
    for _ in range(rng.integers(0, 3)):  # pillars
        left = rng.uniform(-0.05, 1)
        _box(hall, (left, 0), (left + rng.uniform(0.06, 0.14), floor + 0.08), wall * rng.lognormal(0, 0.6))
    for _ in range(rng.integers(1, 4)):
        left = rng.uniform(-0.1, 0.95)
        top = ceiling + rng.uniform(-0.1, 0.1)
        colour = np.array(_SIGNS[rng.integers(len(_SIGNS))]) * rng.uniform(0.5, 1)
        _box(hall, (left, top), (left + rng.uniform(0.1, 0.3), top + rng.uniform(0.03, 0.07)), colour)
    for _ in range(rng.integers(2, 7)):  # luggage and barriers
        left = rng.uniform(-0.1, 1)
        top = floor - rng.uniform(0, 0.2)
        colour = rng.uniform(0.02, 0.15) * rng.lognormal(0, 0.3, 3)
        _box(hall, (left, top), (left + rng.uniform(0.03, 0.14), top + rng.uniform(0.1, 0.3)), colour)
    return hall


def _ceiling_lamps(hall: Array, ceiling: float, rng: np.random.Generator) -> None:
    """Rows of lamps that run towards a vanishing point."""
    vanishing = np.array([rng.uniform(0.1, 0.9), ceiling + 0.15])
    colour = rng.uniform(1.5, 4) * np.array([1, 0.97, 0.88])
    half = np.array([rng.uniform(0.015, 0.08), 0.012])
    for start in np.arange(-1.5, 2.5, rng.uniform(0.5, 0.9)):
        for nearness in (1, 0.72, 0.55, 0.44, 0.36):
            centre = vanishing + nearness * (np.array([start, 0.02]) - vanishing)
            if centre[1] < ceiling:
                _box(hall, tuple(centre - half * nearness), tuple(centre + half * nearness), colour)


def _box(hall: Array, first: tuple[float, float], last: tuple[float, float], colour: Array) -> None:
    """The corners are in shares of the width and the height."""
    corners = [(round(x * _WIDTH), round(y * _HEIGHT)) for x, y in (first, last)]
    cv2.rectangle(hall, corners[0], corners[1], colour.tolist(), cv2.FILLED)


def _disc(radius: float) -> Array:
    """A lens spreads a point that is out of focus over a disc, the shape of its aperture."""
    steps = np.arange(-np.ceil(radius), np.ceil(radius) + 1)
    disc = np.clip(radius + 0.5 - np.hypot(steps, steps[:, None]), 0, 1)
    return (disc / disc.sum()).astype(np.float32)
