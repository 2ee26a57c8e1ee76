"""The lens is never quite in focus."""

from morphset.cameras.effects.scene import blurred
from morphset.support.arrays import Array


def defocus(light: Array, sigma: float) -> Array:
    """`sigma` is in pixels."""
    return blurred(light, sigma) if sigma > 0 else light
