import hashlib
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import morphset
from morphset.cameras.field import BUILT_IN, TEST_KINDS, TRAINING_KINDS, Camera, draw_camera, photograph
from morphset.cameras.settings import FieldCameras
from morphset.faces.matchers import embed_image
from morphset.support.errors import MorphsetError
from morphset.support.seeds import generator
from morphset.support.settings import parse
from tests.helpers import face


@pytest.fixture(scope="module")
def portrait():
    return morphset.portrait(face(3), (413, 531))


def finest_detail(image):
    grey = image[..., 1].astype(np.float32)
    return (grey - cv2.GaussianBlur(grey, (0, 0), 0.6)).ravel()


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_camera_keeps_the_face_and_changes_the_finest_detail(portrait, kind):
    image = photograph(portrait, draw_camera(kind, generator(kind)), seed=0)
    before, after = (embed_image(pixels, ["sface"])["sface"] for pixels in (portrait, image))
    assert before @ after > 0.9
    assert np.corrcoef(finest_detail(portrait), finest_detail(image))[0, 1] < 0.95


def test_a_recorded_camera_keeps_its_bytes():
    """If this fails, stored records no longer remake their images."""
    image = cv2.resize(generator(0).integers(256, size=(12, 12, 3), dtype=np.uint8), (64, 80))
    drawn = json.loads(json.dumps(draw_camera("tablet", generator(0)) | {"forwarded_quality": 80}))
    assert hashlib.sha256(photograph(image, drawn, seed=5).tobytes()).hexdigest()[:16] == "004a1a8f8ccd9c05"


@pytest.mark.parametrize("end", [0, 1])
def test_every_key_works_at_the_ends_of_its_allowed_range(portrait, end):
    limits = {"resolution": (0.3, 1), "focus_pixels": (0, 1.5), "denoising": (0, 12), "noise": (0, 10)}
    limits |= {"forwarded_quality": (30, 100), "gamma": (0.5, 2), "contrast": (-1, 1), "exposure_stops": (-1, 1)}
    extreme = Camera.model_validate({key: ends[end] for key, ends in limits.items()})
    image = photograph(portrait, draw_camera("extreme", generator(0), {"extreme": extreme}), seed=0)
    assert np.corrcoef(image.ravel(), portrait.ravel())[0, 1] > 0.8


def test_the_test_draws_only_kinds_that_training_never_does():
    trained, tested = ({FieldCameras().draw(for_test, n)["profile"] for n in range(40)} for for_test in (False, True))
    assert (trained, tested) == (TRAINING_KINDS.keys(), TEST_KINDS.keys())
    assert not trained & tested


def test_a_custom_camera_starts_from_its_base_and_survives_being_stored():
    given = {"test_cameras": "Ours", "custom": {"Ours": {"base": "webcam", "jpeg-quality": 70}}}
    settings = parse(FieldCameras, given, "recipe")
    drawn = settings.draw(True, 0)
    assert (drawn["profile"], drawn["jpeg_quality"], drawn["noise_pattern"]) == ("ours", 70, "coloured")
    assert FieldCameras.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cameras": ["fone"]}, "phone"),
        ({"cameras": ["booth"]}, "must be unseen"),
        ({"test_cameras": []}, "test_cameras"),
        ({"custom": {"ours": {"resolution": 2}}}, "from 0.3 to 1"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(MorphsetError, match=message):
        parse(FieldCameras, given, "recipe")


def test_the_page_names_every_key_and_kind():
    page = (Path(__file__).parents[2] / "docs/field.md").read_text(encoding="utf-8")
    assert [
        key for key in (*Camera.model_fields, *FieldCameras.model_fields, *BUILT_IN) if f"`{key}`" not in page
    ] == []
