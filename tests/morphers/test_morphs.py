from importlib.metadata import EntryPoint

import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.face import Landmarks
from morphset.faces.matchers import embed_image, get_matcher
from morphset.morphers import registry
from morphset.morphers.warping import LandmarkMorpher
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from tests.helpers import difference, face, photo, pixels, run, save

SIZE = (413, 531)
METHODS = ["landmark", "opencv", "average"]


def test_a_portrait_is_8_bit_rgb_of_the_size_asked_for():
    portrait = morphset.portrait(face(1), SIZE)
    assert portrait.shape == (531, 413, 3)
    assert portrait.dtype == np.uint8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("retouch", [True, False])
def test_alpha_zero_gives_the_portrait(method, retouch):
    morph = morphset.morph(face(1), face(2), alpha=0, method=method, retouch=retouch, size=SIZE)
    assert np.array_equal(morph, morphset.portrait(face(1), SIZE))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("retouch", [True, False])
def test_a_face_with_itself_gives_the_portrait(method, retouch):
    morph = morphset.morph(face(1), morphset.Face.open(photo(1)), method=method, retouch=retouch, size=SIZE)
    assert np.array_equal(morph, morphset.portrait(face(1), SIZE))


def test_a_copy_in_another_file_gives_the_portrait_too():
    copy = morphset.Face.from_image(pixels(1))
    assert copy.sha256 != face(1).sha256
    assert difference(morphset.morph(face(1), copy, size=SIZE), morphset.portrait(face(1), SIZE)) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_a_higher_alpha_looks_more_like_the_hidden_identity(method):
    hidden = embed_image(morphset.portrait(face(5), SIZE), ["sface"])["sface"]

    def likeness(alpha):
        morph = morphset.morph(face(2), face(5), alpha, method, retouch=False, size=SIZE)
        return get_matcher("sface").score(embed_image(morph, ["sface"])["sface"], hidden)

    assert likeness(0.1) + 0.1 < likeness(0.5) < likeness(0.9) - 0.05


@pytest.mark.parametrize("method", METHODS)
def test_alpha_one_gives_the_hidden_identity(method):
    middle = np.s_[60:-60, 40:-40]
    morph = morphset.morph(face(2), face(5), alpha=1, method=method, retouch=False, size=SIZE)
    assert difference(morph[middle], morphset.portrait(face(5), SIZE)[middle]) < 0.1


@pytest.fixture(scope="module")
def reshaped():
    return morphset.morph(face(2), face(3), retouch=False, size=SIZE, shape=1, texture=0)


def test_shape_alone_moves_the_landmarks(reshaped):
    holder = Landmarks.find(morphset.portrait(face(2), SIZE)).mesh
    hidden = Landmarks.find(morphset.portrait(face(3), SIZE)).mesh
    assert difference(Landmarks.find(reshaped).mesh, hidden) < 0.6 * difference(holder, hidden)


def test_shape_alone_keeps_the_holders_skin(reshaped):
    assert np.abs(morphset.Face.from_image(reshaped).skin - face(2).skin).max() < 4


def photo_with_template(folder, number, mouth_drop=0):
    """Its template holds dlib's 68 points, which the opencv method uses too."""
    points = Landmarks.find(pixels(number)).points68.copy()
    points[48:, 1] += mouth_drop
    lines = ["68", *(f"{x}\t{y}" for x, y in points), "0", ""]
    (folder / f"{number}.tem").write_text("\r\n".join(lines), "utf-8")
    return save(pixels(number), folder / f"{number}.bmp")


def morph_of(paths, method="landmark", template=True):
    holder = morphset.Face.open(paths[0], template)
    hidden = morphset.Face.open(paths[1], template)
    return morphset.morph(holder, hidden, method=method, retouch=False, size=SIZE)


def test_the_landmark_method_uses_templates(tmp_path):
    paths = [photo_with_template(tmp_path, 1), photo_with_template(tmp_path, 2)]
    assert difference(morph_of(paths), morph_of(paths, "opencv")) < 0.01


def test_an_edited_template_changes_the_morph(tmp_path):
    paths = [photo_with_template(tmp_path, 1), photo_with_template(tmp_path, 2, mouth_drop=30)]
    assert difference(morph_of(paths), morph_of(paths, "opencv")) > 0.1


def test_templates_are_used_only_when_asked_for(tmp_path):
    paths = [photo_with_template(tmp_path, 1), photo_with_template(tmp_path, 2, mouth_drop=30)]
    assert np.array_equal(morph_of(paths, template=False), morphset.morph(face(1), face(2), retouch=False, size=SIZE))


def test_a_template_of_a_photo_that_was_resized_is_refused(tmp_path):
    path = photo_with_template(tmp_path, 1)
    save(geometry.reduce(pixels(1), 2), path)
    with pytest.raises(MorphsetError, match="does not lie on the face"):
        morphset.Face.open(path, template=True)


def test_a_plug_in_cannot_replace_a_built_in_method(monkeypatch):
    impostor = EntryPoint("Landmark", "elsewhere:Impostor", registry.GROUP)
    monkeypatch.setattr(registry, "entry_points", lambda group: [impostor])
    registry.get_morpher.cache_clear()
    assert isinstance(registry.get_morpher("landmark"), LandmarkMorpher)


def test_another_package_can_add_a_morpher(tmp_path, monkeypatch):
    (tmp_path / "jaws.py").write_text(
        "from morphset.morphers.base import WarpingMorpher\n"
        "class Jaws(WarpingMorpher):\n"
        "    def points(self, a, b):\n"
        "        return a.landmarks.points68[:17], b.landmarks.points68[:17]\n"
    )
    (tmp_path / "jaws-1.dist-info").mkdir()
    (tmp_path / "jaws-1.dist-info/METADATA").write_text("Name: jaws\nVersion: 1\n")
    (tmp_path / "jaws-1.dist-info/entry_points.txt").write_text("[morphset.morphers]\njaws = jaws:Jaws\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    run("morph", photo(1), photo(2), "--method", "jaws", "-o", tmp_path / "m.png")
    made = cv2.imread(str(tmp_path / "m.png"))[..., ::-1]
    assert 0.1 < difference(made, morphset.morph(face(1), face(2))) < 8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"alpha": 1.5}, "from 0 to 1"),
        ({"alpha": float("nan")}, "from 0 to 1"),
        ({"method": "landmarks"}, "did you mean 'landmark'"),
        ({"size": (0, 100)}, "whole pixels"),
        ({"retouch": ["nose"]}, "choose from: align"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(MorphsetError, match=cause):
        morphset.morph(face(1), face(2), **settings)
