"""Image bytes to upright 8-bit sRGB, whatever the camera or editor saved."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError

MAX_PIXELS = 150_000_000
MAX_BYTES = 1 << 30
# A closed list keeps Pillow from handing a disguised file to an outside program such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "JPEG2000", "PPM", "BMP", "GIF", "AVIF", "HEIF")

_DAMAGED = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, ImageCms.PyCMSError)

register_heif_opener()


class PhotoRejected(MorphsetError):
    """A photo that cannot be used. `reason` is a short code that rejects are counted by."""

    def __init__(self, reason: str, detail: str, path: Path | None = None) -> None:
        super().__init__(reason, detail, path)
        self.reason, self.detail, self.path = reason, detail, path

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
    too_large = PhotoRejected("too_large", f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        with open_image(data) as image:
            if page:
                image.seek(page)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            return np.array(_to_srgb(image))
    except PhotoRejected:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Image.UnidentifiedImageError as error:
        raise PhotoRejected("unreadable", "not an image in a supported format") from error
    except _DAMAGED as error:
        raise PhotoRejected("unreadable", f"the image is damaged ({error})") from error


def count_pages(data: bytes) -> int:
    """Pages of a TIFF. What cannot be opened has one, so that decoding it gives the reason."""
    try:
        with open_image(data) as image:
            return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    except (*_DAMAGED, Image.DecompressionBombError):
        return 1


def open_image(data: bytes) -> Image.Image:
    """The header only; pixels load on use."""
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(io.BytesIO(data), formats=_FORMATS)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
        image = Image.fromarray(np.clip(np.rint(np.asarray(image) / 257), 0, 255).astype(np.uint8))
    if image.mode == "F":
        raise PhotoRejected("unreadable", "its samples are floating-point numbers; save it with 8 or 16 bits")
    if image.has_transparency_data:
        grey = image.mode.startswith("L")
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = flat.convert("L" if grey else "RGB")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Editors leave the old profile behind when they change the mode; it then describes nothing.
        if source.profile.xcolor_space.strip() == image.mode.replace("L", "GRAY"):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
