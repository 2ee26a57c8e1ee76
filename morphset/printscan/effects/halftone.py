"""Printers lay ink or none, so tones become dots: on a regular screen, or scattered."""

import numpy as np

from morphset.printscan.effects.sheet import MM_PER_INCH, Sheet
from morphset.support.arrays import Array
from morphset.support.compiled import kernel
from morphset.support.simd import clamp, lane, load, splat, store, store_whole

ANGLES = {"cyan": 15.0, "magenta": 75.0, "yellow": 0.0, "black": 45.0}
_BLACK_FROM = 0.55
"""Black ink starts to replace the three colours where they all cover this much."""
_CELL = 64
"""The side of the table that holds one dot of the screen. A power of two, so that a mask wraps a position."""
_FRACTION_BITS = 16
"""Positions in that table are fixed-point numbers."""
_EDGE = 0.25
"""A dot's edge is this soft, as a share of the tone range: a pixel is larger than the printer's step."""
_DROPS = 3
"""How many sizes of drop an inkjet has."""


def _thresholds() -> Array:
    """One cell of a round-dot screen. Each value is as common as any other, so coverage equals tone."""
    wave = np.cos((np.arange(_CELL) + 0.25) * 2 * np.pi / _CELL)
    ranks = (wave[:, None] + 1.001 * wave).ravel().argsort(kind="stable").argsort()
    return ((ranks + 0.5) / _CELL**2).reshape(_CELL, _CELL).astype(np.float32)


def _linearised() -> Array:
    """The level at which dots with soft edges cover each share from 0 to 1, in 256 steps."""
    levels = np.linspace(-_EDGE / 2, 1 + _EDGE / 2, 1024)
    covered = np.clip((levels[:, None] - np.linspace(0, 1, 512)) / _EDGE + 0.5, 0, 1).mean(axis=1)
    return np.interp(np.linspace(0, 1, 256), covered, levels).astype(np.float32)


_THRESHOLDS = _thresholds()
_LEVELS = _linearised()


def screen(sheet: Sheet, lines_per_inch: float) -> Sheet:
    """Clustered dots of four inks, each at its own angle, as a laser printer makes them."""
    turns = np.radians(list(ANGLES.values()))
    steps = np.column_stack([np.cos(turns), np.sin(turns)]) * lines_per_inch / MM_PER_INCH / sheet.per_mm
    _screen(sheet.light, np.rint(steps * _CELL * 2**_FRACTION_BITS).astype(np.int64), _THRESHOLDS, _LEVELS)
    return sheet


def diffuse(sheet: Sheet) -> Sheet:
    """Floyd and Steinberg's error diffusion, as an inkjet does it."""
    _diffuse(sheet.light)
    return sheet


@kernel
def _screen(light: Array, steps: Array, thresholds: Array, levels: Array) -> None:
    one, zero = np.float32(1), np.float32(0)
    cover = np.empty(4, np.float32)
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            shared = one - max(light[y, x, 0], light[y, x, 1], light[y, x, 2])
            black = shared * max(shared - np.float32(_BLACK_FROM), zero) * np.float32(1 / (1 - _BLACK_FROM))
            rest = one / max(one - black, np.float32(1e-3))
            for ink in range(4):
                amount = black if ink == 3 else max(one - light[y, x, ink] * rest, zero)
                u = ((x * steps[ink, 0] + y * steps[ink, 1]) >> _FRACTION_BITS) & (_CELL - 1)
                v = ((y * steps[ink, 0] - x * steps[ink, 1]) >> _FRACTION_BITS) & (_CELL - 1)
                margin = levels[np.uint8(amount * np.float32(255) + np.float32(0.5))] - thresholds[v, u]
                cover[ink] = min(max(margin * np.float32(1 / _EDGE) + np.float32(0.5), zero), one)
            for ink in range(3):
                light[y, x, ink] = (one - cover[ink]) * (one - cover[3])


@kernel
def _diffuse(light: Array) -> None:
    height, width = light.shape[:2]
    row = np.zeros(width * 3 + 1, np.float32)
    errors = np.zeros((2, width + 2, 4), np.float32)
    drops = np.empty(4, np.int32)
    sizes = np.zeros((width, 4), np.float32)
    for y in range(height):
        row[:-1] = light[y].ravel()
        this_row, next_row = y % 2, (y + 1) % 2  # the two rows of `errors` take turns
        here = this_row * (width + 2)
        below = next_row * (width + 2)
        errors[next_row] = 0
        step = 1 if y % 2 == 0 else -1  # rows alternate in direction, or the dots would form diagonal trails
        carried = splat(0)
        for k in range(width):
            x = k if step > 0 else width - 1 - k
            wanted = load(row, x * 3) * _DROPS + load(errors, (here + x + 1) * 4) + carried
            store_whole(drops, 0, clamp(wanted + 0.5, splat(0), splat(_DROPS)))
            for ink in range(4):
                sizes[x, ink] = drops[ink]
            error = wanted - load(sizes, x * 4)
            carried = error * (7 / 16)
            for offset, share in ((-step, 3 / 16), (0, 5 / 16), (step, 1 / 16)):
                at = (below + x + 1 + offset) * 4
                store(errors, at, load(errors, at) + error * share)
        for x in range(width):
            for ink in range(3):
                light[y, x, ink] = lane(load(sizes, x * 4), ink) / _DROPS
