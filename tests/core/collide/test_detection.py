import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from plantsim.core.base.arrays import ints, rotations
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.collide.hierarchy import DEEPEST
from plantsim.core.collide.meshes import Copies, Tier, crossings, level_boxes, scene_of_triangles
from plantsim.core.collide.scene import Scene
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.mesh.surface import Surface
from plantsim.core.plant.organs import Shapes
from plantsim.core.spatial.components import mesh_components


def soup(random, count, size=0.08):
    return random.random((count, 1, 3)) + size * random.normal(size=(count, 3, 3))


def scene_of(corners, organ, **more):
    return scene_of_triangles(corners, np.arange(3 * len(corners)), organ, **more)


def every_crossing(oracle, corners, organ):
    low, high = corners.min(axis=1), corners.max(axis=1)
    overlap = ((low[:, None] <= high) & (high[:, None] >= low)).all(axis=2)
    i, j = np.nonzero(overlap & (organ[:, None] < organ))
    crossing = oracle.piercings(corners[i], corners[j])[1].any(axis=1)
    return np.stack([i, j], axis=1)[crossing]


def as_set(pairs):
    return set(map(tuple, pairs.tolist()))


@pytest.mark.parametrize(("size", "away"), [(1, 0), (1e-2, 0), (1e3, 0), (1, 1e5)])
def test_all_crossing_triangles_of_a_soup_are_found(oracle, size, away):
    random = np.random.default_rng(3)
    corners, organ = soup(random, 900) * size + away, random.integers(-20, 20, 900) * 7
    found = crossings(scene_of(corners, organ, tiller=organ % 3))
    expected = every_crossing(oracle, corners, organ)
    assert len(found.triangles) == len(expected) > 500
    assert as_set(found.triangles) == as_set(expected)
    assert np.array_equal(found.triangle_organs, organ[found.triangles])
    assert np.array_equal(found.organs, np.unique(organ[expected], axis=0))


@pytest.mark.parametrize("pose", ["upright", "tilted", "mirrored"])
def test_copies_of_shared_shapes_collide_like_their_triangles(oracle, pose):
    random, count = np.random.default_rng(5), 60
    local = soup(random, 30, 0.2) * 0.3
    shapes = Shapes.single(
        local.reshape(-1, 3), np.arange(90).reshape(-1, 3), part=np.arange(90) // 18
    )
    turn = Rotation.random(count, 2).as_matrix()
    if pose == "upright":
        turn = rotations((0, 0, 1), random.random(count) * 7)
    if pose == "mirrored":
        turn[::2] *= -1
    origin, scale = random.random((count, 3)) * 2, random.uniform(0.3, 2, count)
    copies = Copies(shapes, ints(np.zeros(count)), origin, turn, scale, ints(np.arange(count)))
    corners = np.einsum("cij,tkj->ctki", turn * scale[:, None, None], local) + origin[:, None, None]
    organ = np.repeat(np.arange(count), 30)

    found = crossings(scene_of_triangles([], [], [], copies=copies))
    expected = every_crossing(oracle, corners.reshape(-1, 3, 3), organ)
    assert len(found.triangles) == len(expected) > 30
    assert as_set(found.organs) == as_set(organ[expected])


@pytest.mark.parametrize("stage", ["tillering", "flowering"])
def test_wheat_pairs_equal_brute_force(oracle, stage):
    sown = WheatParameters(rows=3, columns=3, spacing=0.04, tillers=3, stage=stage)
    plant = finish(grow_wheat(sown, 2))
    expected = oracle.brute_force(plant, Surface.none())
    assert len(expected) > 10
    assert as_set(crossings(Scene.of_plant(plant, Surface.none())).organs) == expected


def test_a_crowd_with_more_pairs_than_expected_loses_none():
    spokes = [[-1, 0, -0.1], [1, 0, -0.1], [0, 0, 1]] @ rotations((0, 0, 1), np.arange(100) / 40)
    assert len(crossings(scene_of(spokes, np.arange(100))).organs) == 100 * 99 // 2


@pytest.mark.parametrize("spread", [np.zeros(300), 1e8 * 0.5 ** np.arange(300.0)])
def test_hierarchies_stay_shallow_on_hostile_input(spread):
    corners = spread[::-1, None, None] * np.eye(3)
    scene = scene_of(corners, np.zeros(300))
    assert len(level_boxes(scene, Tier.ORGAN, DEEPEST)) == 300


def test_each_level_of_boxes_holds_all_that_it_stands_for():
    random = np.random.default_rng(1)
    corners, organ = soup(random, 240, 0.02), np.arange(240) // 10
    scene = scene_of(corners, organ, tiller=organ // 4)
    for tier, roots, leaves in (
        (Tier.POPULATION, 1, 6),
        (Tier.TILLER, 6, 24),
        (Tier.ORGAN, 24, 240),
    ):
        assert len(level_boxes(scene, tier, 0)) == roots
        assert len(level_boxes(scene, tier, 99)) == leaves
        for level in (0, 1, 2, 99):
            boxes = level_boxes(scene, tier, level)
            inward = np.linalg.inv(boxes[:, [1, 2, 4]] - boxes[:, :1])
            shares = (corners[:, None] - boxes[None, :, :1]) @ inward
            assert ((shares > -1e-4) & (shares < 1 + 1e-4)).all(axis=(2, 3)).any(axis=1).all()
    assert 24 < len(level_boxes(scene, Tier.ORGAN, 99, most=100)) <= 100


def test_nothing_has_no_collisions_and_no_boxes():
    scene = scene_of_triangles([], [], [])
    assert [len(part) for part in crossings(scene)] == [0, 0, 0]
    assert all(level_boxes(scene, tier, 1).shape == (0, 8, 3) for tier in Tier)


@pytest.mark.parametrize(
    ("vertices", "triangles", "organ", "cause"),
    [
        (np.eye(3), [0, 1, 3], [0], "names a vertex"),
        (np.eye(3), [0, 1, 2], [0, 1], "one organ label"),
        (np.eye(3) * np.nan, [0, 1, 2], [0], "not a finite point"),
    ],
)
def test_bad_triangles_are_refused(vertices, triangles, organ, cause):
    with pytest.raises(PlantSimError, match=cause):
        scene_of_triangles(vertices, triangles, organ)


def test_connected_pieces_agree_with_scipy_even_with_split_vertices():
    random = np.random.default_rng(0)
    vertices, triangles = random.random((3000, 3)), random.integers(0, 3000, (700, 3))
    edges = coo_matrix(
        (np.ones(1400), (triangles[:, :2].ravel(), triangles[:, 1:].ravel())), (3000,) * 2
    )
    expected = connected_components(edges, directed=False)[1][triangles[:, 0]]
    found = mesh_components(vertices[triangles].reshape(-1, 3), np.arange(2100).reshape(-1, 3))
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)
