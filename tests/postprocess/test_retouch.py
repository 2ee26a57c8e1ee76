import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.face import Face, Landmarks
from morphset.faces.landmarks import Pose
from morphset.measurements.traits import sharpness
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.postprocess import icao
from morphset.postprocess.retouch.steps import STEPS, retouch
from morphset.rendering.frame import frame_for
from morphset.rendering.render import render
from morphset.support import geometry
from tests.helpers import difference, face, pixels

FRAME = frame_for((622, 800))


def without(step):
    return [name for name in STEPS if name != step]


def altered(number, change):
    """The same landmarks on changed pixels."""
    return Face.from_image(change(pixels(number).copy()), landmarks=Landmarks.find(pixels(number)))


def test_the_renderer_is_a_bicubic_warp():
    frame = frame_for((896, 1152))
    flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
    reference = cv2.warpAffine(face(1).pixels, frame.place(face(1)), frame.size, **flags)
    assert np.abs(morphset.portrait(face(1), frame.size).astype(int) - reference)[4:-4, 4:-4].max() <= 3


@pytest.mark.parametrize("make", [lambda: morphset.portrait(face(1)), lambda: morphset.morph(face(1), face(2))])
def test_both_classes_are_framed_within_the_icao_limits(make):
    marks = Landmarks.find(make())
    measured = icao.measure(marks.mesh, Pose(0, 0, 0), FRAME.size)
    assert icao.failures(measured) == []
    assert measured["eye_distance"] == pytest.approx(FRAME.eye_distance, abs=2)


def test_the_icao_limits_that_fail_are_named():
    measured = icao.measure(Landmarks.find(morphset.portrait(face(1))).mesh, Pose(0, 0, 0), FRAME.size)
    assert icao.failures(measured | {"roll": 9, "eye_distance": 80}) == ["roll", "eye_distance"]


def test_hair_and_background_are_the_holders():
    green = altered(2, lambda image: cv2.rectangle(image, (0, 0), (1024, 300), (0, 255, 0), -1))
    assert np.array_equal(morphset.morph(face(1), green)[:150], morphset.morph(face(1), face(2))[:150])


def test_a_fringe_leaves_no_ghost():
    brows = int(face(2).eyes[0, 1] - 0.42 * geometry.span(face(2).eyes))
    fringed = altered(2, lambda image: cv2.rectangle(image, (0, 0), (1024, brows), (25, 18, 12), -1))
    forehead = np.s_[245:270, 270:350]
    own = morphset.portrait(face(5))[forehead].mean()
    assert abs(morphset.morph(face(5), fringed)[forehead].mean() - own) < 0.06 * own
    assert morphset.morph(face(5), fringed, retouch=[])[forehead].mean() < 0.8 * own


@pytest.mark.parametrize("dark_holder", [True, False])
def test_no_colour_step_between_dark_and_light_skin(dark_holder):
    dark = altered(2, lambda image: (image * (0.5, 0.42, 0.38)).astype(np.uint8))
    a, b = (dark, face(2)) if dark_holder else (face(2), dark)
    matched, plain = (morphset.morph(a, b, retouch=steps)[200:660, 130:490] for steps in (STEPS, without("colour")))
    own = morphset.portrait(a)[200:660, 130:490]
    assert difference(matched, own) < 0.25 * difference(plain, own)


def test_one_catchlight_in_each_eye():
    def with_catchlight(number, shift):
        iris = Landmarks.find(pixels(number)).mesh[468].astype(int)

        def paint(image):
            cv2.circle(image, iris.tolist(), 20, (20, 20, 20), cv2.FILLED)
            return cv2.circle(image, (iris + shift).tolist(), 3, (255, 255, 255), cv2.FILLED)

        return altered(number, paint)

    def catchlights(steps):
        image = morphset.morph(with_catchlight(2, (-9, 0)), with_catchlight(5, (9, 0)), retouch=steps)
        x, y = Landmarks.find(morphset.morph(face(2), face(5))).mesh[468].astype(int)
        return cv2.connectedComponents((image[y - 4 : y + 5, x - 9 : x + 10, 1] > 85).astype(np.uint8))[0] - 1

    assert catchlights(["colour"]) == 2
    assert catchlights(without("align")) == 1


def test_texture_is_restored_to_that_of_the_sources():
    ratios = []
    pairs = [(n, n + 1) for n in range(1, 17, 2)]
    for a, b in pairs + [(b, a) for a, b in pairs]:
        sources = np.mean([sharpness(morphset.portrait(face(n)), FRAME.eyes) for n in (a, b)])
        morphs = (morphset.morph(face(a), face(b), retouch=steps) for steps in (STEPS, False))
        ratios.append([sharpness(image, FRAME.eyes) / sources for image in morphs])
    restored, blended = np.median(ratios, axis=0)
    assert blended < 0.62
    assert 0.85 < restored < 1.15


def test_aligning_brings_features_into_register():
    def misfit(steps):
        blend, _ = retouch(get_morpher("opencv").blend(face(2), face(5), Request(FRAME, 0.5, 1.0)), steps)
        warped = [
            render(blend, mix)[320:600, 200:420, 1].astype(float) for mix in (blend.holder_only(), blend.cross_fade())
        ]
        return difference(*(cv2.GaussianBlur(w, (0, 0), 2) - cv2.GaussianBlur(w, (0, 0), 10) for w in warped))

    assert misfit(["align"]) < 0.92 * misfit([])
