"""The scanner's lens blurs."""

from morphset.printscan.effects.sheet import Sheet


def focus(sheet: Sheet, sigma_mm: float) -> Sheet:
    return sheet._replace(light=sheet.blurred(sigma_mm))
