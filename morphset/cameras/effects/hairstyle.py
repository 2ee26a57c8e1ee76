"""Years after the passport photo, the traveller has other hair: a stand-in's, fitted around their own face."""

import cv2
import numpy as np

from morphset.cameras import stand_ins
from morphset.cameras.effects.scene import (
    COARSE,
    LUMINANCE,
    Traveller,
    blurred,
    enlarged,
    from_eyes,
    linear,
    linear_colour,
    ramp,
)
from morphset.faces import regions, sketch
from morphset.faces.face import MARGIN, Face
from morphset.faces.sketch import Layer
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points, Size

_HAIR_POINTS = np.array([[-1.7, 1.2], [-1.7, -0.6], [-1.1, -1.8], [0, -2.1], [1.1, -1.8], [1.7, -0.6], [1.7, 1.2]])
"""Points around the head, in inter-eye distances from between the eyes, that are moved to vary the hair's outline."""
_HAIR_SHIFT = 0.045
_HAIR_SHADE = 0.15
"""The deviation of the hair's brightness, in natural logarithms."""
_NODES = (24, 32)
"""The fitting warp is computed at this many points across and down."""
_DARKEST = 0.004
"""Added to light before a division, so that noise in black gives no large ratio."""


def restyle(face: Face, size: Size, eyes: Points, stand_in: stand_ins.StandIn, rng: np.random.Generator) -> Traveller:
    """The face with level eyes at `eyes`. Nothing of the photo outside the face's outline is used."""
    to_frame = geometry.between(face.eyes, eyes)
    mesh = geometry.apply(to_frame, face.landmarks.mesh)
    own = linear(_resample(face, to_frame, size))
    fitted, skin = _fitted(stand_in, _fit(stand_in, mesh, eyes, size, rng), eyes)
    shown = _shown(face, mesh, eyes, size) * skin
    lent = _recoloured(fitted, skin, own, shown, linear_colour(face.skin), rng)
    weight = enlarged(shown, size)
    light = cv2.blendLinear(own, lent, weight, 1 - weight)
    return Traveller(light, np.maximum(fitted.cover, weight), fitted.depth, eyes)


