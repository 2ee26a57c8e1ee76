import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.face import Landmarks
from morphset.faces.matchers import embed_image, get_matcher
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from tests.helpers import difference, face, photo, pixels, run, save

SIZE = (413, 531)
METHODS = ["landmark", "opencv", "average"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("retouch", [True, False])
def test_alpha_zero_and_a_face_with_itself_give_the_portrait(method, retouch):
    portrait = morphset.portrait(face(1), SIZE)
    assert portrait.shape == (531, 413, 3) and portrait.dtype == np.uint8
    assert np.array_equal(morphset.morph(face(1), face(2), 0, method, retouch, SIZE), portrait)
    assert np.array_equal(morphset.morph(face(1), morphset.Face.open(photo(1)), 0.5, method, retouch, SIZE), portrait)


def test_a_copy_in_another_file_gives_the_portrait_too():
    copy = morphset.Face.from_image(pixels(1))
    assert copy.sha256 != face(1).sha256
    assert difference(morphset.morph(face(1), copy, size=SIZE), morphset.portrait(face(1), SIZE)) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_alpha_is_the_hidden_identitys_share(method):
    hidden = embed_image(morphset.portrait(face(5), SIZE), ["sface"])["sface"]
    morphs = (morphset.morph(face(2), face(5), alpha, method, False, SIZE) for alpha in (0.1, 0.5, 0.9))
    low, even, high = (get_matcher("sface").score(embed_image(m, ["sface"])["sface"], hidden) for m in morphs)
    assert low + 0.1 < even < high - 0.05
    whole = morphset.morph(face(2), face(5), 1, method, False, SIZE)
    assert difference(whole[60:-60, 40:-40], morphset.portrait(face(5), SIZE)[60:-60, 40:-40]) < 0.1


def test_shape_and_texture_are_separate():
    def mesh(image):
        return Landmarks.find(image).mesh

    a, b = (morphset.portrait(face(n), SIZE) for n in (2, 3))
    reshaped = morphset.morph(face(2), face(3), retouch=False, size=SIZE, shape=1, texture=0)
    assert difference(mesh(reshaped), mesh(b)) < 0.6 * difference(mesh(a), mesh(b))
    assert np.abs(morphset.Face.from_image(reshaped).skin - face(2).skin).max() < 4


def test_supplied_landmarks_are_used_only_when_asked_for(tmp_path):
    def with_template(number, mouth_drop):
        points = Landmarks.find(pixels(number)).points68 + np.outer(np.arange(68) >= 48, [0, mouth_drop])
        (tmp_path / f"{number}.tem").write_text("68\r\n" + "".join(f"{x}\t{y}\r\n" for x, y in points) + "0\r\n")
        return save(pixels(number), tmp_path / f"{number}.bmp")

    def made(paths, method="landmark", template=True):
        return morphset.morph(*(morphset.Face.open(p, template) for p in paths), 0.5, method, False, SIZE)

    paths = [with_template(1, 0), with_template(2, 0)]
    assert difference(made(paths), made(paths, "opencv")) < 0.01
    with_template(2, 30)
    assert difference(made(paths), made(paths, "opencv")) > 0.1
    assert np.array_equal(made(paths, template=False), morphset.morph(face(1), face(2), retouch=False, size=SIZE))
    cv2.imwrite(str(paths[0]), geometry.reduce(pixels(1), 2)[..., ::-1])
    with pytest.raises(MorphsetError, match="does not lie on the face"):
        made(paths)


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
