"""The retouching steps, in the order in which they run."""

import math
from collections.abc import Callable, Collection

import numpy as np

from morphset.faces.sketch import Layer
from morphset.postprocess.retouch.align import align_features
from morphset.postprocess.retouch.bands import FINE, MIDDLE, Bands
from morphset.postprocess.retouch.colour import match_colour
from morphset.rendering.blend import Blend
from morphset.rendering.render import detail_power
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown

_RESTORED = 0.9
"""The share of the lost power that is given back. The mean of two skins' power is above that of a typical skin,
so all of it would be too much."""
_HOLDER_PORES = 0.25
"""The holder's share of a generated face's pores. More would cost the hidden identity."""
_LINE_WEIGHT = 0.6
"""How far nostril edges and the lip line go over to one person. All the way would hand over the nose's shape too."""


def stop_at_hair(bands: Bands) -> None:
    """Keep the holder alone wherever either person's hair lies over the face."""
    bands.mask *= bands.both(Layer.BARE)


def keep_balance(bands: Bands) -> None:
    """Raise the hidden identity's share where it shows, by what it loses to the holder's outline and hair."""
    shown = float(bands.mask.sum() / max(bands.layers[0, Layer.OVAL].sum(), 1))
    texture = bands.blend.texture
    bands.share[:] = texture / (texture + (1 - texture) * max(shown, 0.6))


def single_eyes(bands: Bands) -> None:
    """Take iris, pupil, catchlight and lashes from one person."""
    _take_from_one(bands, FINE, bands.either(Layer.EYES))
    _take_from_one(bands, MIDDLE, bands.either(Layer.IRISES))


def single_lines(bands: Bands) -> None:
    """Take the edges of the nostrils and the line between the lips from one person."""
    _take_from_one(bands, FINE, _LINE_WEIGHT * bands.either(Layer.LINES))


def restore_texture(bands: Bands) -> None:
    """Give back the contrast that averaging takes from detail which the two faces do not share."""
    if bands.blend.generated:
        _mix_in_holders_pores(bands)
        return
    share = bands.share[FINE] * bands.mask
    lost = 2 * share * (1 - share)
    holder, other, shared = _detail_where(bands, lost)
    correlation = max(0, shared) / math.sqrt(holder * other)
    bands.gain = 1 / np.sqrt(1 - lost * (_RESTORED * (1 - correlation)))


def _mix_in_holders_pores(bands: Bands) -> None:
    """Mix some of the holder's grain into a generator's. Stored records ask for this; new ones have `grain.py`."""
    skin = 1 - np.maximum(bands.either(Layer.EYES), bands.either(Layer.LINES))
    bands.share[FINE] *= 1 - _HOLDER_PORES * skin
    holder, other, _ = _detail_where(bands, skin * bands.mask)
    mixed = _HOLDER_PORES**2 * holder + (1 - _HOLDER_PORES) ** 2 * other
    wanted = np.clip(math.sqrt(holder / mixed), 0.6, 1.6)
    bands.gain = 1 + np.float32(wanted - 1) * skin * bands.mask


def _detail_where(bands: Bands, weight: Array) -> tuple[float, float, float]:
    """`detail_power` at every third node, where the weight is near its highest."""
    rows, columns = bands.window
    in_window = np.argwhere(weight[::3, ::3] > 0.8 * weight.max()) * 3
    return detail_power(bands.blend, np.add(in_window, (rows.start, columns.start)))


_ON_BANDS: dict[str, Callable[[Bands], None]] = {
    "hair": stop_at_hair,
    "colour": match_colour,
    "balance": keep_balance,
    "eyes": single_eyes,
    "lines": single_lines,
    "texture": restore_texture,
}
STEPS = ("align", *_ON_BANDS)


def step_name(given: str) -> str:
    name = given.strip().lower().replace("color", "colour")
    if name not in STEPS:
        raise MorphsetError(unknown("retouching step", given, STEPS))
    return name


def retouch(blend: Blend, steps: Collection[str] = STEPS) -> tuple[Blend, Array]:
    """The blend and the mix that splice the morphed face into the holder's photo, after the named steps."""
    if "align" in steps and not blend.generated:
        blend = align_features(blend)
    bands = Bands.of(blend)
    bands.mask = bands.both(Layer.OVAL)
    for name, step in _ON_BANDS.items():
        if name in steps:
            step(bands)
    return blend, bands.mix(blend.holder_only())


def _take_from_one(bands: Bands, band: int, region: Array) -> None:
    """Hand a region to whoever has the larger share.

    A tie goes to the hidden identity, since the holder already has the hair and the outline.
    """
    wanted_share = 1.0 if bands.blend.texture >= 0.5 else 0.0
    bands.share[band] += region * (wanted_share - bands.share[band])