def _fitted(stand_in: stand_ins.StandIn, where: Array, eyes: Points) -> tuple[Traveller, Array]:
    """The stand-in in the frame, and on the coarse grid what of it is skin."""
    light = linear(cv2.remap(stand_in.pixels, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    halved = geometry.reduced_points(where, 2)
    layers = cv2.remap(stand_in.layers, halved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cover = layers[..., 0] * np.float32(1 / 255)
    coarse = geometry.reduce(layers.astype(np.float32), COARSE) / 255
    depth = np.interp(coarse[..., 2], (0, 1), stand_ins.DEPTH_RANGE).astype(np.float32)
    return Traveller(light, cover, depth, eyes), coarse[..., 1]


def _recoloured(
    fitted: Traveller, skin: Array, own: Array, shown: Array, complexion: Array, rng: np.random.Generator
) -> Array:
    """The stand-in's light, with its skin matched to the face's `own`: locally at the seam, and overall further out."""
    size = fitted.size
    across, down = from_eyes(size, fitted.eyes)
    ratio = np.log((geometry.reduce(own, COARSE) + _DARKEST) / (geometry.reduce(fitted.light, COARSE) + _DARKEST))
    cheeks = (np.abs(across) < 0.8) & (down > 0.25) & (down < 0.65)
    overall = np.median(ratio[cheeks], axis=0)
    skin_gain = _continued(ratio, shown, overall, 0.1 * fitted.eye_distance / COARSE)
    # The two photos differ in exposure and white balance as well as in complexion, so the hair follows in part.
    hair_gain = 0.25 * overall[1] + 0.35 * (overall - overall[1]) + rng.normal(0, _HAIR_SHADE)
    light = fitted.light * enlarged(np.exp(skin_gain * skin[..., None] + hair_gain * (1 - skin[..., None])), size)
    light = _towards_hue(light, complexion, enlarged(0.5 * skin, size))
    # Below the mouth the head gives shade, which also dims any backdrop that shows through the stand-in's hair.
    brightest = complexion * np.interp(down, (0.6, 1.0, 1.5), (40, 2, 0.85))[..., None]
    return np.minimum(light, enlarged(brightest, size))


def _resample(face: Face, to_frame: Array, size: Size) -> RGB:
    factor = face.reduction_for(geometry.span(face.eyes) * geometry.scale_of(to_frame))
    eyes_in_level = geometry.reduced_points(face.eyes, factor) + MARGIN
    matrix = geometry.between(eyes_in_level, geometry.apply(to_frame, face.eyes))
    return cv2.warpAffine(face.level(factor), matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _fit(stand_in: stand_ins.StandIn, mesh: Points, eyes: Points, size: Size, rng: np.random.Generator) -> Array:
    """For each pixel of the frame, its place on the stand-in, whose features a thin-plate spline puts on the face's."""
    from scipy.interpolate import RBFInterpolator

    anchors = stand_in.anchors
    if rng.random() < 0.5:
        anchors = anchors[stand_ins.MIRRORED]
    targets = mesh[stand_ins.ANCHORS]
    affine = np.linalg.lstsq(np.column_stack([targets, np.ones(len(targets))]), anchors, rcond=None)[0].T
    around = eyes.mean(axis=0) + _HAIR_POINTS * geometry.span(eyes)
    shifted = around + rng.normal(0, _HAIR_SHIFT * geometry.span(eyes), around.shape)
    spline = RBFInterpolator(
        np.vstack([targets, shifted]), np.vstack([anchors, geometry.apply(affine, around)]), smoothing=1.0
    )
    # Nodes lie beyond each edge too, so that the warp is interpolated up to the frame's rim.
    step = size[0] / _NODES[0]
    columns, rows = (np.arange(-1, count + 3) * step for count in _NODES)
    nodes = np.dstack(np.meshgrid(columns, rows))
    places = spline(nodes.reshape(-1, 2)).reshape(nodes.shape).astype(np.float32)
    to_pixels = np.array([[step, 0, -step], [0, step, -step]])
    across, down = (
        cv2.warpAffine(plane, to_pixels, size, borderMode=cv2.BORDER_REPLICATE) for plane in cv2.split(places)
    )
    return cv2.merge([across, down])


def _shown(face: Face, mesh: Points, eyes: Points, size: Size) -> Array:
    """On the coarse grid, how much of the person's own face shows: all within its outline that is not under hair."""
    cells = (size[0] // COARSE, size[1] // COARSE)
    to_cells = geometry.between(sketch.EYES, geometry.reduced_points(eyes, COARSE))
    bare = cv2.warpAffine(np.ascontiguousarray(face.sketch[..., Layer.BARE]), to_cells, cells) / np.float32(255)
    oval = mesh[regions.OVAL]
    # The mesh ends halfway up the forehead.
    oval[:, 1] -= 0.3 * np.maximum(eyes[0, 1] - 0.2 * geometry.span(eyes) - oval[:, 1], 0)
    outline = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(outline, [np.rint(oval).astype(np.int32)], 1)
    inside = geometry.reduce(cv2.distanceTransform(outline, cv2.DIST_L2, 3), COARSE) / geometry.span(eyes)
    across, down = from_eyes(size, eyes)
    # Spectacles look like hair, but hair hangs from above: whatever lies under a bare forehead is the face's.
    forehead = bare[np.abs(down[:, 0] + 0.65).argmin()]
    above = np.interp(np.clip(across[0], -0.55, 0.55), across[0], forehead)
    bare = np.maximum(bare, above * ramp(down, -0.6, -0.45) * (1 - ramp(np.abs(across), 0.9, 1.05)))
    # The jaw is an edge in any photo. The temples and the forehead have none to hide a seam behind.
    feather = np.interp(down, (-0.7, -0.3, 0.3, 1.1), (0.3, 0.14, 0.14, 0.07))
    return (ramp(inside / feather, 0, 1) * bare).astype(np.float32)


def _towards_hue(light: Array, colour: Array, share: Array) -> Array:
    """Gains alone would turn the white highlights of the stand-in's skin blue or green."""
    hue = (colour + _DARKEST) / ((colour + _DARKEST) @ LUMINANCE)
    return cv2.blendLinear(cv2.transform(light, np.outer(hue, LUMINANCE)), light, share, 1 - share)


def _continued(values: Array, known: Array, overall: Array, sigma: float) -> Array:
    """The local mean of `values` where they are `known` and just beyond, and `overall` further out."""
    prior = np.float32(0.03)
    return (blurred(values * known[..., None], sigma) + prior * overall) / (blurred(known, sigma) + prior)[..., None]
