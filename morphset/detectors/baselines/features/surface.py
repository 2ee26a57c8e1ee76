"""A face's surface from its 3D mesh: the normals, and the picture with the lighting taken out."""

import cv2
import numpy as np

from morphset.detectors.baselines.features.face import WHOLE_EYES, WHOLE_SIDE, AnalysedImage
from morphset.faces import regions
from morphset.morphers.field import interpolate
from morphset.support import geometry
from morphset.support.arrays import RGB, Array

_FOREHEAD = 10
_SHADING_CELLS = 40
NORMAL_CELLS = 24
_MEAN_BRIGHTNESS = 128


def diffuse_map(image: AnalysedImage) -> RGB:
    """The face divided by its shading, on black. The light is fitted to the normals as spherical harmonics."""
    matrix = geometry.between(image.eyes, WHOLE_EYES)
    pixels = image.whole_face
    mesh = geometry.apply(matrix, image.landmarks.mesh)
    depth = image.depth * geometry.scale_of(matrix)
    harmonics = _harmonics(_normals(np.column_stack([mesh, depth]), _SHADING_CELLS))

    outline = np.zeros((WHOLE_SIDE, WHOLE_SIDE), np.uint8)
    cv2.fillPoly(outline, [np.rint(mesh[regions.OVAL]).astype(np.int32)], 255)
    cells = (_SHADING_CELLS, _SHADING_CELLS)
    on_face = cv2.resize(outline, cells, interpolation=cv2.INTER_AREA) == 255
    brightness = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cells, interpolation=cv2.INTER_AREA)
    light = np.linalg.lstsq(harmonics[on_face], brightness[on_face].astype(float))[0]

    darkest = max(1.0, 0.3 * float(brightness[on_face].mean()))
    shading = cv2.resize(np.maximum(harmonics @ light, darkest), (WHOLE_SIDE, WHOLE_SIDE))
    diffuse = pixels * (_MEAN_BRIGHTNESS / shading[..., None])
    diffuse[outline == 0] = 0
    return np.clip(diffuse, 0, 255).astype(np.uint8)


def normal_map(image: AnalysedImage) -> Array:
    """Unit normals on a coarse grid, with the head turned to face the camera so that its pose does not count."""
    points = np.column_stack([image.landmarks.mesh, image.depth])
    left_eye, right_eye = regions.eye_centres(points)
    across = right_eye - left_eye
    scale = geometry.span(WHOLE_EYES) / np.linalg.norm(across)
    x_axis = across / np.linalg.norm(across)
    down = points[regions.CHIN] - points[_FOREHEAD]
    down -= (down @ x_axis) * x_axis
    y_axis = down / np.linalg.norm(down)
    axes = np.column_stack([x_axis, y_axis, np.cross(x_axis, y_axis)])
    frontal = (points - (left_eye + right_eye) / 2) @ axes * scale
    frontal[:, :2] += WHOLE_EYES.mean(axis=0)
    return _normals(frontal, NORMAL_CELLS)


def _normals(points: Array, cells: int) -> Array:
    """cells x cells x 3, from the slope of the mesh's depth. Beside the face they point at the camera."""
    surface = points[: regions.FACE_POINTS]
    step = WHOLE_SIDE / cells
    depth = interpolate((surface[:, :2] + 0.5) / step - 0.5, surface[:, 2], (cells, cells))
    slope_y, slope_x = np.nan_to_num(np.gradient(depth, step))
    normals = np.dstack([slope_x, slope_y, np.ones_like(depth)])
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


def _harmonics(normals: Array) -> Array:
    """The nine terms up to the second order, which describe any distant light on a matte surface."""
    x, y, z = np.moveaxis(normals, 2, 0)
    return np.dstack([np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, 3 * z * z - 1])
