"""Ways to spoil a good photo, each with the measures that should say so. Sizes are in distances between the eyes."""

import io
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from morphset.faces import regions
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points


class Spoiling(NamedTuple):
    spoil: Callable[[RGB, Points], RGB]
    measures: tuple[str, ...]


def _unit(mesh: Points) -> float:
    return geometry.span(regions.eye_centres(mesh))


def _place(mesh: Points, *offsets: tuple[float, float]) -> list[tuple[int, int]]:
    points = regions.eye_centres(mesh).mean(axis=0) + _unit(mesh) * np.array(offsets)
    return [(x, y) for x, y in np.rint(points).astype(int).tolist()]


def _toned(gain: float | tuple[float, ...], offset: float = 0) -> Callable[[RGB, Points], RGB]:
    curves = np.clip(np.arange(256)[:, None] * np.broadcast_to(gain, 3) + offset, 0, 255).astype(np.uint8)
    return lambda image, mesh: cv2.LUT(image, curves[None])


def _jpeg(image: RGB, quality: int) -> RGB:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def _shadow(image: RGB, mesh: Points) -> RGB:
    ((x, _),) = _place(mesh, (0, 0))
    light = np.interp(np.arange(image.shape[1]), [x - 0.1 * _unit(mesh), x + 0.1 * _unit(mesh)], [0.45, 1])
    return (image * light.astype(np.float32)[:, None]).astype(np.uint8)


def _covered(corners: list[tuple[float, float]], colour: tuple[int, ...] | None) -> Callable[[RGB, Points], RGB]:
    """With a colour, or else with the person's own skin."""

    def cover(image: RGB, mesh: Points) -> RGB:
        ((x, y),) = _place(mesh, (0.5, 0.5))
        return cv2.rectangle(image.copy(), *_place(mesh, *corners), colour or image[y, x].tolist(), -1)

    return cover


def _sunglasses(image: RGB, mesh: Points) -> RGB:
    lenses = np.zeros(image.shape[:2], np.uint8)
    for centre in _place(mesh, (-0.5, 0), (0.5, 0)):
        cv2.ellipse(lenses, centre, (round(0.43 * _unit(mesh)), round(0.3 * _unit(mesh))), 0, 0, 360, 1, -1)
    return np.where(lenses[..., None], image // 5, image)


def _closed_eyes(image: RGB, mesh: Points) -> RGB:
    """The lids are painted over the eyes, with a line of lashes."""
    eyes = np.zeros(image.shape[:2], np.uint8)
    outlines = [np.rint(mesh[outline]).astype(np.int32) for outline in regions.EYES]
    cv2.fillPoly(eyes, outlines, 255)
    cv2.polylines(eyes, outlines, True, 255, round(0.07 * _unit(mesh)))
    closed = cv2.inpaint(image, eyes, 3, cv2.INPAINT_TELEA)
    return cv2.polylines(closed, [outline[:9] for outline in outlines], False, (35, 25, 25), round(_unit(mesh) / 50))


def _behind(scene: Callable[[int, int, float], Array]) -> Callable[[RGB, Points], RGB]:
    def replace(image: RGB, mesh: Points) -> RGB:
        unit = _unit(mesh)
        person = np.zeros(image.shape[:2], np.uint8)
        cv2.ellipse(person, _place(mesh, (0, 0))[0], (round(1.4 * unit), round(2 * unit)), 0, 0, 360, 1, -1)
        person[_place(mesh, (0, 1.9))[0][1] :] = 1
        return np.where(person[..., None], image, scene(*image.shape[:2], unit))

    return replace


def _shelves(height: int, width: int, unit: float) -> RGB:
    blocks = np.random.default_rng(0).integers(30, 230, (round(height / unit), round(2 * width / unit), 3), np.uint8)
    return cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)


