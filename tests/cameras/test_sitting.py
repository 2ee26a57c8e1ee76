import cv2
import numpy as np
import pytest

import morphset
from morphset.cameras.gates import eyes_in, gate_capture
from morphset.cameras.settings import Gates
from morphset.cameras.sitting import MOST_PEOPLE, compare_sittings, surround
from tests.helpers import face, probe


@pytest.fixture(scope="module")
def sample():
    """Of the sample's people: (enrolment, probe) surrounds, and (enrolment, capture) surrounds."""
    with_probes, with_captures = [], []
    for number in range(1, 17):
        enrolment = surround(face(number).pixels, face(number).eyes)
        other = morphset.Face.open(probe(number))
        (drawn,) = Gates(captures=1).draws(number)
        with_probes.append((enrolment, surround(other.pixels, other.eyes)))
        with_captures.append((enrolment, surround(gate_capture(other, drawn), eyes_in(drawn))))
    return with_probes, with_captures


@pytest.mark.parametrize("count", [1, 2, 4, 8, 16])
def test_probes_with_the_enrolments_hair_share_its_sitting(sample, count):
    with_probes, _ = sample
    assert compare_sittings(with_probes[:count]).shared


@pytest.mark.parametrize("count", [4, 8, 16])
def test_gate_captures_do_not(sample, count):
    _, with_captures = sample
    assert not compare_sittings(with_captures[:count]).shared


def made_up(count, own_share, rng):
    """Random surrounds, each probe with the correlation `own_share` to its enrolment photo."""
    enrolments, noise = rng.standard_normal((2, count, 100)) / 10
    probes = own_share * enrolments + np.sqrt(1 - own_share**2) * noise
    return list(zip(enrolments, probes, strict=True))


@pytest.mark.parametrize("count", [4, 10, 40])
def test_chance_is_seldom_taken_for_a_shared_sitting(count):
    rng = np.random.default_rng(0)
    assert np.mean([compare_sittings(made_up(count, 0, rng)).shared for _ in range(300)]) < 0.03


def test_a_faint_likeness_counts_among_many_people():
    sitting = compare_sittings(made_up(4000, 0.15, np.random.default_rng(0)))
    assert sitting.shared
    assert sitting.people == MOST_PEOPLE
    assert f"AUC {sitting.auc:.2f} over 200 people" in sitting.explanation


def test_one_backdrop_for_everybody_gives_nobody_away():
    rng = np.random.default_rng(0)
    backdrop = rng.standard_normal(100) / 10
    people = [(backdrop + enrolment / 3, backdrop + other / 3) for enrolment, other in made_up(100, 0, rng)]
    assert not compare_sittings(people).shared


def test_the_explanation_admits_to_too_few_people():
    assert "too few people" in compare_sittings(made_up(2, 0.9, np.random.default_rng(0))).explanation


def test_nobody_shares_nothing():
    assert not compare_sittings([]).shared


def test_the_surround_ignores_the_face_the_exposure_and_the_scale():
    person = face(1)
    changed = (person.pixels * 0.6).astype(np.uint8)
    cv2.circle(changed, person.eyes.mean(axis=0).astype(int).tolist(), 200, (255, 0, 0), cv2.FILLED)
    halved = cv2.resize(changed, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert surround(halved, person.eyes / 2) @ surround(person.pixels, person.eyes) > 0.99


def test_a_blank_photo_has_a_finite_surround():
    assert np.isfinite(surround(np.zeros((200, 200, 3), np.uint8), np.array([[80.0, 90], [120, 90]]))).all()
