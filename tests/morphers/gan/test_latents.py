"""What is stored of an inversion. A stand-in for it gives the inter-eye distance of the face that it was shown."""

import os
import shutil

import numpy as np
import pytest

import morphset
from morphset.manifests.upgrade.latents import discard_unproven_latents, doubtful_latents
from morphset.morphers.gan.latents import latent_file, origin_of
from morphset.morphers.gan.morpher import GanMorpher
from tests.helpers import face, photo

pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def quick_inversion(monkeypatch):
    from morphset.morphers.gan import inversion, mobile_stylegan, morpher

    monkeypatch.setattr(morpher, "_in_memory", {})
    monkeypatch.setattr(mobile_stylegan, "default_generator", lambda: None)
    monkeypatch.setattr(inversion, "invert", lambda _, shown: np.array([shown.landmarks.eye_distance]))


def old_latent(root, number, time):
    path = latent_file(root / "latents", face(number).sha256)
    path.parent.mkdir(exist_ok=True)
    np.save(path, np.array([7.0]))
    os.utime(path, (time, time))
    return path


def old_cut_face(root, number, time):
    path = root / f".morphset/faces/cut/{face(number).sha256}.51.8-3.9.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time, time))


def test_a_stream_inverts_the_whole_photo(tmp_path, monkeypatch):
    def generate(self, holder, hidden, request):
        self.mixed_latent(holder, hidden, request)
        return holder

    monkeypatch.setattr(GanMorpher, "generate", generate)
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "cache"))
    (tmp_path / "photos").mkdir()
    for number in (1, 2):
        shutil.copy(photo(number), tmp_path / "photos")
    morphset.MorphStream(tmp_path / "photos", 128, morph_share=1, methods="gan", split="all", workers=1)[0]
    for number in (1, 2):
        path = latent_file(tmp_path / "cache/latents", face(number).sha256)
        assert np.load(path)[0] == pytest.approx(face(number).landmarks.eye_distance)
        assert origin_of(path).eye_distance == pytest.approx(face(number).landmarks.eye_distance)


def test_the_latent_of_a_smaller_copy_is_not_taken_for_the_photos(tmp_path):
    GanMorpher().latent(face(1).reduced(50, 3), tmp_path)
    assert GanMorpher().latent(face(1), tmp_path)[0] == face(1).landmarks.eye_distance


def test_a_latent_without_a_note_is_used_as_it_is(tmp_path):
    old_latent(tmp_path, 1, time=100)
    assert GanMorpher().latent(face(1), tmp_path / "latents")[0] == 7


def test_only_an_old_latent_that_came_after_a_cut_face_is_doubtful(tmp_path):
    for number in (1, 2, 4):
        old_cut_face(tmp_path, number, time=200)
    after = old_latent(tmp_path, 1, time=300)
    old_latent(tmp_path, 2, time=100)
    old_latent(tmp_path, 3, time=300)
    GanMorpher().latent(face(4), tmp_path / "latents")
    assert doubtful_latents(tmp_path) == [after]


def test_only_old_latents_that_no_image_needs_are_discarded(tmp_path):
    needed = old_latent(tmp_path, 1, time=100)
    old_latent(tmp_path, 2, time=100)
    GanMorpher().latent(face(3), tmp_path / "latents")
    discard_unproven_latents(tmp_path, in_use={face(1).sha256})
    assert set(tmp_path.glob("latents/*.npy")) == {needed, latent_file(tmp_path / "latents", face(3).sha256)}
