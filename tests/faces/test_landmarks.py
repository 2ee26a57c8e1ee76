import numpy as np
import pytest

from morphset.faces import regions
from morphset.faces.store import pack, unpack
from tests.helpers import face

NOSE_TIP = 4


def test_the_nose_is_nearer_than_the_ears():
    marks = face(1).landmarks
    assert 0.8 < (marks.depth[regions.EARS].mean() - marks.depth[NOSE_TIP]) / marks.eye_distance < 2


def test_depth_scales_with_the_points():
    marks = face(1).landmarks
    assert marks.moved(np.array([[0, -0.5, 7], [0.5, 0, 3]])).depth == pytest.approx(marks.depth / 2)


def test_the_store_keeps_the_points_and_the_pose(tmp_path):
    marks = face(1).landmarks
    (tmp_path / "face.npz").write_bytes(pack(marks))
    stored, _ = unpack(tmp_path / "face.npz")
    assert np.array_equal(stored.mesh, marks.mesh)
    assert np.array_equal(stored.points68, marks.points68)
    assert (stored.yaw, stored.pitch) == (marks.yaw, marks.pitch)
