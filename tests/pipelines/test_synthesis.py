import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.matchers import BUILT_IN, embed_image, get_matcher
from morphset.pipelines import synthesis
from morphset.pipelines.synthesis import Candidate, Likeness, synthesise
from tests.helpers import pixels, read_rows

pytest.importorskip("torch")


def random_person(rng, photos=1):
    """About 2% of these pairs match by SFace, and none by dlib."""
    sface = rng.standard_normal((photos, 128))
    sface[:, 0] += 6.5
    return {"dlib": rng.standard_normal((photos, 128)), "sface": sface / np.linalg.norm(sface, axis=1, keepdims=True)}


@pytest.fixture
def drawn(monkeypatch):
    """Stands in for the generator, and lists what it was asked for."""
    candidates = []

    def draw_candidate(rng, probes):
        candidates.append(Candidate([rng.bytes(8) for _ in range(probes + 1)], random_person(rng, probes + 1)))
        return candidates[-1]

    monkeypatch.setattr(synthesis, "draw_candidate", draw_candidate)
    return candidates


def photos_and_table(folder):
    files = [folder / "subjects.csv", *folder.glob("*/*.jpg")]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_few_pairs_match_and_a_person_costs_no_more_as_the_count_grows():
    rng, likeness = np.random.default_rng(0), Likeness()
    accepted, draws = [], []
    while len(accepted) < 600:
        person = random_person(rng)
        draws.append(likeness.admit(person))
        if draws[-1]:
            accepted.append(person["sface"][0])
    similarities = np.inner(accepted, accepted)[np.triu_indices(600, 1)]
    assert np.mean(similarities > 0.4047) <= 0.01
    assert np.mean(draws[-300:]) > 0.7 * np.mean(draws[100:400])


def test_nobody_comes_twice_even_by_a_probe():
    rng, likeness = np.random.default_rng(0), Likeness()
    first, second = random_person(rng, 2), random_person(rng, 2)
    second["sface"][0] *= -1
    likeness.admit(first)
    again = {name: np.array([second[name][0], first[name][1]]) for name in BUILT_IN}
    assert not likeness.admit(again)
    assert likeness.admit(second)


def test_a_stopped_run_keeps_its_people_and_ends_as_an_unbroken_one(tmp_path, drawn):
    def stop_at_twenty(stage, done, total):
        if done == 20:
            raise KeyboardInterrupt

    synthesise(tmp_path / "whole", 30, workers=1)
    unbroken_draws = len(drawn)
    with pytest.raises(KeyboardInterrupt):
        synthesise(tmp_path / "stopped", 30, workers=1, report=stop_at_twenty)
    assert len({row["subject"] for row in read_rows(tmp_path / "stopped/subjects.csv")}) == 20
    synthesise(tmp_path / "stopped", 30, workers=1)
    assert photos_and_table(tmp_path / "stopped") == photos_and_table(tmp_path / "whole")
    assert len(drawn) <= 2 * unbroken_draws + 1


def test_a_folder_can_grow_and_a_lost_photo_comes_back(tmp_path, drawn):
    synthesise(tmp_path / "whole", 12, workers=1)
    synthesise(tmp_path / "grown", 6, workers=1)
    (tmp_path / "grown/probe/s0004_1.jpg").unlink()
    synthesise(tmp_path / "grown", 12, workers=1)
    assert photos_and_table(tmp_path / "grown") == photos_and_table(tmp_path / "whole")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"subjects": 4, "seed": 1}, "`seed=0` and `probes=2`"), ({"subjects": 2}, "already has 3 people")],
)
def test_a_folder_of_other_settings_is_left_alone(tmp_path, drawn, settings, message):
    synthesise(tmp_path, 3, workers=1)
    before = photos_and_table(tmp_path)
    with pytest.raises(morphset.MorphsetError, match=message):
        synthesise(tmp_path, workers=1, **settings)
    assert photos_and_table(tmp_path) == before


def test_someone_elses_folder_is_refused(tmp_path):
    (tmp_path / "subjects.csv").touch()
    with pytest.raises(morphset.MorphsetError, match="not empty"):
        synthesise(tmp_path, 1)


def test_real_workers_draw_frontal_people_who_match_only_their_own_probes(tmp_path):
    synthesise(tmp_path, 2, probes=1, seed=7, workers=2)
    rows = read_rows(tmp_path / "subjects.csv")
    assert [row["role"] for row in rows] == ["enrolment", "probe"] * 2
    assert not any(row["gender"] + row["age"] + row["ethnicity"] for row in rows)
    first, probe, second, _ = (morphset.Face.open(tmp_path / row["path"]) for row in rows)

    def distance(a, b):
        return get_matcher("dlib").score(*(embed_image(own.pixels, ["dlib"])["dlib"] for own in (a, b)))

    assert distance(first, probe) < 0.45
    assert distance(first, second) > 0.5085
    assert abs(first.landmarks.yaw) < 5
    assert abs(first.landmarks.yaw - probe.landmarks.yaw) > 1


def test_a_person_whose_photo_a_build_would_refuse_is_passed_over(monkeypatch):
    from morphset.morphers.gan import people

    monkeypatch.setattr(people, "enrol", lambda generator, rng: (None, pixels(1)))
    assert synthesis.draw_candidate(np.random.default_rng(0), probes=0).photos
    monkeypatch.setattr(people, "enrol", lambda generator, rng: (None, cv2.GaussianBlur(pixels(1), (0, 0), 8)))
    assert not synthesis.draw_candidate(np.random.default_rng(0), probes=0).photos
