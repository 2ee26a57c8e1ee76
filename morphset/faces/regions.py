"""Which points of MediaPipe's mesh outline which part of the face. Left and right are as seen."""

import numpy as np

from morphset.support.arrays import Points

# fmt: off
OVAL = [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
        152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109]
EYES = ([33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246],
        [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466])
LIDS = ([130, 25, 110, 24, 23, 22, 26, 112, 243, 190, 56, 28, 27, 29, 30, 247],
        [359, 255, 339, 254, 253, 252, 256, 341, 463, 414, 286, 258, 257, 259, 260, 467])
IRISES = ([469, 470, 471, 472], [474, 475, 476, 477])
BROWS = ([70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276])
NOSTRILS = ([64, 48, 219, 218, 237, 239, 242, 99, 240], [294, 278, 439, 438, 457, 459, 462, 328, 460])
LIP_LINE = [61, 78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 291, 324, 318, 402, 317, 14, 87, 178, 88, 95]
CHEEKS = ([117, 118, 119, 100, 142, 36, 205, 50], [346, 347, 348, 329, 371, 266, 425, 280])
NOSE_BRIDGE = [193, 8, 417, 351, 248, 195, 3, 122]
# fmt: on
PUPILS = (468, 473)
CHIN = 152
EARS = [234, 454]
FACE_POINTS = 468
"""The points after these mark the irises, partly under the lids, so warping by them bends the eyes."""


def eye_centres(mesh: Points) -> Points:
    """Midway between each eye's corners, which unlike the pupils do not move with the gaze."""
    return np.array([(mesh[33] + mesh[133]) / 2, (mesh[362] + mesh[263]) / 2])
