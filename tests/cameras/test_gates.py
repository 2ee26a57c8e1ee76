import json
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

import morphset
from morphset.cameras import stand_ins
from morphset.cameras.effects import hairstyle
from morphset.cameras.effects.scene import encoded
from morphset.cameras.gates import BUILT_IN, Gate, allow_for_probe, draw_gate, eyes_in, gate_capture
from morphset.faces import regions
from morphset.faces.face import Landmarks
from morphset.faces.matchers import embed_image, get_matcher
from morphset.faces.store import pack, unpack
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes
from morphset.support.seeds import generator
from tests.helpers import face, pixels, probe

RECORDED = json.loads("""
{"profile":"kiosk", "seed":192226281819804, "size":[424, 560], "eye_distance":117.4179, "frame_width":3.5776,
"offset_x":-0.0352, "offset_y":-0.0355, "yaw":12.0365, "pitch":1.7335, "roll":-3.8718, "distance_metres":0.658,
"side_light":0.5275, "side_azimuth":53.1774, "overhead_light":2.569, "hall_brightness":0.3657, "hall_blur":0.1697,
"focus_pixels":1.3625, "motion_pixels":1.4284, "motion_angle":6.7908, "exposure_stops":-1.0867, "warmth":-0.127,
"tint":0.0164, "noise":0.0438, "jpeg_quality":88.0179}
""")


@cache
def probe_face(number):
    return morphset.Face.open(probe(number))


def drawn_for(gate, seed=0):
    return draw_gate(gate, generator(gate, seed))


def test_a_capture_is_a_function_of_the_face_and_the_recorded_draw():
    drawn = drawn_for("kiosk")
    again = gate_capture(morphset.Face.open(probe(1)), json.loads(json.dumps(drawn)))
    assert np.array_equal(gate_capture(probe_face(1), drawn), again)


@pytest.mark.parametrize(
    ("visit", "expected"),
    [
        ({}, [95, 93, 103, 63, 106, 106, 50, 91, 90, 26, 42, 34]),
        ({"visit": 1, "stand_in": "07"}, [107, 106, 105, 74, 107, 102, 73, 92, 78, 39, 48, 33]),
    ],
)
def test_a_recorded_capture_keeps_its_look(visit, expected):
    """If this fails, stored records no longer remake their images."""
    green = gate_capture(probe_face(1), RECORDED | visit)[..., 1]
    blocks = cv2.resize(green, (3, 4), interpolation=cv2.INTER_AREA).ravel().tolist()
    assert blocks == pytest.approx(expected, abs=1)


def test_a_built_in_gate_turns_no_head_so_far_that_it_bends():
    turns = [np.hypot(drawn["yaw"], drawn["pitch"]) for drawn in (drawn_for("kiosk", seed) for seed in range(50))]
    assert max(turns) == pytest.approx(12, abs=0.01)


def test_a_face_from_the_store_gives_the_same_capture_as_a_fresh_one(tmp_path):
    fresh = probe_face(2).reduced(90, 2.2)
    (tmp_path / "face.npz").write_bytes(pack(fresh.landmarks))
    landmarks, _ = unpack(tmp_path / "face.npz")
    drawn = drawn_for("e-gate")
    assert np.array_equal(gate_capture(replace(fresh, landmarks=landmarks), drawn), gate_capture(fresh, drawn))


def test_the_stand_ins_are_the_files_that_recorded_captures_need():
    images = sorted([*stand_ins.FOLDER.glob("*.jpg"), *stand_ins.FOLDER.glob("*.png")])
    index = json.dumps(json.loads((stand_ins.FOLDER / "index.json").read_bytes())).encode()
    assert sha256_bytes(b"".join(path.read_bytes() for path in images) + index)[:16] == "c46471b9b1e2ce97"


@pytest.mark.parametrize("gate", BUILT_IN)
def test_built_in_gates_have_60_to_120_pixels_between_the_eyes(gate):
    low, high = BUILT_IN[gate].eye_distance
    assert 60 <= low < high <= 120


@pytest.mark.parametrize("gate", BUILT_IN)
@pytest.mark.parametrize("number", [1, 6, 10, 15])
def test_a_capture_shows_the_person_with_the_eyes_where_the_draw_says(gate, number):
    drawn = drawn_for(gate, number)
    image = gate_capture(probe_face(number), drawn)
    found = Landmarks.find(image)
    seen, own = embed_image(image, ["sface"]), embed_image(probe_face(number).pixels, ["sface"])
    assert list(image.shape) == [drawn["size"][1], drawn["size"][0], 3]
    assert np.abs(regions.eye_centres(found.mesh) - eyes_in(drawn)).max() < 0.05 * drawn["eye_distance"]
    assert get_matcher("sface").score(seen["sface"], own["sface"]) > 0.5


@pytest.mark.parametrize("key", ["yaw", "pitch"])
def test_the_landmarker_sees_the_drawn_turn(key):
    drawn = drawn_for("e-gate")
    less, more = (Landmarks.find(gate_capture(face(5), drawn | {key: degrees})) for degrees in (-12, 12))
    assert getattr(more, key) - getattr(less, key) > 10


