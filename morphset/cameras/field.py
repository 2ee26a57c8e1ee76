"""Field cameras: what an applicant's own camera, and the upload, make of a passport photo."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import cv2
import numpy as np

from morphset.cameras import processing
from morphset.cameras.effects.compression import compress
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError, unknown
from morphset.support.profiles import Range, within
from morphset.support.seeds import generator
from morphset.support.settings import Settings, folded

_DENOISED_PIXELS = 1.2
_DENOISED_SHARE = 0.8
"""Denoising takes this share off faint detail that is finer than so many pixels."""


class Camera(Settings):
    """A kind of camera. Each holder's camera draws every range once. The defaults are the `compact`'s."""

    resolution: Annotated[Range, within(0.3, 1)] = (0.9, 1.0)
    forwarded_quality: Annotated[Range, within(30, 100)] = (100.0, 100.0)
    """Of a JPEG that an app saved at the lower resolution. At 100 there was none."""
    focus_pixels: Annotated[Range, within(0, 1.5)] = (0.3, 0.6)
    denoising: Annotated[Range, within(0, 12)] = (0.0, 2.0)
    exposure_stops: Annotated[Range, within(-1, 1)] = (-0.3, 0.1)
    warmth: Annotated[Range, within(-0.5, 0.5)] = (-0.1, 0.1)
    gamma: Annotated[Range, within(0.5, 2)] = (0.9, 1.1)
    contrast: Annotated[Range, within(-1, 1)] = (-0.1, 0.2)
    black: Annotated[Range, within(0, 0.2)] = (0.0, 0.02)
    saturation: Annotated[Range, within(0, 2)] = (0.85, 1.1)
    noise: Annotated[Range, within(0, 10)] = (0.7, 2.5)
    noise_pattern: Annotated[Literal["grey", "coloured", "clumped"], folded] = "grey"
    sharpening: Annotated[Range, within(0, 2)] = (0.0, 0.8)
    sharpening_pixels: Annotated[Range, within(0.5, 1.6)] = (0.6, 1.0)
    jpeg_quality: Annotated[Range, within(30, 100)] = (85.0, 95.0)


TRAINING_KINDS = {
    "compact": Camera(),
    "phone": Camera(
        resolution=(0.8, 1.0),
        denoising=(3.0, 6.0),
        contrast=(0.05, 0.3),
        saturation=(0.95, 1.15),
        noise=(0.0, 1.2),
        sharpening=(0.5, 1.2),
        sharpening_pixels=(0.9, 1.4),
        jpeg_quality=(80.0, 92.0),
    ),
    "webcam": Camera(
        resolution=(0.58, 0.75),
        focus_pixels=(0.4, 0.9),
        warmth=(-0.15, 0.05),
        contrast=(-0.3, 0.0),
        black=(0.01, 0.05),
        saturation=(0.75, 1.0),
        noise=(1.5, 3.5),
        noise_pattern="coloured",
        sharpening=(0.0, 0.5),
        jpeg_quality=(75.0, 88.0),
    ),
}
TEST_KINDS = {
    "booth": Camera(
        resolution=(0.75, 0.9),
        focus_pixels=(0.7, 1.0),
        denoising=(0.0, 0.0),
        gamma=(1.0, 1.2),
        contrast=(0.1, 0.35),
        noise=(2.0, 3.5),
        sharpening=(0.0, 0.3),
        jpeg_quality=(86.0, 95.0),
    ),
    "tablet": Camera(
        resolution=(0.65, 0.9),
        denoising=(2.0, 5.0),
        exposure_stops=(-0.4, 0.0),
        warmth=(0.0, 0.15),
        noise=(1.0, 2.2),
        noise_pattern="clumped",
        sharpening=(0.7, 1.3),
        jpeg_quality=(78.0, 92.0),
    ),
    "messenger": Camera(
        resolution=(0.7, 0.95),
        forwarded_quality=(75.0, 88.0),
        focus_pixels=(0.0, 0.4),
        gamma=(0.85, 1.05),
        noise=(0.0, 0.0),
        sharpening=(0.0, 0.4),
        jpeg_quality=(80.0, 95.0),
    ),
}
"""Each does something that no training kind does: grain over a soft lens, clumped noise, or a second JPEG."""
BUILT_IN = TRAINING_KINDS | TEST_KINDS


def draw_camera(kind: str, rng: np.random.Generator, custom: Mapping[str, Camera] | None = None) -> dict[str, Any]:
    """One camera's settings, as they are recorded."""
    kinds = {**BUILT_IN, **(custom or {})}
    if kind not in kinds:
        raise MorphsetError(unknown("camera", kind, kinds))
    drawn = {key: value if isinstance(value, str) else round(rng.uniform(*value), 3) for key, value in kinds[kind]}
    qualities = {key: round(float(drawn[key])) for key in ("forwarded_quality", "jpeg_quality")}
    return {"profile": kind, **drawn, **qualities}


def photograph(image: RGB, drawn: Mapping[str, Any], seed: int) -> RGB:
    """The pixels that are uploaded as a JPEG of the drawn quality. `seed` draws the noise. The face does not move."""
    height, width = image.shape[:2]
    image = processing.scaled(image, drawn["resolution"], cv2.INTER_AREA)
    if drawn["forwarded_quality"] < 100:
        image = compress(image, drawn["forwarded_quality"])
    image = cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)
    if drawn["focus_pixels"]:
        image = processing.defocus(image, drawn["focus_pixels"])
    if drawn["denoising"]:
        image = processing.denoise(image, drawn["denoising"], _DENOISED_PIXELS, _DENOISED_SHARE)
    stops = drawn["exposure_stops"] + drawn["warmth"] * np.array([0.5, 0, -0.5])
    gains = 2 ** (stops / 2.2)  # a stop doubles the light, and levels hold its 2.2th root
    image = processing.change_tone(image, gains, drawn["gamma"], drawn["contrast"], drawn["black"])
    image = processing.change_saturation(image, drawn["saturation"])
    if drawn["noise"]:
        pattern = drawn["noise_pattern"]
        image = processing.add_noise(image, drawn["noise"], pattern != "grey", pattern == "clumped", generator(seed))
    return processing.sharpen(image, drawn["sharpening"], drawn["sharpening_pixels"])
