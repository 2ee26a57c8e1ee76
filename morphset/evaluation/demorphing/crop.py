"""The one face crop in which outputs and truths are compared, whatever frame or size each came in."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.decode import PhotoRejected
from morphset.faces.detect import Detection
from morphset.faces.face import Landmarks
from morphset.faces.matchers import embed_image
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

SIZE = (224, 256)
"""From the brows to the chin and from cheek to cheek, which even a face detector's tight box holds."""
_EYES_AND_MOUTH = np.array([[58.5, 76], [164.5, 76], [111.5, 194]], np.float32)
_FIVE_POINTS = np.array([[58.5, 76], [164.5, 76], [111.5, 136], [68.5, 194], [154.5, 194]])
_MOUTH_CORNERS = [61, 291]
_MOST_PSNR = 100.0
"""Stands in for the infinity of equal images."""
_MOST_CORRECTION = 8.0
"""How far, in pixels, the fine alignment may move a corner of the crop."""
_FINE_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-5)


@dataclass(frozen=True)
class FaceCrop:
    image: RGB
    matrix: Array
    """From the image into the crop. It is affine, so it also undoes a face box that was squashed into a square."""
    embedding: Array | None
    """None if no face was found. The crop is then the whole image."""

    @classmethod
    def of(cls, image: RGB, matcher: str) -> "FaceCrop":
        try:
            matrix = cv2.getAffineTransform(_eyes_and_mouth(image).astype(np.float32), _EYES_AND_MOUTH)
        except PhotoRejected:
            resized = cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)
            return cls(resized, np.eye(2, 3), None)
        # The matcher sees the crop alone, so that an output gains nothing from the hair that it has copied.
        # On black, other people score as they do in whole portraits, so the dataset's threshold still holds.
        margin = SIZE[0] // 2
        framed = np.pad(_cut(image, matrix), ((margin, margin), (margin, margin), (0, 0)))
        detection = Detection(_FIVE_POINTS + margin, width=SIZE[0], score=1.0)
        return cls(image, matrix, embed_image(framed, [matcher], detection)[matcher])

    @property
    def pixels(self) -> RGB:
        return _cut(self.image, self.matrix)

    def similarity(self, embedding: Array | None) -> float:
        if self.embedding is None or embedding is None:
            return 0.0
        return float(self.embedding @ embedding)

    def quality(self, truth: RGB) -> tuple[float, float]:
        """SSIM and PSNR against a truth's crop."""
        from skimage.metrics import structural_similarity

        pixels = self._laid_on(truth)
        ssim = structural_similarity(
            pixels.astype(np.float32), truth.astype(np.float32), channel_axis=2, data_range=255
        )
        return float(ssim), min(cv2.PSNR(pixels, truth), _MOST_PSNR)

    def _laid_on(self, truth: RGB) -> RGB:
        """Landmarks are good to a pixel or two, which SSIM would count as damage. The pixels settle the rest."""
        pixels = self.pixels
        if self.embedding is None or np.array_equal(pixels, truth):
            return pixels
        greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (truth, pixels)]
        with suppress(cv2.error):  # it does not converge on images that have little in common
            start = np.eye(2, 3, dtype=np.float32)
            _, back = cv2.findTransformECC(*greys, start, cv2.MOTION_AFFINE, _FINE_STEPS, None, 5)
            corners = np.array([[0, 0], [SIZE[0], 0], [0, SIZE[1]], SIZE], float)
            if np.abs(geometry.apply(back, corners) - corners).max() <= _MOST_CORRECTION:
                return _cut(self.image, geometry.invert(back) @ np.vstack([self.matrix, [0, 0, 1]]))
        return pixels


def _eyes_and_mouth(image: RGB) -> Points:
    """A face that fills its image is found more surely with a border around it."""
    border = max(image.shape[:2]) // 4
    mesh = Landmarks.find(cv2.copyMakeBorder(image, *[border] * 4, cv2.BORDER_CONSTANT, value=(128,) * 3)).mesh - border
    return np.vstack([regions.eye_centres(mesh), mesh[_MOUTH_CORNERS].mean(axis=0)])


def _cut(image: RGB, matrix: Array) -> RGB:
    """An image that must shrink is blurred first, as much as keeps it from aliasing."""
    shrinking = 1 / np.sqrt(abs(np.linalg.det(matrix[:, :2])))
    if 1.1 < shrinking < np.inf:
        image = cv2.GaussianBlur(image, (0, 0), 0.5 * np.sqrt(shrinking**2 - 1))
    return cv2.warpAffine(image, matrix, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
