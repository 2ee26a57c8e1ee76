"""Names for the arrays that stages pass around, and the search for alike and linked rows."""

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

_BLOCK_ROWS = 512


def similar_pairs(vectors: Array, above: float) -> Array:
    """n x 2 indices of rows whose dot product exceeds `above`. A pair may come in both orders, or be one row twice."""
    found = []
    for start in range(0, len(vectors), _BLOCK_ROWS):
        products = vectors[start : start + _BLOCK_ROWS] @ vectors[start:].T
        found.append(np.argwhere(products > above) + start)
    return np.concatenate(found)


def linked_groups(pairs: Array, count: int) -> Array:
    """For each of `count` items, a number that it shares with every item that the `pairs` link it to."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    links = csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(links, directed=False)[1]
