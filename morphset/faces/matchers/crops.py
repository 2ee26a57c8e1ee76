"""The aligned crops that recognition networks are trained on."""

import cv2
import numpy as np

from morphset.faces.detect import LEVEL_ABOVE, Detection
from morphset.faces.landmarks import dlib_shape
from morphset.support import geometry
from morphset.support.arrays import RGB

ARCFACE_SIDE = 112
FIVE_POINTS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
"""Where ArcFace-style networks expect a detection's points in their 112 px crop."""


def five_point_crop(image: RGB, detection: Detection, side: int = ARCFACE_SIDE) -> RGB:
    matrix = geometry.fit(detection.points, FIVE_POINTS * side / ARCFACE_SIDE)
    return cv2.warpAffine(image, matrix, (side, side))


def dlib_chip(image: RGB, detection: Detection) -> RGB:
    import dlib

    if abs(geometry.tilt(detection.eyes)) > LEVEL_ABOVE:  # dlib's five landmarks are found on level faces only
        matrix = geometry.between(detection.eyes, np.array([[220.0, 260.0], [380.0, 260.0]]))
        image = geometry.cut_out(image, matrix, (600, 600))
        detection = detection.moved(matrix)
    return dlib.get_face_chip(np.ascontiguousarray(image), dlib_shape("dlib-5", image, detection))
