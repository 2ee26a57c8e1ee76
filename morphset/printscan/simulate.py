"""A print and a scan, effect by effect in physical order."""

import math
from typing import Any

import cv2
import numpy as np

from morphset.printscan.effects import (
    dot_gain,
    dust,
    gamut,
    glass,
    halftone,
    optics,
    paper,
    sampling,
    sensor,
    sharpening,
)
from morphset.printscan.effects.sheet import MM_PER_INCH, Sheet
from morphset.printscan.ferrara import ferrara
from morphset.printscan.profiles import FERRARA
from morphset.rendering.frame import PRINT_MM
from morphset.support.arrays import RGB, Array, Size

PRINTER_DPI = 600


def print_and_scan(image: RGB, drawn: dict[str, Any], size: Size | None = None, width_mm: float = PRINT_MM[0]) -> RGB:
    """The scan of a print `width_mm` wide, cut to `size` pixels: the image's own size unless given."""
    size = size or (image.shape[1], image.shape[0])
    rng = np.random.default_rng(drawn["seed"])
    if drawn["profile"] == FERRARA:
        return resized(ferrara(image, rng), size)
    return resized(scan(image, drawn, width_mm, rng), size)


def scan(image: RGB, drawn: dict[str, Any], width_mm: float, rng: np.random.Generator) -> RGB:
    """The scanner's own pixels, at the drawn dpi."""
    print_dpi = drawn["dpi"] if drawn["halftone"] == "none" else PRINTER_DPI
    per_mm = print_dpi / MM_PER_INCH
    size = round(width_mm * per_mm), round(width_mm * per_mm * image.shape[0] / image.shape[1])
    inks = resized(gamut.limit(image, drawn["saturation"], drawn["gamma"], drawn["cast"]), size)
    sheet = Sheet(np.multiply(inks, 1 / 255, dtype=np.float32), per_mm)
    if drawn["halftone"] == "screen":
        sheet = halftone.screen(sheet, drawn["screen_lpi"])
    elif drawn["halftone"] == "diffusion":
        sheet = halftone.diffuse(sheet)
    sheet = dot_gain.spread(sheet, drawn["spread_mm"], drawn["dot_gain"])
    sheet = paper.print_on(sheet, drawn["ink_black"], drawn["paper_white"], drawn["grain"], drawn["grain_mm"], rng)
    sheet = glass.lay(sheet, drawn["skew_degrees"], drawn["offset_x_mm"], drawn["offset_y_mm"])
    sheet = optics.focus(sheet, drawn["optics_mm"])
    sheet = sampling.sample(sheet, drawn["dpi"])
    sheet = sensor.expose(sheet, drawn["noise"], rng)
    sheet = sharpening.sharpen(sheet, drawn["sharpening"], drawn["sharpening_mm"])
    sheet = dust.sprinkle(sheet, drawn["dust_per_cm2"], rng)
    return cv2.convertScaleAbs(cv2.max(sheet.light, (0.0, 0.0, 0.0, 0.0)), alpha=255)


def movement(drawn: dict[str, Any], before: Size, after: Size) -> Array:
    """The matrix that takes a point of the image to its place in the scan."""
    matrix = glass.placement(
        before,
        per_mm=before[0] / PRINT_MM[0],
        degrees=drawn.get("skew_degrees", 0.0),
        x_mm=drawn.get("offset_x_mm", 0.0),
        y_mm=drawn.get("offset_y_mm", 0.0),
    )
    return matrix * np.array([[after[0] / before[0]], [after[1] / before[1]]])


def resized(image: RGB, size: Size) -> RGB:
    scale = size[0] / image.shape[1]
    if size == (image.shape[1], image.shape[0]):
        return image
    if scale < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.45 * math.sqrt(1 / scale**2 - 1))
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
