"""Nudging features into register, as a retoucher does with a liquify brush.

Landmarks miss brows, nostrils and lips by a few pixels, which shows as doubled edges. A few steps of
Lucas and Kanade's optical flow between the two warped faces take up the rest.
"""

from dataclasses import replace

import cv2
import numpy as np

from morphset.postprocess.retouch.view import SketchView
from morphset.rendering.blend import Blend
from morphset.rendering.folds import unfold
from morphset.support.arrays import Array
from morphset.support.compiled import inlined, kernel

_REACH = 0.07
"""The blur over which evidence for a shift is pooled, in inter-eye distances."""
_LONGEST = 0.02
"""The limit on one round's shift, in inter-eye distances. Longer ones chase unlike features, and bend eyelids."""
_STIFFNESS = 20.0
"""Resistance to a shift where there are no edges, in squared contrast per squared inter-eye distance."""


def align_features(blend: Blend) -> Blend:
    frame, field = blend.frame, blend.field.copy()
    view = SketchView.of(frame, inset=0.35)
    nodes = frame.eye_distance / frame.cell  # between the eyes
    _, holder = blend.holder.smooth_sketch(view.blur)
    _, other = blend.other.smooth_sketch(view.blur)
    holder_place = view.place(-blend.shape)
    other_place = view.place(1 - blend.shape)
    inner_field = field[view.window]  # a view: shifting it shifts `field`
    taps = 2 * int(2.2 * _REACH * nodes) + 1
    rounds = 3 if frame.eye_distance > 80 else 2  # small images cannot show what a third round mends
    for _ in range(rounds):
        evidence = _evidence(holder, other, inner_field, holder_place, other_place)
        pooled = cv2.GaussianBlur(evidence, (taps, taps), _REACH * nodes)
        _shift(inner_field, pooled, _STIFFNESS / nodes**2, frame.cell, _LONGEST * frame.eye_distance)
    unfold(field, blend.shape, frame.cell)
    return replace(blend, field=field)


@kernel
def _evidence(a: Array, b: Array, field: Array, place_a: tuple[float, ...], place_b: tuple[float, ...]) -> Array:
    """At each node: the products of the gradients (xx, xy, yy), and of each with the faces' difference."""
    rows, columns = field.shape[:2]
    seen = np.empty((rows, columns, 3), np.float32)  # the faces' sum, their difference, and the trust in both
    evidence = np.zeros((rows, columns, 5), np.float32)
    for row in range(rows):
        for column in range(columns):
            holder, trust_a = _look_up(a, field, row, column, place_a)
            other, trust_b = _look_up(b, field, row, column, place_b)
            seen[row, column, 0], seen[row, column, 1] = holder + other, holder - other
            seen[row, column, 2] = min(trust_a, trust_b)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            x = (seen[row, column + 1, 0] - seen[row, column - 1, 0]) / 4
            y = (seen[row + 1, column, 0] - seen[row - 1, column, 0]) / 4
            difference = seen[row, column, 1]
            trust = seen[row, column, 2]
            for k, product in enumerate((x * x, x * y, y * y, x * difference, y * difference)):
                evidence[row, column, k] = product * trust
    return evidence


@inlined
def _look_up(relief: Array, field: Array, row: int, column: int, place: tuple[float, ...]) -> tuple[float, float]:
    x0, y0, step, along = place
    x = min(max(x0 + column * step + along * field[row, column, 0], 0), relief.shape[1] - 1.001)
    y = min(max(y0 + row * step + along * field[row, column, 1], 0), relief.shape[0] - 1.001)
    j, i = np.uint32(x), np.uint32(y)
    upper = relief[i, j, 0] + (relief[i, j + 1, 0] - relief[i, j, 0]) * (x - j)
    lower = relief[i + 1, j, 0] + (relief[i + 1, j + 1, 0] - relief[i + 1, j, 0]) * (x - j)
    return upper + (lower - upper) * (y - i), relief[i, j, 1]


@kernel
def _shift(field: Array, evidence: Array, stiffness: float, cell: int, longest: float) -> None:
    """Solve Lucas and Kanade's two equations at each node, and add the shift. It fades out towards the edges."""
    rows, columns = field.shape[:2]
    for row in range(rows):
        for column in range(columns):
            xx = evidence[row, column, 0] + stiffness
            xy = evidence[row, column, 1]
            yy = evidence[row, column, 2] + stiffness
            x = evidence[row, column, 3]
            y = evidence[row, column, 4]
            edge = min(row, column, rows - 1 - row, columns - 1 - column, 3) / 3
            scale = edge * cell / (xx * yy - xy * xy)
            field[row, column, 0] += min(max((yy * x - xy * y) * scale, -longest), longest)
            field[row, column, 1] += min(max((xx * y - xy * x) * scale, -longest), longest)
