"""First hits against brute force."""

import itertools

import numpy as np
import pytest

from plantsim.core.base.arrays import ints, rotations, transformed, unit
from plantsim.core.base.errors import PlantSimError
from plantsim.core.collide.meshes import Copies
from plantsim.core.light.rays import SKY, SOIL
from plantsim.core.plant.organs import Shapes

ASKEW = np.array([[1.2, 0.3, 0, 0.1], [0, -0.8, 0.1, 0.9], [0, 0, 1.1, 0], [0, 0, 0, 1]])


def brute_force(corners, origin, direction):
    """The nearest triangle above the ground and its distance, by solving for each."""
    a, b, c = corners.transpose(1, 0, 2)
    sides = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=2)
    u, v, t = np.linalg.solve(sides, (origin - a)[..., None])[..., 0].T
    inside = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0) & (origin[2] + t * direction[2] > 0)
    t = np.where(inside, t, np.inf)
    return t.argmin(), t.min()


@pytest.mark.parametrize("tile", [None, (0.9, 0.7)])
def test_rays_end_where_brute_force_says(canopy_of, tile):
    random = np.random.default_rng(0)
    own = random.random((30, 1, 3)) + random.normal(0, 0.12, (30, 3, 3))
    leaves = random.normal(0, 0.07, (2, 5, 3, 3))
    triangles = np.arange(15).reshape(-1, 3)
    shapes = Shapes.joined([Shapes.single(s.reshape(-1, 3), triangles, part=1) for s in leaves])
    turn = rotations(unit(random.normal(size=(12, 3))), random.uniform(0, 6, 12))
    placing = random.random((12, 3)), turn, random.uniform(0.5, 2, 12)
    shoots = Copies(shapes, ints(np.arange(12) % 2), *placing, ints(30 + np.arange(12)))
    canopy = canopy_of(own, tile, shoots=shoots, matrix=ASKEW)

    copies = [
        origin + scale * leaves[k % 2] @ rotation.T
        for k, (origin, rotation, scale) in enumerate(zip(*placing, strict=True))
    ]
    corners = transformed(ASKEW, np.concatenate([own, *copies]))
    organ = np.r_[0:30, np.repeat(np.arange(30, 42), 5)]
    if tile:
        steps = itertools.product(range(-4, 5), repeat=2)
        corners = np.concatenate([np.add(corners, (i * tile[0], j * tile[1], 0)) for i, j in steps])
        organ = np.tile(organ, 81)

    origins, directions = random.random((120, 3)), random.normal(size=(120, 3))
    directions[:, 2] += np.sign(directions[:, 2]) * np.hypot(*directions[:, :2].T)
    directions[:10] = (0, 0, -1)
    directions = unit(directions)
    hits = canopy.first_hits(origins, directions)
    assert (hits.organ >= 30).sum() > 5 < (hits.organ < 0).sum()
    for ray, (origin, direction) in enumerate(zip(origins, directions, strict=True)):
        triangle, distance = brute_force(corners, origin, direction)
        if np.isinf(distance):
            assert hits.organ[ray] == (SOIL if direction[2] < 0 else SKY)
            continue
        assert hits.organ[ray] == organ[triangle]
        point = origin + distance * direction
        point[:2] = point[:2] % tile if tile else point[:2]
        assert hits.point[ray] == pytest.approx(point, abs=1e-5)
        normal = unit(np.cross(*(corners[triangle, 1:] - corners[triangle, 0])))
        assert hits.normal[ray] == pytest.approx(-np.sign(normal @ direction) * normal, abs=1e-4)


def test_a_level_ray_in_an_endless_gap_ends(canopy_of):
    canopy = canopy_of([[[0, 0, 0], [1, 0, 0], [0, 0.1, 1]]], (1, 1))
    assert canopy.first_hits([[0.5, 0.5, 0.5]], [[1, 0, 0]]).organ[0] == SKY


def test_triangles_without_area_are_never_met(canopy_of):
    canopy = canopy_of([[[0.5, 0.5, 1]] * 3, [[0, 0, 1], [1, 1, 1], [0.5, 0.5, 1]]] * 9, (1, 1))
    assert canopy.first_hits([[0.5, 0.5, 2]], [[0, 0, -1]]).organ[0] == SOIL


@pytest.mark.parametrize(
    ("corners", "tile", "cause"),
    [
        (np.eye(3) * 100, (0.01, 0.01), "at most 20,000,000 triangles"),
        (np.eye(3), (0.001, 1), "0.01 m or more"),
        (np.eye(3) * np.nan, None, "not a finite point"),
        (-np.eye(3), None, "above the ground"),
    ],
)
def test_what_cannot_be_traced_is_refused(canopy_of, corners, tile, cause):
    with pytest.raises(PlantSimError, match=cause):
        canopy_of([corners], tile)
