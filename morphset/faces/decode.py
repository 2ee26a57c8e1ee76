"""Image bytes to upright 8-bit sRGB, whatever the camera or editor saved."""

import io
import itertools
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from morphset.faces import colour, samples
from morphset.faces.jpeg_end import with_end_marker
from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError

MAX_PIXELS = 150_000_000
MAX_BYTES = 1 << 30
# A closed list keeps Pillow from handing a disguised file to an outside program such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "JPEG2000", "PPM", "BMP", "GIF", "AVIF", "HEIF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG_SIGNATURE = b"\xff\xd8"
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOP_BYTE_OF_14_BITS = 63

register_heif_opener()


class PhotoRejected(MorphsetError):
    """A photo that cannot be used. `reason` is a short code that rejects are counted by."""

    def __init__(self, reason: str, detail: str, path: Path | None = None) -> None:
        super().__init__(reason, detail, path)
        self.reason = reason
        self.detail = detail
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: {self.detail}" if self.path else self.detail


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PhotoRejected("too_large", f"the file is over the limit of {MAX_BYTES >> 30} GiB", path)
        return path.read_bytes()
    except OSError as error:
        raise PhotoRejected("unreadable", f"cannot be read: {error.strerror}", path) from error


def read_image(path: Path) -> RGB:
    try:
        return decode(read_bytes(path))
    except PhotoRejected as error:
        raise PhotoRejected(error.reason, error.detail, path) from error


