"""Names for the arrays that stages pass around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
RGB: TypeAlias = NDArray[Any]
"""Height x width x 3, uint8, sRGB."""
Points: TypeAlias = NDArray[Any]
"""n x 2 floats, (x, y), with pixel centres at whole numbers."""
Size: TypeAlias = tuple[int, int]
"""(width, height) in pixels."""
