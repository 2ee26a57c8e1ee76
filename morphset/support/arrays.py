"""Names for the arrays that stages pass around, and the search for alike rows in one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
RGB: TypeAlias = NDArray[Any]
"""Height x width x 3, uint8, sRGB."""
Points: TypeAlias = NDArray[Any]
"""n x 2 floats, (x, y), with pixel centres at whole numbers."""
Size: TypeAlias = tuple[int, int]
"""(width, height) in pixels."""


def similar_pairs(vectors: Array, above: float) -> Array:
    """n x 2 indices of rows whose dot product exceeds `above`. A pair may come in both orders, or be one row twice."""
    blocks = range(0, len(vectors), 512)
    return np.concatenate([np.argwhere(vectors[at : at + 512] @ vectors[at:].T > above) + at for at in blocks])