def decode(data: bytes, page: int = 0) -> RGB:
    if not data:
        raise PhotoRejected("unreadable", "the file is empty")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, about metadata that we do not use
            if data.startswith(_TIFF_SIGNATURES):
                return _decode_tiff(data, page)
            if data.startswith(_JPEG_SIGNATURE):
                return _decode_jpeg(data)
            with open_image(data) as image:
                return _upright_srgb(image, data)
    except (PhotoRejected, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise PhotoRejected("too_large", f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise PhotoRejected("unreadable", "not an image in a supported format") from error
    except Exception as error:  # image libraries raise nearly every type on a damaged file
        raise PhotoRejected("unreadable", f"the image is damaged ({error})") from error


def upright_size(path: Path) -> Size:
    """The width and height that `read_image` gives, from the header alone where it can be read."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
        if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
            return image.size  # a TIFF's is upright already, and looking further in a PNG would decode it
        sideways = _upright(Image.new("1", (2, 1)), _orientation(image)).size == (1, 2)
        return (image.height, image.width) if sideways else image.size
    height, width = read_image(path).shape[:2]
    return width, height


def count_pages(data: bytes, most: int) -> int:
    """Pages of a TIFF, counted up to `most`. What cannot be opened has one, so that decoding it gives the reason."""
    import tifffile

    count = 0
    if data.startswith(_TIFF_SIGNATURES):
        with suppress(Exception), tifffile.TiffFile(io.BytesIO(data)) as file:
            for _ in itertools.islice(file.pages, most):
                count += 1
    return max(count, 1)


def open_image(data: bytes) -> Image.Image:
    """The header only; pixels load on use."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return Image.open(io.BytesIO(data), formats=_FORMATS)
        except Image.UnidentifiedImageError:
            if not data.startswith(_JPEG_SIGNATURE):
                raise
        return _open_jpeg_without_metadata(data)


def _open_jpeg_without_metadata(data: bytes) -> Image.Image:
    """Pillow gives up on a JPEG over one odd tag. The EXIF block and the profile are handed back afterwards."""
    kept = [_JPEG_SIGNATURE]
    exif = b""
    profile = b""
    at = len(_JPEG_SIGNATURE)
    while data[at : at + 1] == b"\xff" and at + 4 <= len(data) and data[at + 1] != 0xDA:  # the scan starts at DA
        marker, length = struct.unpack_from(">BH", data, at + 1)
        segment = data[at : at + 2 + length]
        content = segment[4:]
        if content.startswith(b"Exif\0\0") and not exif:
            exif = content
        elif content.startswith(b"ICC_PROFILE\0"):
            profile += content[14:]  # after the name come the part's number and the count of parts
        elif not 0xE1 <= marker <= 0xED:  # E0 (JFIF) and EE (Adobe) say how to decode
            kept.append(segment)
        at += len(segment)
    image = Image.open(io.BytesIO(b"".join(kept) + data[at:]), formats=["JPEG"])
    image.info.update(exif=exif, icc_profile=profile)
    return image


def _decode_jpeg(data: bytes) -> RGB:
    with open_image(data) as image:
        try:
            return _upright_srgb(image, data)
        except OSError:
            if (whole := with_end_marker(data, open_image)) is None:
                raise
    with open_image(whole) as image:
        return _upright_srgb(image, whole)


def _decode_tiff(data: bytes, page: int) -> RGB:
    pillow_error = None
    try:
        with open_image(data) as image:
            image.seek(page)
            if not samples.pillow_misreads(image):
                return _upright_srgb(image, data)
    except (PhotoRejected, MemoryError, Image.DecompressionBombError):
        raise
    except Exception as error:  # a layout that Pillow does not know, an odd tag, or real damage
        pillow_error = error
    try:
        image, orientation = samples.read_tiff(data, page, MAX_PIXELS)
    except (ValueError, LookupError) as error:
        if pillow_error and not isinstance(pillow_error, Image.UnidentifiedImageError):
            raise pillow_error from error
        raise PhotoRejected("unreadable", f"the TIFF is damaged or cannot be read ({error})") from error
    return np.array(_upright(_to_srgb(image, data), orientation))


def _upright_srgb(image: Image.Image, data: bytes) -> RGB:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    image.load()  # it turns a TIFF by itself, and finds the metadata at the end of a PNG
    return np.array(_upright(_to_srgb(image, data), _orientation(image)))


def _orientation(image: Image.Image) -> object:
    """Of all the metadata only this tag is read, so a fault in another cannot matter."""
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # a block that cannot be parsed says nothing
        return None


def _upright(image: Image.Image, orientation: object) -> Image.Image:
    if isinstance(orientation, tuple | bytes) and orientation:  # written with the wrong type or count
        orientation = orientation[0]
    if isinstance(orientation, str) and orientation.isdecimal():
        orientation = int(orientation)
    turn = next((turn for tag, turn in _TO_UPRIGHT.items() if tag == orientation), None)
    return image if turn is None else image.transpose(turn)


def _to_srgb(image: Image.Image, data: bytes) -> Image.Image:
    if image.mode == "F":
        raise PhotoRejected("unreadable", "its samples are floating-point numbers; save it with 8 or 16 bits")
    profile = image.info.get("icc_profile")
    space = None if profile else colour.code_points(image, data)
    if image.mode.startswith("I"):
        image = samples.grey_in_eight_bits(image)
    elif image.mode in ("RGB", "RGBA"):
        image = _with_all_bits(image, data, space)
    if image.has_transparency_data:
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = flat.convert("L" if image.mode.startswith("L") else "RGB")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        image = colour.by_profile(image, profile)
    return image if image.mode == "RGB" else image.convert("RGB")


def _with_all_bits(image: Image.Image, data: bytes, space: colour.CodePoints | None) -> Image.Image:
    """Pillow's top eight bits serve, unless the photo is HDR or wide in gamut, or fills only the low bits."""
    if space and space.differ_from_srgb:
        deep = samples.sixteen_bit_rgb(image, data)
        pixels = colour.by_code_points(np.asarray(image)[..., :3] if deep is None else deep, space)
    elif image.format in ("PNG", "TIFF") and _brightest(image) <= _TOP_BYTE_OF_14_BITS:
        deep = samples.sixteen_bit_rgb(image, data)
        if deep is None or (white := samples.white_level(deep)) == 2**16 - 1:
            return image
        pixels = samples.to_eight_bits(deep, white)
    else:
        return image
    result = Image.fromarray(pixels)
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result


def _brightest(image: Image.Image) -> int:
    """In the middle row first, which settles it for nearly every photo."""
    middle = image.crop((0, image.height // 2, image.width, image.height // 2 + 1))
    brightest = int(np.asarray(middle)[..., :3].max())
    return brightest if brightest > _TOP_BYTE_OF_14_BITS else int(np.asarray(image)[..., :3].max())
