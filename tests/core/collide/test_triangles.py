"""The triangle test against exact distances.

Corners lie on a small integer grid, where coplanar, touching and degenerate pairs are the rule.
"""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from plantsim.core.base.arrays import ints
from plantsim.core.collide.detect import colliding
from plantsim.core.collide.meshes import scene_of_triangles
from plantsim.core.collide.scene import Exemptions

PAIRS = np.array(list(itertools.combinations(range(9), 2))).T
TRIPLES = np.array(list(itertools.combinations(range(9), 3))).T


def distances(a, b):
    """Between integer triangles (n, 3, 3), as that from 0 to the hull of their differences.

    The nearest point of a hull lies on a corner, an edge or a face, so one of their normals shows
    the whole gap. All products are integers, so contact is decided exactly.
    """
    points = (a[:, :, None] - b[:, None]).reshape(-1, 9, 3)
    p, q = points[:, PAIRS[0]], points[:, PAIRS[1]]
    u, v, w = (points[:, k] for k in TRIPLES)
    faces = np.cross(v - u, w - u)
    axes = np.concatenate([points, np.cross(np.cross(q - p, p), q - p), faces, -faces], axis=1)
    gaps = (axes @ points.transpose(0, 2, 1)).min(axis=2)
    return np.maximum((gaps / np.maximum(np.linalg.norm(axes, axis=2), 1)).max(axis=1), 0)


def meet(a, b, clearance=0.0, spacing=20.0):
    """Which pairs the detector reports, with each pair in a cell of its own."""
    cell = np.stack(np.unravel_index(np.arange(len(a)), (32, 32, 32)), axis=1) * spacing
    corners = np.stack([a, b], axis=1) + cell[:, None, None]
    scene = scene_of_triangles(corners, np.arange(6 * len(a)), np.arange(2 * len(a)))
    return np.isin(np.arange(len(a)), colliding(scene, clearance) // 2)


@pytest.mark.parametrize("grid", [(2, 2, 2), (3, 3, 3), (6, 6, 1), (7, 1, 1), (6, 6, 2), (7, 7, 7)])
@pytest.mark.parametrize("tilted", [False, True])
def test_contact_and_clearance_are_exact(grid, tilted):
    a, b = np.random.default_rng(sum(grid)).integers(0, grid, (2, 3000, 3, 3))
    a[:300, 2], b[200:500, 1], a[500:600] = a[:300, 1], b[200:500, 0], a[500:600, :1]
    exact = distances(a, b)
    assert 0.1 < (exact == 0).mean() < 0.95
    if tilted:
        turn = Rotation.random(len(a), 1).as_matrix()
        a, b = a @ turn, b @ turn
    assert np.array_equal(meet(a, b), exact == 0)
    for clearance in (0.1234, 0.6789):
        assert np.array_equal(meet(a, b, clearance), exact < clearance)


corners = st.lists(st.integers(-4, 4), min_size=18, max_size=18)


@settings(deadline=None, max_examples=200, derandomize=True, database=None)
@given(corners, st.sampled_from([1e-4, 1e-2, 1, 1e3]), st.integers(0, 1000))
def test_any_pair_at_any_size_and_tilt(numbers, size, seed):
    a, b = np.reshape(numbers, (2, 1, 3, 3))
    turn = Rotation.random(None, seed).as_matrix() * size
    assert meet(a @ turn, b @ turn)[0] == (distances(a, b)[0] == 0)


@pytest.mark.parametrize("lift", [1e-8, 1e-6, 1e-4])
def test_nearly_coplanar_triangles(lift):
    a = np.array([[[0, 0, 0], [1, 0, 0], [0, 1, 0]]] * 2, float)
    b = 0.1 + 0.5 * a
    b[0, :, 2], b[1, :, 2] = (lift, lift, 2 * lift), (-lift, lift, lift)
    assert meet(a, b).tolist() == [False, True]


@pytest.mark.parametrize(
    ("radius", "fused_below", "bearer", "individual", "collides"),
    [
        (0.26, -math.inf, 0, 0, False),
        (0.24, -math.inf, 0, 0, True),
        (0.26, -math.inf, -1, 0, True),
        (0.0, 0.51, -1, 0, False),
        (0.0, 0.49, -1, 0, True),
        (0.0, 0.51, -1, 1, True),
    ],
)
def test_a_crossing_is_exempt_only_if_all_of_it_is(
    radius, fused_below, bearer, individual, collides
):
    """The two cross along the Z axis from -0.5 to 0.5."""
    wall = [[0, -9, -5], [0, 9, -5], [0, 0, 9]]
    fin = [[-1, 0, 0], [1, 0, -1], [1, 0, 1]]
    exemptions = Exemptions(
        bearer=ints([-1, bearer]),
        joint=np.zeros((2, 3)),
        joint_radius=np.array([0, radius]),
        nest=ints([-1, -1]),
        individual=ints([0, individual]),
        fused_below=fused_below,
    )
    for order in ([0, 1], [1, 0]):
        scene = scene_of_triangles(wall + fin, np.arange(6), [0, 1], order, exemptions)
        assert len(colliding(scene)) == collides
