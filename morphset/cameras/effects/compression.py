"""The camera saves its frame as a JPEG."""

import cv2

from morphset.support.arrays import RGB


def compress(image: RGB, quality: float) -> RGB:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, round(quality)])
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
