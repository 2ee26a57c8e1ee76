"""The last of a generated face's retouching: a generator's skin is smoother than any camera's."""

import cv2
import numpy as np

from morphset.postprocess.texture import as_detailed_as, with_grain_of
from morphset.rendering.blend import OTHER, Blend
from morphset.rendering.render import render
from morphset.support.arrays import RGB, Array


def render_with_holders_skin(blend: Blend, mix: Array) -> RGB:
    """The generated face gets the holder's pores and stubble, and then the strength of the holder's fine detail."""
    frame = blend.frame
    width, height = frame.size
    holder = render(blend, blend.holder_only())
    generated = cv2.resize(np.clip(mix[..., OTHER], 0, 1), None, fx=frame.cell, fy=frame.cell)[:height, :width]
    grainy = with_grain_of(render(blend, mix), holder, generated, frame.eye_distance)
    return as_detailed_as(grainy, holder, frame.eye_distance)
