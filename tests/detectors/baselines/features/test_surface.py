import numpy as np

from morphset.detectors.baselines.features import surface
from morphset.detectors.baselines.features.face import AnalysedImage, analyse
from tests.helpers import difference, photo, pixels, save


def test_the_diffuse_map_loses_a_light_from_the_side(tmp_path):
    light = np.linspace(0.2, 1.0, pixels(1).shape[1])[:, None]
    lit = save((pixels(1) * light).astype(np.uint8), tmp_path / "lit.png")
    even, from_the_side = (AnalysedImage(file, "", analyse(photo(1))) for file in (photo(1), lit))
    left = difference(surface.diffuse_map(even), surface.diffuse_map(from_the_side))
    assert left < 0.15 * difference(even.crop, from_the_side.crop)


def test_normals_do_not_depend_on_the_pose():
    frontal = analyse(photo(1))
    turned = frontal.copy()
    x, depth, angle = frontal["mesh"][:, 0], frontal["depth"], np.radians(15)
    turned["mesh"][:, 0] = x * np.cos(angle) + depth * np.sin(angle)
    turned["depth"] = depth * np.cos(angle) - x * np.sin(angle)
    before, after = (surface.normal_map(AnalysedImage(photo(1), "", analysis)) for analysis in (frontal, turned))
    assert before[..., 0].std() > 0.2
    np.testing.assert_allclose(before, after, atol=1e-3)
