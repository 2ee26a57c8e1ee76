"""Samples of more than 8 bits, and the layouts of TIFF that Pillow misreads or refuses."""

import io
import logging
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from morphset.support.arrays import Array

_SENSOR_DEPTHS = (8, 10, 12, 14)
_WHITE_IS_ZERO = 0
_BLACK_IS_ZERO = 1
_RGB = 2
_CMYK = 5
_TIFF_MODES = {_WHITE_IS_ZERO: "L", _BLACK_IS_ZERO: "L", _RGB: "RGB", _CMYK: "CMYK"}
_UNCOMPRESSED, _PLANAR, _SIGNED = 1, 2, 2
_PREMULTIPLIED, _STRAIGHT = 1, 2
_PNG_DEPTH_AT = 24


def white_level(samples: Array, signed: bool = False) -> int:
    """Cameras write 10, 12 or 14 bits into 16 without scaling them, and no portrait is really that dark."""
    bits = int(samples.max()).bit_length()
    if bits > 16:
        return 2**31 - 1 if signed else 2**32 - 1
    if signed and samples.dtype.itemsize == 2:
        return 2 ** next((depth for depth in _SENSOR_DEPTHS if bits <= depth), 15) - 1
    if bits > _SENSOR_DEPTHS[-1] or not (samples % 257).any() or not (samples % 256).any():
        return 2**16 - 1  # the last two are 8 bits that were scaled up, however dark
    return 2 ** next(depth for depth in _SENSOR_DEPTHS if bits <= depth) - 1


def to_eight_bits(samples: Array, white: int) -> Array:
    return np.rint(samples / (white / 255)).clip(0, 255).astype(np.uint8)


def grey_in_eight_bits(image: Image.Image) -> Image.Image:
    """For Pillow's modes `I` and `I;16`, which it would clip."""
    samples = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    signed = tags.get(ExifTags.Base.SampleFormat) == (_SIGNED,)
    bits = tags.get(ExifTags.Base.BitsPerSample)
    if bits == (32,) and not signed:
        samples = samples.view(np.uint32)
    elif bits == (16,) and signed:
        samples = samples.astype(np.int16)
    if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        return Image.fromarray(255 - to_eight_bits(samples, 2**16 - 1))
    white = white_level(samples, signed) if image.format in ("PNG", "TIFF") else 2**16 - 1
    return Image.fromarray(to_eight_bits(samples, white))


def sixteen_bit_rgb(image: Image.Image, data: bytes) -> Array | None:
    """All the bits of a colour image, of which Pillow keeps the top eight. None if it has no more.

    For a TIFF that OpenCV cannot read either it raises ValueError, which leaves the file to `read_tiff`.
    """
    if image.format == "HEIF" and image.info.get("bit_depth", 8) > 8:
        samples = np.array(pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False))
        return samples[..., :3] if samples.ndim == 3 else None
    deep_png = image.format == "PNG" and data[_PNG_DEPTH_AT] == 16
    tags = getattr(image, "tag_v2", {})
    deep_tiff = tags.get(ExifTags.Base.BitsPerSample, (8,))[0] == 16
    if deep_tiff and (image.tell() or tags.get(ExifTags.Base.PlanarConfiguration) == _PLANAR):
        raise ValueError("16-bit samples in this layout are read only without compression or with ZIP")
    if deep_png or deep_tiff:
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        return samples if samples is not None and samples.shape[:2] == (image.height, image.width) else None
    return None


def pillow_misreads(image: Image.Image) -> bool:
    """Planes of grey and alpha, uncompressed planes of 16 bits, and compressed signed big-endian samples."""
    tags: Any = getattr(image, "tag_v2", {})
    uncompressed = tags.get(ExifTags.Base.Compression, _UNCOMPRESSED) == _UNCOMPRESSED
    if tags.get(ExifTags.Base.SampleFormat) == (_SIGNED,) and tags.prefix == b"MM":
        return not uncompressed
    if tags.get(ExifTags.Base.PlanarConfiguration) != _PLANAR or tags.get(ExifTags.Base.SamplesPerPixel, 1) == 1:
        return False
    if image.mode == "LA":
        return True
    return uncompressed and tags.get(ExifTags.Base.BitsPerSample, (1,))[0] > 8


def read_tiff(data: bytes, page: int, most_pixels: int) -> tuple[Image.Image, object]:
    """An 8-bit image with its ICC profile, and its orientation tag."""
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        found = file.pages[page].aspage()
        mode = _TIFF_MODES.get(found.photometric)
        if found.imagewidth * found.imagelength > most_pixels:
            raise Image.DecompressionBombError
        if mode is None or found.dtype is None or found.dtype.kind != "u" or found.size > 5 * most_pixels:
            raise ValueError("its samples are not unsigned grey, RGB or CMYK")
        if found.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise ValueError("its layout is read only without compression or with ZIP; save it again")
        samples = found.asarray()
        samples = np.moveaxis(samples, found.axes.index("S"), -1) if "S" in found.axes else samples[..., None]
        colour, extra = np.split(samples, [len(mode)], axis=2)
        white = 2**found.bitspersample - 1
        if found.bitspersample == 16 and found.photometric in (_BLACK_IS_ZERO, _RGB):
            colour = to_eight_bits(colour, white_level(colour))
        else:
            colour = to_eight_bits(colour, white)
        if found.photometric == _WHITE_IS_ZERO:
            colour = 255 - colour
        if mode != "CMYK" and found.extrasamples and found.extrasamples[0] in (_PREMULTIPLIED, _STRAIGHT):
            alpha = extra[..., :1] / white
            shown = colour if found.extrasamples[0] == _PREMULTIPLIED else colour * alpha
            colour = to_eight_bits(shown + 255 * (1 - alpha), 255)
        image = Image.frombytes(mode, (found.imagewidth, found.imagelength), colour.tobytes())
        image.info["icc_profile"] = found.iccprofile
        return image, found.tags.valueof(ExifTags.Base.Orientation.value)
