from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.spoilings import HARMLESS, SPOILINGS
from morphset.faces import regions
from morphset.faces.decode import read_image
from morphset.faces.face import Landmarks
from morphset.measurements.photo_checks.checking import check_face, check_image
from morphset.measurements.photo_checks.rules import MEASURES, RULES
from tests.helpers import LONDON, needs_london, pixels


@cache
def good(number):
    image = cv2.resize(pixels(number), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    return image, Landmarks.find(image)


def test_a_good_photo_passes_every_measure():
    checked = check_image(good(1)[0])
    assert (checked.verdict, checked.reasons) == ("pass", [])
    assert tuple(checked.scores) == MEASURES


@pytest.mark.parametrize("name", SPOILINGS)
def test_a_spoilt_photo_fails_by_the_right_measure(name):
    image, landmarks = good(1)
    checked = check_image(SPOILINGS[name].spoil(image, landmarks.mesh))
    assert "fail" in [checked.faults.get(measure) for measure in SPOILINGS[name].measures], checked.reasons


@pytest.mark.parametrize("name", HARMLESS)
def test_glasses_a_headscarf_and_a_cheap_camera_are_no_faults(name):
    image, landmarks = good(1)
    assert check_image(HARMLESS[name](image, landmarks.mesh)).reasons == []


def test_darker_skin_in_the_same_light_is_no_fault():
    image, landmarks = good(1)
    eyes = [np.rint(landmarks.mesh[outline]).astype(np.int32) for outline in regions.EYES]
    skin = cv2.fillPoly(np.ones(image.shape[:2], np.uint8), eyes, 0)[..., None]
    darker = np.where(skin, image * (0.28, 0.24, 0.2), image).astype(np.uint8)
    assert check_face(darker, landmarks.mesh, landmarks.pose).reasons == []


def test_pose_and_expression_have_three_verdicts():
    image, landmarks = good(1)

    def faults(**pose):
        return check_face(image, landmarks.mesh, landmarks.pose._replace(**pose)).faults

    assert faults(pitch=8.0) == {}
    assert faults(pitch=-12.0) == {"HeadPose": "doubtful"}
    assert faults(yaw=-20.0, smile=0.6) == {"HeadPose": "fail", "ExpressionNeutrality": "doubtful"}


def test_a_score_crosses_50_and_25_at_its_limits():
    for rule in (rule for rules in RULES.values() for rule in rules):
        step = (rule.doubtful - rule.fail) / 1000
        assert rule.score(rule.doubtful + step) >= 50 > rule.score(rule.doubtful - step)
        assert rule.score(rule.fail + step) >= 25 > rule.score(rule.fail - step)


def test_nobody_or_two_people_fail():
    image = good(1)[0]
    for wrong in (np.zeros_like(image), np.hstack([image, good(2)[0]])):
        assert check_image(wrong).faults == {"SingleFacePresent": "fail"}


@needs_london
def test_dark_skin_and_beards_pass_and_open_smiles_do_not():
    for name in ("037", "041", "043", "044", "126", "137"):
        assert check_image(read_image(LONDON / f"neutral/{name}_03.jpg")).reasons == []
    assert "MouthClosed" in check_image(read_image(LONDON / "smiling/002_08.jpg")).faults
