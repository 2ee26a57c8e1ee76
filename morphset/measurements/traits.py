"""What can be told about an image's file and framing without looking for a morph."""

import cv2
import numpy as np

from morphset.faces.decode import open_image
from morphset.faces.detect import Detection
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

_METADATA = ("exif", "icc_profile", "xmp", "comment", "Software", "dpi", "photoshop")
_FINGERPRINT_SIDE = 24
_MID_FACE = np.array([-0.7, 0.2, 0.7, 0.8])
"""Left, top, right and bottom, in inter-eye distances from between the eyes."""


def traits_of(data: bytes, image: RGB, face: Detection | None) -> dict[str, float]:
    height, width = image.shape[:2]
    traits = _header_traits(data)
    traits["width"] = width
    traits["height"] = height
    traits["file size"] = len(data)
    traits["border red"], traits["border green"], traits["border blue"] = _border_colour(image)
    traits["brightness"] = np.mean(cv2.mean(image)[:3])
    traits["sharpness"] = sharpness(image, face.eyes if face else None)
    if face:
        traits["inter-eye distance"] = geometry.span(face.eyes)
        traits["eye x"], traits["eye y"] = face.eyes.mean(axis=0) / (width, height)
    return {name: round(float(value), 5) for name, value in traits.items()}


def _header_traits(data: bytes) -> dict[str, float]:
    with open_image(data) as header:
        tables = list(getattr(header, "quantization", {}).values())
        keys = set(_METADATA)
        if b"tEXt" in data[:4096]:  # asking a PNG for its text decodes all of it
            keys.update(getattr(header, "text", ()))
        return {
            f"format {header.format} {header.mode}": 1.0,
            "metadata": sum(len(str(value)) for key, value in header.info.items() if key in keys),
            "jpeg quantisation": np.mean(tables[0]) if tables else 0.0,
            "png chunk size": _png_chunk_size(data) if header.format == "PNG" else 0,
        }


def _png_chunk_size(data: bytes) -> int:
    """Each program cuts a PNG's pixels into chunks of its own size. 0 if they are in one piece."""
    start = data.find(b"IDAT")
    size = int.from_bytes(data[start - 4 : start], "big")
    following = start + size + 12
    return size if data[following : following + 4] == b"IDAT" else 0


def _border_colour(image: RGB) -> Array:
    rim = max(1, min(image.shape[:2]) // 40)
    sides = (image[:rim], image[-rim:], image[:, :rim], image[:, -rim:])
    return np.mean([cv2.mean(side)[:3] for side in sides], axis=0)


def mid_face_colours(image: RGB, eyes: Points | None) -> RGB:
    """The nose and cheeks, or the middle of an image that shows no face."""
    if eyes is not None:
        edges = np.tile(eyes.mean(axis=0), 2) + geometry.span(eyes) * _MID_FACE
        left, top, right, bottom = np.maximum(edges, 0).astype(int)
        if (face := image[top:bottom, left:right]).size:
            return face
    height, width = image.shape[:2]
    return image[height // 4 : height * 3 // 4 + 1, width // 4 : width * 3 // 4 + 1]


def mid_face(image: RGB, eyes: Points | None) -> Array:
    """The same in grey."""
    return cv2.cvtColor(mid_face_colours(image, eyes), cv2.COLOR_RGB2GRAY)


def sharpness(image: RGB, eyes: Points | None) -> float:
    """The variance of the Laplacian over the mid-face."""
    return float(cv2.Laplacian(mid_face(image, eyes), cv2.CV_64F).var())


def fingerprint(image: RGB) -> Array:
    """A unit vector that resizing and compression hardly change."""
    reduced = geometry.reduce(image, max(1, min(image.shape[:2]) // (4 * _FINGERPRINT_SIDE)))
    grey = cv2.cvtColor(reduced, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_FINGERPRINT_SIDE, _FINGERPRINT_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1.5)).ravel()
    return detail / (np.sqrt((detail * detail).sum()) + 1e-3)