def _foliage(height: int, width: int, unit: float) -> RGB:
    spots = np.random.default_rng(0).random((round(3 * height / unit), round(3 * width / unit), 1)) * (120, 190, 90)
    return cv2.resize(spots.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


def _tilted(image: RGB, mesh: Points) -> RGB:
    matrix = cv2.getRotationMatrix2D(_place(mesh, (0, 0))[0], 20, 1)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _resized(image: RGB, scale: float) -> RGB:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


_SEPIA = np.outer([1.1, 0.92, 0.72], [0.3, 0.59, 0.11])
_EYES = [(-0.95, -0.22), (0.95, 0.22)]
_MOUTH = [(-0.7, 0.8), (0.7, 1.55)]
_EXPOSURE = ("Luminance", "OverExposurePrevention", "UnderExposurePrevention")
SPOILINGS = {
    "blurred": Spoiling(lambda image, mesh: cv2.GaussianBlur(image, (0, 0), 0.02 * _unit(mesh)), ("Sharpness",)),
    "moved": Spoiling(lambda image, mesh: cv2.blur(image, (round(0.12 * _unit(mesh)), 1)), ("Sharpness",)),
    "blown out": Spoiling(_toned(2.5), _EXPOSURE),
    "nearly black": Spoiling(_toned(0.2), _EXPOSURE),
    "washed out": Spoiling(_toned(0.3, 100), ("DynamicRange",)),
    "half in shadow": Spoiling(_shadow, ("IlluminationUniformity",)),
    "grey": Spoiling(lambda image, mesh: np.dstack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] * 3), ("NaturalColour",)),
    "sepia": Spoiling(lambda image, mesh: cv2.transform(image, _SEPIA), ("NaturalColour",)),
    "blue cast": Spoiling(_toned((0.65, 0.9, 1.35)), ("NaturalColour",)),
    "green cast": Spoiling(_toned((0.7, 1.2, 0.7)), ("NaturalColour",)),
    "orange cast": Spoiling(_toned((1.3, 0.9, 0.45)), ("NaturalColour",)),
    "JPEG quality 3": Spoiling(lambda image, mesh: _jpeg(image, 3), ("CompressionArtifacts",)),
    "JPEG quality 8, resized": Spoiling(lambda image, mesh: _resized(_jpeg(image, 8), 0.83), ("CompressionArtifacts",)),
    "shelves behind": Spoiling(_behind(_shelves), ("BackgroundUniformity",)),
    "foliage behind": Spoiling(_behind(_foliage), ("BackgroundUniformity",)),
    "eyes closed": Spoiling(_closed_eyes, ("EyesOpen", "EyesVisible")),
    "eyes behind a bar": Spoiling(_covered(_EYES, (15, 15, 15)), ("EyesVisible",)),
    "one eye covered": Spoiling(_covered([(0.15, -0.22), (0.95, 0.22)], None), ("EyesVisible",)),
    "sunglasses": Spoiling(_sunglasses, ("EyesVisible",)),
    "mask": Spoiling(_covered([(-1, 0.45), (1, 1.8)], (150, 190, 220)), ("MouthOcclusionPrevention",)),
    "mouth covered, skin colour": Spoiling(_covered(_MOUTH, None), ("MouthOcclusionPrevention",)),
    "cheek covered": Spoiling(_covered([(0.05, 0.2), (1.1, 0.9)], (70, 90, 120)), ("FaceOcclusionPrevention",)),
    "tilted": Spoiling(_tilted, ("HeadPose",)),
    "chin cut off": Spoiling(lambda image, mesh: image[: _place(mesh, (0, 1.35))[0][1]], ("CropOfTheFaceImage",)),
    "head cut off": Spoiling(lambda image, mesh: image[_place(mesh, (0, -0.9))[0][1] :], ("CropOfTheFaceImage",)),
    "too small": Spoiling(lambda image, mesh: _resized(image, 45 / _unit(mesh)), ("InterEyeDistance",)),
}


def _glasses(image: RGB, mesh: Points) -> RGB:
    image = image.copy()
    rim = round(0.05 * _unit(mesh))
    for side in (-1, 1):
        cv2.rectangle(image, *_place(mesh, (0.12 * side, -0.22), (0.92 * side, 0.32)), (25, 20, 20), rim)
    return cv2.line(image, *_place(mesh, (-0.12, -0.1), (0.12, -0.1)), (25, 20, 20), rim)


def _headscarf(image: RGB, mesh: Points) -> RGB:
    unit = _unit(mesh)
    cloth = np.zeros(image.shape[:2], np.uint8)
    cv2.ellipse(cloth, _place(mesh, (0, 0.3))[0], (round(1.55 * unit), round(2.3 * unit)), 0, 0, 360, 1, -1)
    cv2.fillPoly(cloth, [np.rint(mesh[regions.OVAL]).astype(np.int32)], 0)
    return np.where(cloth[..., None], _foliage(*image.shape[:2], unit / 3)[..., [1, 2, 0]], image)


def _another_camera(image: RGB, mesh: Points) -> RGB:
    small = _resized(image, 120 / _unit(mesh))
    noisy = 255 * (small / 255) ** 1.15 * (1.04, 1, 0.92) + np.random.default_rng(0).normal(0, 3, small.shape)
    return _jpeg(np.clip(noisy, 0, 255).astype(np.uint8), 75)


HARMLESS = {"drawn glasses": _glasses, "drawn headscarf": _headscarf, "a cheaper camera": _another_camera}
"""Changes after which a photo must still be accepted."""
