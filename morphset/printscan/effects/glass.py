"""A print never lies quite straight on the scanner's glass."""

import cv2

from morphset.printscan.effects.sheet import Sheet
from morphset.support.arrays import Array, Size


def placement(size: Size, per_mm: float, degrees: float, x_mm: float, y_mm: float) -> Array:
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), degrees, 1)
    matrix[:, 2] += (x_mm * per_mm, y_mm * per_mm)
    return matrix


def lay(sheet: Sheet, degrees: float, x_mm: float, y_mm: float) -> Sheet:
    """The print is taken to bleed past the cut, so no wedge of lid shows."""
    size = sheet.light.shape[1], sheet.light.shape[0]
    matrix = placement(size, sheet.per_mm, degrees, x_mm, y_mm)
    return sheet._replace(light=cv2.warpAffine(sheet.light, matrix, size, borderMode=cv2.BORDER_REFLECT))
