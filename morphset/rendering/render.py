"""The one resampling that every image gets: each output pixel is read from the photos and written once."""

import numpy as np

from morphset.faces.face import MARGIN, Face
from morphset.rendering.blend import Blend
from morphset.rendering.frame import Frame
from morphset.support.arrays import RGB, Array
from morphset.support.compiled import inlined, kernel
from morphset.support.simd import (
    Float4,
    clamp,
    convolve_patch,
    lane,
    load,
    prefetch,
    splat,
    store,
    store_bytes,
    store_whole,
)

_BITS = 6
_PHASES = 1 << _BITS
"""Positions are whole numbers of these fractions of a pixel."""
_SHARPNESS = -0.75
"""The free parameter of the cubic convolution kernel, with OpenCV's value."""
_PREFETCH_EVERY = 12
_PREFETCH_BELOW = 6
"""At every twelfth pixel of a row, the photo is fetched into the cache six rows further down."""

# Kernels read four floats at a time, by flat index. These are the indices into the table of `_sources`,
_STEP_X = 0
_STEP_Y = 4
_START = 8
_FIELD_X = 12
_FIELD_Y = 16
_HIGHEST = 20
# into a node's row of floats, where the last two of the weights are the holder's and the other's,
_POSITION, _OFFSET, _WEIGHTS, _NODE = 0, 4, 8, 12
# and into a pixel's row, which starts with the holder's colour. `_NODE` and `_PIXEL` are the rows' lengths.
_OTHER_RGB, _PIXEL = 4, 8


def _tap_table() -> Array:
    """For each sub-pixel phase: 16 floats with each tap three times, then 16 that start with the taps."""
    x = np.abs(np.arange(_PHASES)[:, None] / _PHASES - np.arange(-1, 3))
    a = _SHARPNESS
    taps = np.where(x <= 1, ((a + 2) * x - (a + 3)) * x * x + 1, a * (((x - 5) * x + 8) * x - 4))
    table = np.zeros((_PHASES, 32), np.float32)
    table[:, :12] = np.repeat(taps, 3, axis=1)
    table[:, 16:20] = taps
    return table


_TAPS = _tap_table()


def render(blend: Blend, mix: Array) -> RGB:
    width, height = blend.frame.size
    holder, other, table = _sources(blend)
    out = _render(holder, other, table, blend.field, mix, blend.frame.cell, _TAPS, width, height)
    return out[:-1].reshape(height, width, 3)


def detail_power(blend: Blend, nodes: Array) -> tuple[float, float, float]:
    """The power of the finest detail at some (row, column) nodes: the holder's, the other's, and what they share."""
    holder, other, table = _sources(blend)
    return _power(holder, other, table, blend.field, nodes, blend.frame.cell, _TAPS)


def _sources(blend: Blend) -> tuple[RGB, RGB, Array]:
    """Both faces' pixels, and a table whose lanes are (holder x, holder y, other x, other y).

    Its rows give a position in phases: the step for x, the step for y, the start, the steps for the
    field's x and y, and the highest position allowed.
    """
    holder, holder_column = _source(blend.holder, blend.frame, along=-blend.shape)
    other, other_column = _source(blend.other, blend.frame, along=1 - blend.shape)
    table = np.array([*zip(holder_column, other_column, strict=True)], np.complex64)
    return holder, other, table.view(np.float32)


def _source(face: Face, frame: Frame, along: float) -> tuple[RGB, list[complex]]:
    """Points are complex numbers here, so a similarity is a product and a sum."""
    factor = face.reduction_for(frame.eye_distance)
    pixels = face.level(factor)
    # A patch starts one pixel before the position; half a phase makes truncation round.
    margin = ((0.5 / factor - 0.5 + MARGIN - 1) * _PHASES + 0.5) * (1 + 1j)
    left, right = (complex(x, y) * _PHASES / factor + margin for x, y in face.eyes.tolist())
    step = (right - left) / frame.eye_distance
    highest = complex(pixels.shape[1] - MARGIN - 1, pixels.shape[0] - MARGIN - 1) * _PHASES
    start = left - step * complex(*frame.eyes[0].tolist())
    return pixels, [step, step * 1j, start, step * along, step * along * 1j, highest]


@inlined
def _position(table: Array, x: float, y: float, dx: float, dy: float) -> Float4:
    unwarped = load(table, _STEP_X) * x + load(table, _STEP_Y) * y + load(table, _START)
    return unwarped + load(table, _FIELD_X) * dx + load(table, _FIELD_Y) * dy


@inlined
def _sample(pixels: RGB, taps: Array, x: int, y: int) -> Float4:
    stride = pixels.shape[1] * 3
    start = (y >> _BITS) * stride + (x >> _BITS) * 3
    phase_x = x & (_PHASES - 1)
    phase_y = y & (_PHASES - 1)
    return convolve_patch(pixels, start, stride, taps, phase_x * 32, phase_y * 32 + 16)


