"""The ways in which morphing tools finish a blend, from none at all to our full retouching."""

from bisect import bisect
from collections.abc import Callable
from itertools import accumulate

import cv2
import numpy as np

from morphset.pipelines.single_image import finish
from morphset.postprocess.retouch.steps import STEPS
from morphset.rendering.blend import HOLDER, OTHER, Blend
from morphset.rendering.render import render
from morphset.support import geometry
from morphset.support.arrays import RGB

_SUBPIXEL_BITS = 4


def cross_fade(blend: Blend, rng: np.random.Generator) -> RGB:
    """A generated face is only spliced in, as in a build: the generator's wall would tell the class."""
    return finish(blend, retouch=[] if blend.generated else False)


def hull_splice(blend: Blend, rng: np.random.Generator) -> RGB:
    """The blend inside the hull of the 68 landmarks, from brows to chin, set into the holder's photo."""
    frame = blend.frame
    holder = geometry.apply(frame.place(blend.holder), blend.holder.landmarks.points68)
    other = geometry.apply(frame.place(blend.other), blend.other.landmarks.points68)
    points = (holder + blend.shape * (other - holder)) / frame.cell
    centre = points.mean(axis=0)
    points = centre + rng.uniform(0.9, 1.05) * (points - centre)
    mask = np.zeros(frame.grid, np.float32)
    hull = cv2.convexHull(np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32))
    cv2.fillConvexPoly(mask, hull, 1.0, shift=_SUBPIXEL_BITS)
    feather = rng.uniform(0.02, 0.1) * frame.eye_distance / frame.cell
    share = blend.texture * cv2.GaussianBlur(mask, (0, 0), feather)
    mix = blend.holder_only()
    mix[..., HOLDER] -= share
    mix[..., OTHER] = share
    matches_colour = rng.random() < 0.75
    if matches_colour:
        gain = (blend.holder.skin.mean() + 1) / (blend.other.skin.mean() + 1)
        mix[..., OTHER] *= gain
        mix[..., :3] = share[..., None] * (blend.holder.skin - gain * blend.other.skin)
    return render(blend, mix)


def some_retouching(blend: Blend, rng: np.random.Generator) -> RGB:
    return finish(blend, [step for step in STEPS if rng.random() < 0.5])


def full_retouching(blend: Blend, rng: np.random.Generator) -> RGB:
    return finish(blend, retouch=True)


FINISHES: dict[str, Callable[[Blend, np.random.Generator], RGB]] = {
    "cross-fade": cross_fade,
    "splice": hull_splice,
    "partial": some_retouching,
    "full": full_retouching,
}
_SHARES = {"cross-fade": 0.1, "splice": 0.25, "partial": 0.1, "full": 0.55}
"""A network that sees mostly crude morphs learns their blur, which full retouching takes away."""
_BOUNDS = list(accumulate(_SHARES.values()))[:-1]


def draw_finish(varied: bool, retouch: float | None, rng: np.random.Generator) -> str:
    """`retouch` is the stream's setting."""
    draw = rng.random()
    if retouch is not None:
        return "full" if draw < retouch else "cross-fade"
    return list(_SHARES)[bisect(_BOUNDS, draw)] if varied else "full"
