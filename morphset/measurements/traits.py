"""What can be told about an image without looking for a morph."""

import cv2
import numpy as np

from morphset.faces.decode import open_image
from morphset.faces.detect import Detection
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

_METADATA = ("exif", "icc_profile", "xmp", "comment", "Software", "dpi", "photoshop")
_PRINT = 24


def traits_of(data: bytes, image: RGB, face: Detection | None) -> dict[str, float]:
    height, width = image.shape[:2]
    with open_image(data) as header:
        tables = list(getattr(header, "quantization", {}).values())
        metadata = {*_METADATA, *(getattr(header, "text", ()) if b"tEXt" in data[:4096] else ())} & header.info.keys()
        traits = {
            f"format {header.format} {header.mode}": 1.0,
            "metadata": sum(len(str(header.info[key])) for key in metadata),
            "jpeg quantisation": np.mean(tables[0]) if tables else 0.0,
        }
    rim = max(1, min(height, width) // 40)
    border = np.mean(
        [cv2.mean(part)[:3] for part in (image[:rim], image[-rim:], image[:, :rim], image[:, -rim:])], axis=0
    )
    traits |= {"width": width, "height": height, "file size": len(data)}
    traits |= dict(zip(("border red", "border green", "border blue"), border, strict=True))
    traits |= {"brightness": np.mean(cv2.mean(image)[:3]), "sharpness": sharpness(image, face.eyes if face else None)}
    if face:
        x, y = face.eyes.mean(axis=0) / (width, height)
        traits |= {"inter-eye distance": geometry.span(face.eyes), "eye x": x, "eye y": y}
    return {name: round(float(value), 5) for name, value in traits.items()}


def mid_face(image: RGB, eyes: Points | None) -> Array:
    """The nose and cheeks in grey, or the middle of an image that shows no face."""
    height, width = image.shape[:2]
    part = image[height // 4 : height * 3 // 4 + 1, width // 4 : width * 3 // 4 + 1]
    if eyes is not None:
        left, top, right, bottom = np.tile(eyes.mean(axis=0), 2) + geometry.span(eyes) * np.array([-0.7, 0.2, 0.7, 0.8])
        face = image[max(0, int(top)) : max(0, int(bottom)), max(0, int(left)) : max(0, int(right))]
        part = face if face.size else part
    return cv2.cvtColor(part, cv2.COLOR_RGB2GRAY)


def sharpness(image: RGB, eyes: Points | None) -> float:
    """The variance of the Laplacian over the mid-face."""
    return float(cv2.Laplacian(mid_face(image, eyes), cv2.CV_64F).var())


def fingerprint(image: RGB) -> Array:
    """A unit vector that resizing and compression hardly change."""
    grey = cv2.cvtColor(geometry.reduce(image, max(1, min(image.shape[:2]) // (4 * _PRINT))), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_PRINT, _PRINT), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1.5)).ravel()
    return detail / (np.sqrt((detail * detail).sum()) + 1e-3)
