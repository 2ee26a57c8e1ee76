import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from morphset.morphers.field import displacement_field, triangulate
from morphset.rendering.frame import frame_for

FRAME = frame_for((413, 531))


@given(st.integers(0, 10_000), st.integers(1, 300))
def test_triangles_are_delaunays(seed, count):
    points = np.random.default_rng(seed).uniform(10, 90, (count, 2))
    points = np.vstack([[[0, 0], [101, 1], [0, 100], [99, 103]], points])
    assert set(map(frozenset, triangulate(points).tolist())) == set(map(frozenset, Delaunay(points).simplices.tolist()))


def test_repeated_and_collinear_points_still_tile_the_plane():
    grid = np.array([(x, y) for x in range(6) for y in range(6)] * 2, float)
    a, b, c = grid[triangulate(grid)].transpose(1, 0, 2)
    assert np.isclose(np.abs(np.linalg.det(np.stack([b - a, c - a], axis=1))).sum() / 2, 25)


@given(st.integers(0, 10_000), st.floats(0, 1), st.sampled_from([2, 10, 60]))
def test_the_warp_never_folds(seed, shape, scatter):
    rng = np.random.default_rng(seed)
    a = rng.uniform(100, 330, (80, 2))
    field = displacement_field(a, a + rng.normal(0, scatter, a.shape), shape, FRAME)
    rows, columns = np.indices(FRAME.grid)
    nodes = np.dstack([columns, rows]) * FRAME.cell
    for along in (-shape, 1 - shape):
        source = nodes + along * field
        across, down = np.diff(source, axis=1), np.diff(source, axis=0)
        for x in (across[:-1], across[1:]):
            for y in (down[:, :-1], down[:, 1:]):
                assert (x[..., 0] * y[..., 1] - x[..., 1] * y[..., 0]).min() > 0


def test_the_field_is_the_landmarks_shift():
    a = np.array([[40, 50], [60, 50], [50, 70]], float) * FRAME.cell
    field = displacement_field(a, a + np.array([[3, 0], [0, -2], [1, 1]]), 0.0, FRAME)
    assert np.allclose(field[[50, 50, 70], [40, 60, 50]], [[3, 0], [0, -2], [1, 1]], atol=1e-4)