@pytest.mark.parametrize("end", [0, 1])
def test_every_key_works_at_the_ends_of_its_allowed_range(end):
    limits = {
        **{"eye_distance": (40, 240), "frame_width": (3, 6), "hall_brightness": (0.01, 2), "hall_blur": (0.03, 0.5)},
        **{"distance_metres": (0.35, 10), "yaw": (-20, 20), "pitch": (-20, 20), "roll": (-15, 15)},
        **{"focus_pixels": (0, 4), "motion_pixels": (0, 15), "exposure_stops": (-3, 2), "noise": (0, 0.3)},
    }
    extreme = Gate.model_validate({key: ends[end] for key, ends in limits.items()})
    with np.errstate(invalid="raise", divide="raise"):
        image = gate_capture(probe_face(1), draw_gate("extreme", generator(0), {"extreme": extreme}))
    assert image.std() > 5


def test_nothing_of_the_photo_outside_the_face_reaches_the_capture(monkeypatch):
    monkeypatch.setattr(stand_ins, "choose", lambda embedding, rng: "01")
    original = probe_face(1)
    (x, y), unit = original.eyes.mean(axis=0), geometry.span(original.eyes)
    kept = np.zeros(original.pixels.shape[:2], np.uint8)
    cv2.ellipse(kept, ((x, y + 0.35 * unit), (2.7 * unit, 3.4 * unit), 0), 1, cv2.FILLED)
    painted = replace(original, pixels=np.where(kept[..., None], original.pixels, np.uint8([0, 255, 0])))
    drawn = drawn_for("e-gate")
    assert np.array_equal(gate_capture(painted, drawn), gate_capture(original, drawn))


EYES = np.array([[150.0, 220.0], [250.0, 220.0]])


def restyled(person):
    """The face with another's hair, and the photo in the same frame."""
    rng = generator(0)
    stand_in = stand_ins.named(stand_ins.choose(stand_ins.embedding_of(person), rng))
    traveller = hairstyle.restyle(person, (400, 520), EYES, stand_in, rng)
    photo = geometry.cut_out(person.pixels, geometry.between(person.eyes, EYES), (400, 520))
    return encoded(traveller.light).astype(float), photo.astype(float)


def test_the_eyes_nose_and_mouth_stay_the_persons_own():
    image, photo = restyled(face(7))
    assert np.abs(image - photo)[205:345, 145:255].mean() < 2


@pytest.mark.parametrize("number", [1, 15])
def test_the_stand_ins_forehead_takes_the_persons_complexion(number):
    image, _ = restyled(face(number))
    assert image[125:140, 185:215].mean(axis=(0, 1)) == pytest.approx(face(number).skin, rel=0.3)


def test_spectacles_are_not_taken_for_hair():
    photo = pixels(5).copy()
    eyes = regions.eye_centres(Landmarks.find(photo).mesh).round().astype(int)
    for (x, y), outwards in zip(eyes.tolist(), (-1, 1), strict=True):
        cv2.ellipse(photo, (x, y), (100, 65), 0, 0, 360, (15, 15, 15), 12)
        cv2.line(photo, (x + outwards * 100, y), (x + outwards * 260, y), (15, 15, 15), 12)
    image, framed = restyled(morphset.Face.from_image(photo))
    rims = np.zeros((520, 400), bool)
    rims[185:255, 130:270] = framed[185:255, 130:270].max(axis=2) < 25
    assert image[rims].mean() < 30


def test_a_black_and_white_probe_gives_a_black_and_white_capture():
    grey = np.dstack([pixels(3)[..., 1]] * 3)
    image = gate_capture(morphset.Face.from_image(grey), drawn_for("corridor"))
    assert np.ptp(image, axis=2).max() == 0


def test_a_probe_near_its_enrolment_photo_gets_the_whole_draw():
    assert allow_for_probe(drawn_for("kiosk"), 0.2) == drawn_for("kiosk")


def test_a_distant_probe_gets_milder_pose_and_light():
    drawn = drawn_for("kiosk")
    milder = allow_for_probe(drawn, 0.4)
    assert milder["yaw"] == pytest.approx(drawn["yaw"] / 4, abs=1e-4)
    assert milder["overhead_light"] == pytest.approx(drawn["overhead_light"] / 4, abs=1e-4)
    assert milder["eye_distance"] == drawn["eye_distance"]


def test_an_unknown_gate_is_answered_with_the_choices():
    with pytest.raises(MorphsetError, match="kiosk"):
        draw_gate("kiosc", generator(0))


def test_a_draw_that_names_no_stand_in_gets_no_blemished_one(monkeypatch):
    chosen = []
    restyle = hairstyle.restyle
    monkeypatch.setattr(hairstyle, "restyle", lambda *given: chosen.append(given[3].name) or restyle(*given))
    for name in stand_ins.BLEMISHED:
        monkeypatch.setattr(stand_ins, "embedding_of", lambda _, name=name: stand_ins.named(name).embedding)
        for seed in range(6):
            gate_capture(probe_face(1), drawn_for("corridor", seed))
    assert len(set(chosen)) >= 5
    assert set(chosen).isdisjoint(stand_ins.BLEMISHED)
