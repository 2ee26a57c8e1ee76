"""Exposure, contrast and colour.

Dark skin is dark in a good photo too. So exposure is judged by the whites of the eyes, which are alike in everyone.
"""

import numpy as np

from morphset.measurements.photo_checks.view import View, quantile, tint

_BLACK = 10
_WHITE = 247
"""Levels beyond these hold no detail."""
_WARMER_THAN_WHITES = 0.1


def brightness(view: View) -> float:
    """Of the whites of the eyes, or of the skin where that is brighter."""
    return max(view.skin_brightness, *(eye.white for eye in view.both_eyes))


def share_black(view: View) -> float:
    return float(view.skin_levels[:_BLACK].sum() / max(view.skin_levels.sum(), 1))


def share_white(view: View) -> float:
    return float(view.skin_levels[_WHITE:].sum() / max(view.skin_levels.sum(), 1))


def contrast(view: View) -> float:
    """How far the pupils and lashes lie below the brightest parts around them, as a share of those."""
    darkest, brightest = view.range_around_eyes
    return 1 - (darkest + 1) / (brightest + 1)


def levels_used(view: View) -> float:
    darkest, brightest = view.range_around_eyes
    return brightest - darkest


def evenness(view: View) -> float:
    """The brightness of the darker cheek over that of the brighter."""
    cheeks = [quantile(view.levels(cheek), 0.5) + 1 for cheek in view.cheeks]
    return min(cheeks) / max(cheeks)


def redness(view: View) -> float:
    """Blood makes skin of every tone redder than it is green."""
    return float(tint(view.skin_colour)[0])


def red_cast(view: View) -> float:
    return _cast(view, 0)


def yellow_cast(view: View) -> float:
    return _cast(view, 1)


def _cast(view: View, axis: int) -> float:
    """The skin's tint. Deep skin is warmer than pale skin, so it counts only as far as the eyes' whites share it."""
    whites = min(tint(eye.white_colour)[axis] for eye in view.both_eyes)
    return float(min(tint(view.skin_colour)[axis], max(whites, 0) + _WARMER_THAN_WHITES))


def colour_variety(view: View) -> float:
    """How much colour brightness does not explain, as a share of it. A grey or sepia photo has none."""
    colours = view.colours[::6, ::6].reshape(-1, 3).astype(float)
    grey = view.grey[::6, ::6].ravel() / 255
    curve = np.vander(grey, 4)
    fitted = curve @ np.linalg.lstsq(curve, colours, rcond=None)[0]
    return float(np.abs(colours - fitted).mean() / (colours.mean() + 1))
