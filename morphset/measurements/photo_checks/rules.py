"""The limits of each measure, and what a photographer can do when one is passed.

A value is doubtful from its first limit on, and fails from its second, which may be the higher or the lower.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from morphset.measurements.photo_checks import backdrop, detail, features, framing, light
from morphset.measurements.photo_checks.view import View
from morphset.postprocess.icao import MOST_PITCH

FAILS_BELOW = 25
DOUBTFUL_BELOW = 50
"""Scores, from 0 to 100."""


@dataclass(frozen=True)
class Rule:
    value: Callable[[View], float]
    doubtful: float
    fail: float
    advice: str
    """It may hold `{value}`."""

    def score(self, value: float) -> int:
        """25 at the limit of failure, 50 at that of doubt, and 100 well inside it."""
        gap = self.doubtful - self.fail
        inside = (value - self.doubtful) / gap
        if inside < 0:
            return math.floor(max(DOUBTFUL_BELOW + inside * (DOUBTFUL_BELOW - FAILS_BELOW), 0))
        room = min(2, abs(self.doubtful / gap))  # so that an angle or a share of zero scores 100
        return math.floor(min(DOUBTFUL_BELOW + inside / room * (100 - DOUBTFUL_BELOW), 100))


_WASHED_OUT = "the photo is washed out; shade the lens from stray light, and raise the contrast"
_CAST = "the skin has {} cast; set the white balance for the lamps"
_COMPRESSED = "compression has left blocks or bands on the face; save the original at a JPEG quality of 80 or more"
_IRIS_HIDDEN = "an iris cannot be seen; ask for open eyes, and clear them of hair, glare or a cover"
_MOUTH_HIDDEN = "the lips cannot be seen; take away whatever covers the mouth"

RULES = {
    "Sharpness": [
        Rule(detail.sharpness, 1.85, 1.68, "the face is blurred; focus on the eyes, and use a tripod or a flash")
    ],
    "Luminance": [
        Rule(light.brightness, 75, 52, "the face is too dark; add light, or raise the exposure"),
        Rule(light.brightness, 234, 247, "the face is too bright; lower the exposure"),
    ],
    "UnderExposurePrevention": [
        Rule(light.share_black, 0.1, 0.25, "{value:.0%} of the nose and cheeks is black; add light")
    ],
    "OverExposurePrevention": [
        Rule(light.share_white, 0.1, 0.25, "{value:.0%} of the nose and cheeks is burnt out; lower the exposure")
    ],
    "DynamicRange": [
        Rule(light.contrast, 0.56, 0.48, _WASHED_OUT),
        Rule(light.levels_used, 63, 52, "the face has only {value:.0f} levels of brightness; add light or contrast"),
    ],
    "IlluminationUniformity": [
        Rule(light.evenness, 0.78, 0.68, "one side of the face is in shadow; light both sides alike")
    ],
    "NaturalColour": [
        Rule(light.colour_variety, 0.008, 0.006, "the photo has no colour, or only one; take it in colour"),
        Rule(light.redness, 0.08, 0.045, "the skin looks grey, green or blue; set the white balance for the lamps"),
        Rule(light.red_cast, 0.52, 0.6, _CAST.format("a red")),
        Rule(light.yellow_cast, -0.11, -0.17, _CAST.format("a blue or violet")),
        Rule(light.yellow_cast, 0.38, 0.47, _CAST.format("a yellow or orange")),
    ],
    "CompressionArtifacts": [
        Rule(detail.blockiness, 1.5, 2.5, _COMPRESSED),
        Rule(detail.banding, 0.25, 0.38, _COMPRESSED),
    ],
    "BackgroundUniformity": [
        Rule(backdrop.share_plain, 0.6, 0.35, "the background is not plain; use a bare wall or a backdrop")
    ],
    "EyesOpen": [Rule(features.eye_opening, 0.08, 0.06, "an eye is closed; ask for both eyes open")],
    "EyesVisible": [
        Rule(features.iris_contrast, 0.27, 0.2, _IRIS_HIDDEN),
        Rule(features.iris_edge, 0.15, 0.09, _IRIS_HIDDEN),
        Rule(features.eye_brightness, 0.56, 0.48, "the eyes are dark; take off tinted glasses, or light the eyes"),
    ],
    "MouthClosed": [Rule(features.mouth_opening, 0.11, 0.2, "the mouth is open; ask for closed lips")],
    "MouthOcclusionPrevention": [
        Rule(features.lip_line, 0.17, 0.11, _MOUTH_HIDDEN),
        Rule(features.lip_redness, 0.45, 0.3, _MOUTH_HIDDEN),
    ],
    "FaceOcclusionPrevention": [
        Rule(features.share_covered, 0.12, 0.25, "something covers the nose or a cheek; take it away")
    ],
    "ExpressionNeutrality": [
        Rule(lambda view: view.pose.smile, 0.5, 0.7, "the person is smiling; ask for a neutral expression")
    ],
    "HeadPose": [
        Rule(framing.yaw, 8, 14, "the head is turned by {value:.0f} degrees; ask the person to face the camera"),
        Rule(framing.pitch, MOST_PITCH, 16, "the chin is raised by {value:.0f} degrees; lower it, or raise the camera"),
        Rule(framing.pitch, -MOST_PITCH, -16, "the chin is lowered; raise it, or lower the camera to the eyes"),
        Rule(framing.roll, 8, 11, "the head is tilted by {value:.0f} degrees; level the head or the camera"),
    ],
    "InterEyeDistance": [
        Rule(framing.eye_distance, 90, 60, "the eyes are {value:.0f} px apart, not 90; move closer, or use more pixels")
    ],
    "HeadSize": [
        Rule(framing.head_size, 0.2, 0.1, "the head is small in the photo; move closer, or zoom in"),
        Rule(framing.head_size, 1.0, 1.15, "the head is too large for the photo; step back"),
    ],
    "CropOfTheFaceImage": [
        Rule(framing.margin, 0.05, -0.03, "the photo's edge cuts or touches the face; step back, and centre the head"),
        Rule(framing.room_above, 1.45, 1.25, "the top of the head is cut off; leave room above it"),
    ],
}
"""By the names of ISO/IEC 29794-5, in the order in which faults are told: those that cause others come first."""
SINGLE_FACE = "SingleFacePresent"
MEASURES = (SINGLE_FACE, *RULES)
FINE_DETAIL = ("Sharpness", "CompressionArtifacts", "EyesVisible", "MouthOcclusionPrevention")
"""The measures that need a passport's resolution."""
EXPOSURE = ("Luminance", "UnderExposurePrevention", "OverExposurePrevention", "DynamicRange")
