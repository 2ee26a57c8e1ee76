"""Matching the other face's colour to the holder's along the seam."""

import cv2
import numpy as np

from morphset.faces.sketch import Layer
from morphset.postprocess.retouch.bands import Bands
from morphset.support.arrays import Array
from morphset.support.compiled import kernel
from morphset.support.simd import lane, load, splat, store

_BLOCKS_ACROSS = 12
_SPREAD = 4.5
"""How far a ratio spreads, in blocks. The feathered seam hides finer differences, and following them would erase
shading that belongs to the hidden identity."""
_DARKEST = 8.0
"""Added to colours before they are divided, so that black gives no wild ratio."""


def match_colour(bands: Bands) -> None:
    """Scale the other face so that it meets the holder's skin all round the seam, smoothly in between.

    A ratio rather than a difference keeps dark skin from turning grey.
    """
    rows, columns = bands.mask.shape
    ratios = _ratios_from_seam(bands.colours, bands.mask, max(1, columns // _BLOCKS_ACROSS))
    bands.tint = cv2.resize(ratios, (columns, rows), interpolation=cv2.INTER_LINEAR)
    _spare_eyes_and_highlights(bands.tint, bands.colours[1], bands.either(Layer.EYES), bands.blend.other.skin)


@kernel
def _ratios_from_seam(colours: Array, mask: Array, block: int) -> Array:
    """The ratios on the seam, spread inwards by inverse distance: close to a Poisson blend's membrane."""
    rows, columns = mask.shape
    height = max(1, rows // block)
    width = max(1, columns // block)
    sums = np.zeros((height, width, 8), np.float32)
    for row in range(rows):
        for column in range(columns):
            weight = mask[row, column] ** 2 * (1 - mask[row, column])
            if weight > 0.002:
                at = (row * columns + column) * 4
                node = (row * height // rows * width + column * width // columns) * 8
                store(sums, node, load(sums, node) + (load(colours, at) + _DARKEST) * weight)
                other = load(colours, at + rows * columns * 4) + _DARKEST
                store(sums, node + 4, load(sums, node + 4) + other * weight)
    seam_y, seam_x = np.nonzero(sums[:, :, 0])
    ratios = np.ones((height, width, 4), np.float32)
    for y in range(height):
        for x in range(width):
            holder = other = splat(1e-9)
            for k in range(len(seam_x)):
                closeness = 1 / ((seam_y[k] - y) ** 2 + (seam_x[k] - x) ** 2 + _SPREAD**2) ** 2
                node = (seam_y[k] * width + seam_x[k]) * 8
                holder = holder + load(sums, node) * closeness
                other = other + load(sums, node + 4) * closeness
            for channel in range(3):
                ratios[y, x, channel] = min(max(lane(holder, channel) / lane(other, channel), 0.2), 4.0)
    return ratios


@kernel
def _spare_eyes_and_highlights(tint: Array, colours: Array, eyes: Array, skin: Array) -> None:
    """The whites of the eyes do not follow the skin, and lightening must not burn out its highlights.

    The fourth channel becomes the factor on fine detail, much of which is gloss and follows the tint only halfway.
    """
    for row in range(eyes.shape[0]):
        for column in range(eyes.shape[1]):
            for channel in range(3):
                ratio = tint[row, column, channel]
                value = colours[row, column, channel]
                base = skin[channel]
                if ratio > 1 and value > base:
                    lifted = min(ratio * base, 255)
                    ratio = (lifted + (value - base) * (255 - lifted) / (256 - base)) / value
                tint[row, column, channel] = ratio + (1 - ratio) * 0.7 * eyes[row, column]
            tint[row, column, 3] = np.sqrt(tint[row, column, 1])
