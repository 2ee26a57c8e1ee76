"""Keeping a displacement field one-to-one."""

import numpy as np

from morphset.support.arrays import Array
from morphset.support.compiled import inlined, kernel

LEAST_AREA = 0.05
"""No cell of the grid is squeezed below this share of its area in either photo."""


@kernel
def unfold(field: Array, shape: float, cell: int) -> None:
    """Smooth the field where a cell turns over in either photo, until none does."""
    rows, columns = field.shape[:2]
    suspect = np.ones((rows, columns), np.bool_)
    for attempt in range(1, 10_000):
        folded = False
        for row in range(rows - 1):
            for column in range(columns - 1):
                if not suspect[row, column]:
                    continue
                suspect[row, column] = False
                if _folds(field, row, column, -shape / cell, (1 - shape) / cell):
                    folded = True
                    _smooth_cell(field, row, column)
                    suspect[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = True
        if not folded:
            return
        if attempt % 100 == 0:  # landmarks that cross this badly cannot be followed all the way
            field *= np.float32(0.8)
            suspect[:] = True


@inlined
def _smooth_cell(field: Array, row: int, column: int) -> None:
    """Move the shifts at the cell's four corners halfway to their mean."""
    for axis in range(2):
        mean = field[row : row + 2, column : column + 2, axis].mean()
        for r in range(row, row + 2):
            for c in range(column, column + 2):
                field[r, c, axis] += 0.5 * (mean - field[r, c, axis])


@inlined
def _folds(field: Array, row: int, column: int, a: float, b: float) -> bool:
    """A bilinear cell keeps its orientation everywhere if it does so at its four corners.

    `a` and `b` are the factors on the field for the two photos.
    """
    least = 1.0
    for r in range(row, row + 2):
        xx = field[r, column + 1, 0] - field[r, column, 0]
        yx = field[r, column + 1, 1] - field[r, column, 1]
        for c in range(column, column + 2):
            xy = field[row + 1, c, 0] - field[row, c, 0]
            yy = field[row + 1, c, 1] - field[row, c, 1]
            trace, det = xx + yy, xx * yy - xy * yx
            least = min(least, 1 + a * (trace + a * det), 1 + b * (trace + b * det))
    return least < LEAST_AREA
