"""From a photo's own colour space to sRGB, by its ICC profile or by the code points of ITU-T H.273."""

import io
import struct
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageCms

from morphset.support.arrays import RGB, Array

_PQ, _HLG, _LINEAR = 16, 18, 8
_PAPER_WHITE_NITS = 203
"""What diffuse white is in HDR (ITU-R BT.2408)."""
_HLG_PEAK_NITS = 1000
_HIGHLIGHTS_FROM = 0.8
_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
_D65 = (0.3127, 0.3290)
_SRGB_PRIMARIES = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class CodePoints:
    """A colour space as HEIC and AVIF (`nclx`) and PNG (`cICP`) name it."""

    primaries: int
    transfer: int

    @property
    def differ_from_srgb(self) -> bool:
        return self.primaries in _WIDE_PRIMARIES or self.transfer in (_PQ, _HLG, _LINEAR)


def code_points(image: Image.Image, data: bytes) -> CodePoints | None:
    if nclx := image.info.get("nclx_profile"):
        return CodePoints(int(nclx["color_primaries"]), int(nclx["transfer_characteristics"]))
    # Pillow passes on neither AVIF's tag nor PNG's. Both stand before the pixels.
    if image.format == "AVIF" and (at := data.find(b"colrnclx", 0, data.find(b"mdat"))) > 0:
        return CodePoints(*struct.unpack_from(">HH", data, at + 8))
    if image.format == "PNG" and (at := data.find(b"\0\0\0\4cICP", 0, data.find(b"IDAT"))) > 0:
        return CodePoints(*struct.unpack_from("BB", data, at + 8))
    return None


def by_profile(image: Image.Image, profile: bytes) -> Image.Image:
    """A profile that is cut short, or that is for another mode, describes nothing and is passed over."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space.strip() != image.mode.replace("L", "GRAY"):
            return image
        return ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    except (OSError, ValueError, TypeError, ImageCms.PyCMSError):
        return image


def by_code_points(samples: Array, space: CodePoints) -> RGB:
    """`samples` are RGB of 8 or 16 bits. Diffuse white stays white, and brighter highlights are compressed."""
    levels = np.iinfo(samples.dtype).max
    curve = _to_linear(np.arange(levels + 1) / levels, space.transfer).astype(np.float32)
    primaries = _WIDE_PRIMARIES.get(space.primaries, _SRGB_PRIMARIES)
    matrix = np.linalg.solve(_to_xyz(_SRGB_PRIMARIES), _to_xyz(primaries)).astype(np.float32)

    def light(part: Array) -> Array:
        linear = curve[part]
        if space.transfer == _HLG:  # the display's gamma of 1.2 acts on luminance
            linear *= (linear * _BT2020_LUMA).sum(axis=2, keepdims=True) ** 0.2 * (_HLG_PEAK_NITS / _PAPER_WHITE_NITS)
        return np.einsum("yxc,dc->yxd", linear, matrix).clip(0)

    peak = float(np.quantile(light(samples[::8, ::8]).max(axis=2), 0.999)) if space.transfer in (_PQ, _HLG) else 1.0
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        linear = _compress_highlights(light(samples[top : top + _ROWS_AT_ONCE]), peak).clip(0, 1)
        encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        result[top : top + _ROWS_AT_ONCE] = np.rint(255 * encoded)
    return result


def _to_linear(signal: Array, transfer: int) -> Array:
    """For PQ, 1 is diffuse white. For HLG it is the scene's peak. The formulas are those of ITU-R BT.2100."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        return nits / _PAPER_WHITE_NITS
    if transfer == _HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == _LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    rgb, white = columns[:, :3], columns[:, 3]
    return rgb * np.linalg.solve(rgb, white)


def _compress_highlights(linear: Array, peak: float) -> Array:
    """Bends the top of the range smoothly, so that `peak` lands on 1. Darker pixels and all hues stay."""
    if peak <= 1:
        return linear
    brightest = np.maximum(linear.max(axis=2, keepdims=True), _HIGHLIGHTS_FROM)
    over = brightest - _HIGHLIGHTS_FROM
    bend = 1 / (1 - _HIGHLIGHTS_FROM) - 1 / (peak - _HIGHLIGHTS_FROM)
    return linear * (_HIGHLIGHTS_FROM + over / (1 + bend * over)) / brightest
