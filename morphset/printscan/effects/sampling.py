"""Each cell of the sensor averages the light that falls on it. A screen finer than the cells leaves moire."""

import cv2

from morphset.printscan.effects.sheet import MM_PER_INCH, Sheet


def sample(sheet: Sheet, dpi: int) -> Sheet:
    scale = round(dpi / MM_PER_INCH / sheet.per_mm, 6)
    if scale == 1:
        return sheet
    light = cv2.resize(sheet.light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Sheet(light, dpi / MM_PER_INCH)
