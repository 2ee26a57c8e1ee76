"""From two sets of landmarks to one displacement field that does not fold."""

import numpy as np

from morphset.rendering.folds import unfold
from morphset.rendering.frame import Frame
from morphset.support.arrays import Array, Points
from morphset.support.compiled import inlined, kernel

_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False) + 0.05
_RING = np.column_stack([2.1 * np.cos(_ANGLES), 0.35 + 2.6 * np.sin(_ANGLES)])
"""Where the warp has died away, in inter-eye distances from between the eyes. Hair and ears follow the
face part of the way, so the outline of the head stays whole."""


def displacement_field(a: Points, b: Points, shape: float, frame: Frame) -> Array:
    """b - a at the nodes of the frame's grid, linear over the Delaunay triangles of the morph's shape."""
    ring = (frame.eyes[0] + frame.eyes[1]) / 2 + _RING * frame.eye_distance
    return _field(a, b, ring, float(shape), frame.grid, frame.cell)


@kernel
def _field(a: Points, b: Points, ring: Points, shape: float, grid: tuple[int, int], cell: int) -> Array:
    shifts = (b - a) / cell
    points = np.concatenate((ring / cell, a / cell + shape * shifts))
    field = np.zeros((grid[0], grid[1], 2), np.float32)
    _rasterise(points, np.concatenate((np.zeros_like(ring), shifts)), triangulate(points), field)
    values = field.reshape(-1)
    values *= np.float32(cell)
    unfold(field, shape, cell)
    return field


def interpolate(points: Points, values: Array, grid: tuple[int, int]) -> Array:
    """Values at the nodes of a grid, linear over the points' Delaunay triangles, and NaN outside them."""
    field = np.full((*grid, 2), np.nan)
    _rasterise(points, np.column_stack([values, values]), triangulate(points), field)
    return field[..., 0]


@kernel
def triangulate(points: Points) -> Array:
    """Delaunay triangles by Bowyer and Watson's method, as rows of three indices.

    Each point in turn removes the triangles whose circumcircles hold it, and is joined to the rim of the hole.
    On a face's 468 points this takes 0.15 ms. scipy's Delaunay takes 1.2 ms, which would slow a morph by 12%.
    """
    count = len(points)
    xs, ys = np.empty(count + 3), np.empty(count + 3)
    xs[:count] = points[:, 0]
    ys[:count] = points[:, 1]
    far = 50 * (np.abs(points).max() + 1)  # three more points make a first triangle around all the others
    xs[count:] = np.array([-far, far, 0])
    ys[count:] = np.array([-far, -far, far])
    room = 2 * count + 8
    corners = np.empty((room, 3), np.int64)
    circles = np.empty((3, room))  # x, y and squared radius
    hit = np.zeros(room + 8, np.uint8)
    hits_by_eight = hit[: (room + 7) // 8 * 8].view(np.uint64)  # few are hit, so eight are passed over at once
    rim = np.empty((3 * room, 2), np.int64)
    freed_slots = np.empty(room, np.int64)
    _put(corners, circles, 0, count, count + 1, count + 2, xs, ys)
    used = 1
    for p in range(count):
        x, y = xs[p], ys[p]
        for t in range(used):
            hit[t] = (circles[0, t] - x) ** 2 + (circles[1, t] - y) ** 2 < circles[2, t]
        edges = removed = 0
        for group in range((used + 7) // 8):
            if hits_by_eight[group]:
                for t in range(group * 8, group * 8 + 8):
                    if hit[t]:
                        freed_slots[removed] = t
                        removed += 1
                        for k in range(3):
                            edges = _toggle(rim, edges, corners[t, k], corners[t, (k + 1) % 3])
        if edges != removed + 2:  # the point repeats an earlier one, to within rounding
            continue
        for e in range(edges):
            slot = freed_slots[e] if e < removed else used + e - removed
            _put(corners, circles, slot, rim[e, 0], rim[e, 1], p, xs, ys)
        used += 2
    kept = 0
    for t in range(used):
        if max(corners[t, 0], corners[t, 1], corners[t, 2]) < count:
            corners[kept] = corners[t]
            kept += 1
    return corners[:kept]


@inlined
def _toggle(rim: Array, edges: int, start: int, end: int) -> int:
    """Add an edge to the rim of the hole, or take it out if the neighbouring triangle brought it."""
    for e in range(edges):
        if rim[e, 0] == end and rim[e, 1] == start:
            rim[e, 0], rim[e, 1] = rim[edges - 1, 0], rim[edges - 1, 1]
            return edges - 1
    rim[edges, 0], rim[edges, 1] = start, end
    return edges + 1


@inlined
def _put(corners: Array, circles: Array, slot: int, i: int, j: int, k: int, xs: Array, ys: Array) -> None:
    """Store the triangle of points i, j and k, and its circumcircle."""
    bx, by = xs[j] - xs[i], ys[j] - ys[i]
    cx, cy = xs[k] - xs[i], ys[k] - ys[i]
    b, c = bx * bx + by * by, cx * cx + cy * cy
    scale = 0.5 / (bx * cy - by * cx)
    x = (cy * b - by * c) * scale
    y = (bx * c - cx * b) * scale
    corners[slot, 0], corners[slot, 1], corners[slot, 2] = i, j, k
    circles[0, slot] = xs[i] + x
    circles[1, slot] = ys[i] + y
    circles[2, slot] = (x * x + y * y) * (1 - 1e-12)


@kernel
def _rasterise(points: Points, shifts: Points, triangles: Array, field: Array) -> None:
    """Give each node the shifts of its triangle's corners, weighted by its barycentric coordinates u and v."""
    for t in range(len(triangles)):
        i = triangles[t, 0]
        j = triangles[t, 1]
        k = triangles[t, 2]
        x, y = points[i, 0], points[i, 1]
        bx, by = points[j, 0] - x, points[j, 1] - y
        cx, cy = points[k, 0] - x, points[k, 1] - y
        scale = 1 / (bx * cy - by * cx)
        left = int(np.ceil(x + min(0, bx, cx)))
        right = int(np.floor(x + max(0, bx, cx)))
        top = int(np.ceil(y + min(0, by, cy)))
        bottom = int(np.floor(y + max(0, by, cy)))
        for row in range(max(top, 0), min(bottom + 1, field.shape[0])):
            for column in range(max(left, 0), min(right + 1, field.shape[1])):
                u = ((column - x) * cy - (row - y) * cx) * scale
                v = ((row - y) * bx - (column - x) * by) * scale
                if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9:
                    for axis in range(2):
                        value = (1 - u - v) * shifts[i, axis] + u * shifts[j, axis] + v * shifts[k, axis]
                        field[row, column, axis] = value
