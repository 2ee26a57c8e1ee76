"""Both faces split into three bands of detail, and the weights that retouching steps edit.

The coarse band is colour and shading. The middle band is the modelling of the features, and the fine band
is all that the grid is too coarse to hold: pores, lashes, stubble. Only the fine band needs the full-size
pixels, so all of retouching happens on the grid and folds into the renderer's one pass.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from morphset.faces import sketch
from morphset.postprocess.retouch.view import SketchView
from morphset.rendering.blend import HOLDER, OTHER, Blend
from morphset.support.arrays import Array
from morphset.support.compiled import kernel
from morphset.support.simd import load, store

FINE, MIDDLE, COARSE = range(3)
_SPLIT = 0.09
"""The blur that parts the middle band from the coarse one, in inter-eye distances."""


@dataclass
class Bands:
    """Arrays cover the grid's nodes in `window`. A first axis of two is (holder, other)."""

    blend: Blend
    window: tuple[slice, slice]
    colours: Array
    """2 x rows x columns x 4: the middle and coarse bands together."""
    coarse: Array
    layers: Array
    """2 x 8 x rows x columns, indexed by `sketch.Layer`."""
    share: Array
    """3 x rows x columns: the other face's share of each band, inside the mask."""
    mask: Array
    """Where the other face shows at all."""
    gain: Array
    """A factor on the fine band."""
    tint: Array
    """rows x columns x 4: factors on the other face's colours."""

    @classmethod
    def of(cls, blend: Blend) -> "Bands":
        view = SketchView.of(blend.frame)
        shape = blend.field[view.window].shape[:2]
        colours = np.empty((2, *shape, 4), np.float32)
        coarse = np.empty_like(colours)
        layers = np.empty((2, 8, *shape), np.float32)
        split = _SPLIT * blend.frame.eye_distance / blend.frame.cell
        taps = 2 * int(2.5 * split) + 1
        top, left = view.corner
        for i, (face, along) in enumerate([(blend.holder, -blend.shape), (blend.other, 1 - blend.shape)]):
            values, _ = face.smooth_sketch(view.blur)
            _sample(values, blend.field, top, left, view.place(along), colours[i], layers[i])
            cv2.GaussianBlur(colours[i], (taps, taps), split, dst=coarse[i])
        return cls(
            blend=blend,
            window=view.window,
            colours=colours,
            coarse=coarse,
            layers=layers,
            share=np.full((3, *shape), blend.texture, np.float32),
            mask=np.ones(shape, np.float32),
            gain=np.ones(shape, np.float32),
            tint=np.ones((*shape, 4), np.float32),
        )

    def either(self, layer: sketch.Layer) -> Array:
        return np.maximum(self.layers[0, layer], self.layers[1, layer])

    def both(self, layer: sketch.Layer) -> Array:
        return np.minimum(self.layers[0, layer], self.layers[1, layer])

    def mix(self, outside: Array) -> Array:
        """The renderer's mix: these bands inside the window, and `outside` beyond it."""
        rows, columns = self.window
        _collapse(
            self.colours, self.coarse, self.share, self.mask, self.gain, self.tint, rows.start, columns.start, outside
        )
        return outside


@kernel
def _sample(
    values: Array, field: Array, top: int, left: int, place: tuple[float, ...], colours: Array, layers: Array
) -> None:
    """Read a sketch bilinearly at each warped node. Its first four values are colours, and the last four masks."""
    height, width = values.shape[:2]
    x0, y0, step, along = place
    masks = np.empty(4, np.float32)
    for row in range(colours.shape[0]):
        for column in range(colours.shape[1]):
            x = min(max(x0 + column * step + along * field[top + row, left + column, 0], 0), width - 1.001)
            y = min(max(y0 + row * step + along * field[top + row, left + column, 1], 0), height - 1.001)
            across, down = x - int(x), y - int(y)
            at = (int(y) * width + int(x)) * 8
            for half in range(2):
                first = at + 4 * half
                second = at + 4 * half + width * 8
                upper = load(values, first) + (load(values, first + 8) - load(values, first)) * across
                lower = load(values, second) + (load(values, second + 8) - load(values, second)) * across
                if half:
                    store(masks, 0, upper + (lower - upper) * down)
                else:
                    store(colours, (row * colours.shape[1] + column) * 4, upper + (lower - upper) * down)
            layers[3, row, column] = colours[row, column, 3]
            for k in range(4):
                layers[4 + k, row, column] = masks[k]


@kernel
def _collapse(
    colours: Array, coarse: Array, share: Array, mask: Array, gain: Array, tint: Array, top: int, left: int, mix: Array
) -> None:
    """Turn the bands' shares into one weight for each photo, and an offset that corrects the two coarser bands."""
    rows, columns = mask.shape
    for row in range(rows):
        for column in range(columns):
            shown = mask[row, column]
            if shown < 0.002:
                continue
            fine = share[FINE, row, column] * shown
            middle = share[MIDDLE, row, column] * shown
            broad = share[COARSE, row, column] * shown
            holder = (1 - fine) * gain[row, column]
            other = fine * gain[row, column] * tint[row, column, 3]
            at = (row * columns + column) * 4
            a = load(colours, at)
            b = load(colours, at + rows * columns * 4)
            low_a = load(coarse, at)
            low_b = load(coarse, at + rows * columns * 4)
            colour = load(tint, at)
            wanted = low_a * (1 - broad) + low_b * colour * broad
            detail = (a - low_a) * (1 - middle) + (b - low_b) * colour * middle
            node = ((top + row) * mix.shape[1] + left + column) * 6
            store(mix, node, wanted + detail - a * holder - b * other)
            mix[top + row, left + column, HOLDER], mix[top + row, left + column, OTHER] = holder, other
