"""Whether the eyes and the mouth are open, and whether they and the rest of the face can be seen.

Landmarks are placed on a covered face too. So each feature must also show in the pixels where they put it.
"""

import math

import cv2
import numpy as np

from morphset.faces import regions
from morphset.measurements.photo_checks.view import UNIT, View, tint
from morphset.support import geometry

_LIDS = ([159, 145], [386, 374])
_MIDDLE_OF_THE_LIPS = [0, 13, 14, 17]
_UPPER_LIP_LINE = [191, 80, 81, 82, 13, 312, 311, 310, 415]
_LOWER_LIP_LINE = [95, 88, 178, 87, 14, 317, 402, 318, 324]
_LOWER_LIP = [88, 178, 87, 14, 317, 402, 318, 405, 314, 17, 84, 181]
_REACH = UNIT // 8
"""How far above and below the line between the lips they are read."""
_SLACK = UNIT // 24
"""How far that line may lie from its landmarks."""


def eye_opening(view: View) -> float:
    """Between the lids of the narrower eye, in distances between the eyes."""
    return min(geometry.span(view.points[lids]) for lids in _LIDS) / UNIT


def iris_contrast(view: View) -> float:
    """How much darker the iris is than the white beside it, in the worse eye."""
    return min(1 - (eye.iris + 1) / (eye.white + 1) for eye in view.both_eyes)


def iris_edge(view: View) -> float:
    """How steeply it brightens outwards at the two sides of the iris, in the worse eye. A shadow on a lid is soft."""
    edges = []
    for outline, rim, pupil in zip(regions.EYES, regions.IRISES, regions.PUPILS, strict=True):
        middle = round(view.points[outline, 1].mean())
        row = view.grey[middle - 1 : middle + 3].mean(axis=0) + 8
        steps = (row[3:] - row[:-3]) / np.maximum(row[3:], row[:-3])
        radii = (np.arange(len(steps)) + 1.5 - view.points[pupil, 0]) / view.radius(rim)
        edges.append(sum((side * steps[np.abs(radii - side) < 0.45]).max(initial=0) for side in (-1, 1)) / 2)
    return float(min(edges))


def eye_brightness(view: View) -> float:
    """The white of the darker eye over the skin. Tinted glasses lower it, and dark skin raises it."""
    return min(eye.white + 1 for eye in view.both_eyes) / (view.skin_brightness + 1)


def mouth_opening(view: View) -> float:
    """The gap over the thickness of both lips. Landmarks leave a wider gap between full lips that are closed."""
    top, upper_edge, lower_edge, bottom = view.points[_MIDDLE_OF_THE_LIPS]
    return math.dist(upper_edge, lower_edge) / max(math.dist(top, upper_edge) + math.dist(lower_edge, bottom), 1)


def lip_line(view: View) -> float:
    """How much darker it is between the lips than above and below, along most of the mouth.

    One side is enough, since a dark upper lip or a moustache may be as dark as the line.
    """
    line = (view.points[_UPPER_LIP_LINE] + view.points[_LOWER_LIP_LINE]).astype(np.float32) / 2
    gap = round(geometry.span(view.points[_MIDDLE_OF_THE_LIPS[1:3]]) / 2)
    offsets = np.arange(-_REACH - gap, _REACH + gap + 1, dtype=np.float32)[:, None]
    smooth = cv2.blur(view.grey, (7, 1))
    columns = np.repeat(line[None, :, 0], len(offsets), axis=0)
    strip = cv2.remap(smooth, columns, line[:, 1] + offsets, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) + 8.0
    thirds = strip.reshape(len(strip), 3, -1).mean(axis=2)  # a line adds up along the mouth, and a pattern does not
    above = np.maximum.accumulate(thirds)
    below = np.maximum.accumulate(thirds[::-1])[::-1]
    depth = 1 - thirds / ((above + below) / 2)
    return float(np.median(depth[_REACH - _SLACK : _SLACK - _REACH].max(axis=0)))


def lip_redness(view: View) -> float:
    """Of the lower lip, which a moustache leaves free, against the skin. A mask's pleat has a line, but no red."""
    lip = tint(view.typical_colour(view.mask(_LOWER_LIP)))[0]
    return float((max(lip, 0) + 0.03) / (max(tint(view.skin_colour)[0], 0) + 0.03))


def share_covered(view: View) -> float:
    """Of the nose and cheeks: what has another colour than the rest, and is thicker than the rim of glasses."""
    colours = geometry.reduce(view.colours, 4).astype(np.float32)
    inside = view.mid_face[2::4, 2::4] > 0
    other_tint = np.linalg.norm(tint(colours) - tint(view.skin_colour), axis=2) > 0.17
    far_darker = colours[..., 0] < 0.35 * view.skin_colour[0]
    thick = cv2.morphologyEx((other_tint | far_darker).astype(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    return float(thick[inside].mean()) if inside.any() else 0.0
