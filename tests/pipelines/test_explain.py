import cv2
import numpy as np
import pytest

import morphset
from morphset.faces.face import Landmarks
from morphset.morphers.base import Request
from morphset.pipelines.explain import explain, stages, tile
from morphset.pipelines.single_image import blend_faces
from morphset.postprocess.retouch.steps import STEPS
from morphset.rendering.frame import frame_for
from tests.helpers import difference, face

SIZE = (413, 531)


@pytest.fixture(scope="module")
def blend():
    return blend_faces(face(2), face(3), "landmark", Request(frame_for(SIZE), shape=0.5, texture=0.5))


@pytest.fixture(scope="module")
def panels(blend):
    return stages(blend, face(3), STEPS)


@pytest.mark.parametrize(("caption", "retouch"), [("blended", False), ("spliced", ["hair"]), ("retouched", True)])
def test_a_morph_panel_is_the_morph_at_that_stage(panels, caption, retouch):
    assert np.array_equal(panels[caption], morphset.morph(face(2), face(3), retouch=retouch, size=SIZE))


@pytest.mark.parametrize(("caption", "number"), [("holder", 2), ("hidden identity", 3)])
def test_a_source_panel_is_the_portrait_with_a_mesh_on_the_face(panels, caption, number):
    changed = (panels[caption] != morphset.portrait(face(number), SIZE)).any(axis=2)
    assert changed[250:350, 160:250].mean() > 0.3
    assert not changed[:60].any()


@pytest.mark.parametrize(("caption", "own", "other"), [("holder, warped", 2, 3), ("hidden identity, warped", 3, 2)])
def test_a_warped_panel_has_one_persons_colours(panels, caption, own, other):
    from_own = difference(panels[caption], morphset.portrait(face(own), SIZE))
    from_other = difference(panels[caption], morphset.portrait(face(other), SIZE))
    assert 0 < from_own < 0.5 * from_other


def test_the_warped_panels_share_one_shape(panels):
    def gap(first, second):
        return difference(Landmarks.find(first).mesh, Landmarks.find(second).mesh)

    before = gap(morphset.portrait(face(2), SIZE), morphset.portrait(face(3), SIZE))
    assert gap(panels["holder, warped"], panels["hidden identity, warped"]) < 0.6 * before


def test_the_weight_panel_is_zero_outside_the_face_only(panels):
    zero = cv2.applyColorMap(np.zeros((1, 1), np.uint8), cv2.COLORMAP_VIRIDIS)[0, 0, ::-1]
    weighted = (panels["weight of the other's detail"] != zero).any(axis=2)
    assert weighted[250:350, 160:250].all()
    assert not weighted[:60].any()


def test_the_picture_shows_the_eight_stages_in_two_rows(blend, panels):
    rows = np.vsplit(explain(blend, face(3), STEPS), 2)
    shown = [part for row in rows for part in np.hsplit(row, 4)]
    for part, (caption, image) in zip(shown, panels.items(), strict=True):
        assert np.array_equal(part, tile(image, caption)), caption