@kernel
def _render(
    a: RGB, b: RGB, table: Array, field: Array, mix: Array, cell: int, taps: Array, width: int, height: int
) -> Array:
    """Each row takes short separate loops, which the processor overlaps far better than one long one."""
    columns = field.shape[1]
    out = np.empty(width * height * 3 + 1, np.uint8)  # pixels are written as four bytes: one is spare
    nodes = np.empty((columns, _NODE), np.float32)
    at = np.empty((columns * cell, 4), np.uint32)
    values = np.zeros((columns * cell, _PIXEL), np.float32)
    zero, top = splat(0), splat(255)
    for y in range(height):
        first, last = _nodes_at_row(table, field, mix, y, cell, nodes)
        _positions(nodes, cell, load(table, _HIGHEST), at)
        _sample_row(a, taps, at, 0, 0, width, values)
        _sample_row(b, taps, at, 1, first * cell, min(last * cell, width), values)
        _mix(nodes, first, last, cell, values)
        for x in range(width):
            store_bytes(out, (y * width + x) * 3, clamp(load(values, x * _PIXEL) + 0.5, zero, top))
    return out


@inlined
def _sample_row(pixels: RGB, taps: Array, at: Array, face: int, start: int, end: int, values: Array) -> None:
    """`face` is 0 for the holder and 1 for the other. The processor does not foresee the photo's next rows."""
    across, down = 2 * face, 2 * face + 1
    for x in range(start, end, _PREFETCH_EVERY):
        row = (at[x, down] >> _BITS) + _PREFETCH_BELOW
        prefetch(pixels, (row * pixels.shape[1] + (at[x, across] >> _BITS)) * 3)
    for x in range(np.uint32(start), np.uint32(end)):  # numba would check a signed index for being negative
        store(values, x * _PIXEL + face * _OTHER_RGB, _sample(pixels, taps, at[x, across], at[x, down]))


@inlined
def _nodes_at_row(table: Array, field: Array, mix: Array, y: int, cell: int, nodes: Array) -> tuple[int, int]:
    """Fill in each node's position, offset and weights. Returns the cells that are not the holder alone."""
    row, columns = y // cell, len(nodes)
    down = np.float32((y - row * cell) / cell)
    first, last = columns, 0
    upper, lower = field[row], field[row + 1]
    for j in range(columns):
        dx = upper[j, 0] + (lower[j, 0] - upper[j, 0]) * down
        dy = upper[j, 1] + (lower[j, 1] - upper[j, 1]) * down
        store(nodes, j * _NODE + _POSITION, _position(table, j * cell, y, dx, dy))
        above = (row * columns + j) * 6
        below = ((row + 1) * columns + j) * 6
        offset = load(mix, above)
        weights = load(mix, above + 2)
        store(nodes, j * _NODE + _OFFSET, offset + (load(mix, below) - offset) * down)
        store(nodes, j * _NODE + _WEIGHTS, weights + (load(mix, below + 2) - weights) * down)
        if nodes[j, _WEIGHTS + 2] != 1 or nodes[j, _WEIGHTS + 3] != 0:
            first = min(first, max(j - 1, 0))
            last = min(j + 1, columns - 1)
    return first, last


@inlined
def _positions(nodes: Array, cell: int, highest: Float4, at: Array) -> None:
    for j in range(len(nodes) - 1):
        position = load(nodes, j * _NODE + _POSITION)
        step = (load(nodes, (j + 1) * _NODE + _POSITION) - position) * (1 / cell)
        for x in range(j * cell, j * cell + cell):
            store_whole(at, x * 4, clamp(position, splat(0), highest))
            position = position + step


@inlined
def _mix(nodes: Array, first: int, last: int, cell: int, values: Array) -> None:
    for j in range(first, last):
        offset = load(nodes, j * _NODE + _OFFSET)
        weights = load(nodes, j * _NODE + _WEIGHTS)
        offset_step = (load(nodes, (j + 1) * _NODE + _OFFSET) - offset) * (1 / cell)
        weights_step = (load(nodes, (j + 1) * _NODE + _WEIGHTS) - weights) * (1 / cell)
        for x in range(j * cell, j * cell + cell):
            mixed = load(values, x * _PIXEL) * lane(weights, 2) + load(values, x * _PIXEL + _OTHER_RGB) * lane(
                weights, 3
            )
            store(values, x * _PIXEL, mixed + offset)
            offset = offset + offset_step
            weights = weights + weights_step


@kernel
def _power(
    a: RGB, b: RGB, table: Array, field: Array, nodes: Array, cell: int, taps: Array
) -> tuple[float, float, float]:
    both, only_a, only_b = 0.0, 1e-6, 1e-6
    at = np.empty(4, np.uint32)
    for k in range(len(nodes)):
        row, column = nodes[k, 0], nodes[k, 1]
        curve_a = curve_b = 0.0
        for dx, dy, weight in ((0, 0, -4), (1, 0, 1), (-1, 0, 1), (0, 1, 1), (0, -1, 1)):
            shift_x = field[row, column, 0]
            shift_y = field[row, column, 1]
            position = _position(table, column * cell + dx, row * cell + dy, shift_x, shift_y)
            store_whole(at, 0, clamp(position, splat(0), load(table, _HIGHEST)))
            curve_a += weight * lane(_sample(a, taps, at[0], at[1]), 1)
            curve_b += weight * lane(_sample(b, taps, at[2], at[3]), 1)
        both += curve_a * curve_b
        only_a += curve_a**2
        only_b += curve_b**2
    return only_a, only_b, both
