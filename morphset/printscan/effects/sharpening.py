"""The scanner's software applies an unsharp mask."""

import cv2

from morphset.printscan.effects.sheet import Sheet


def sharpen(sheet: Sheet, amount: float, sigma_mm: float) -> Sheet:
    cv2.addWeighted(sheet.light, 1 + amount, sheet.blurred(sigma_mm), -amount, 0, sheet.light)
    return sheet
