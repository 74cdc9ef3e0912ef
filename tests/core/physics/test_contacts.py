"""Wood against the ground, meshes and other wood."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from plantsim.core.base.errors import PlantSimError
from plantsim.core.motion.effects.events import Obstacle, Tug
from plantsim.core.motion.physics.ground import Ground
from plantsim.core.motion.physics.parameters import PhysicsParameters
from plantsim.core.motion.physics.wood import Specimen
from plantsim.core.motion.physics.world import World
from plantsim.core.plant.plant import Plant
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.spatial.boxes import box_tree, overlaps

ORIGIN = np.zeros(3)


def at(*place):
    matrix = np.eye(4)
    matrix[:3, 3] = place
    return matrix


def slope(degrees):
    corners = np.array([[[-99, -99, 0], [99, -99, 0], [0, 200, 0]]], float)
    corners[..., 2] = -np.tan(np.radians(degrees)) * corners[..., 0]
    return Ground.of_triangles(corners, ORIGIN, 40)


@pytest.mark.parametrize("count", [1, 2, 37, 64])
def test_overlapping_boxes_are_those_of_brute_force(count):
    random = np.random.default_rng(count)
    boxes, others = (np.sort(random.random((n, 2, 3)), axis=1) for n in (count, 20))
    for queries, same in ((others, False), (boxes, True)):
        met = ((queries[:, None, 0] <= boxes[:, 1]) & (boxes[:, 0] <= queries[:, None, 1])).all(2)
        expected = np.argwhere(np.triu(met, 1) if same else met)
        np.testing.assert_array_equal(overlaps(box_tree(boxes), queries, same=same), expected)


def test_the_ground_follows_its_mesh():
    points = np.random.default_rng(0).uniform(-30, 30, (50, 3))
    np.testing.assert_allclose(slope(20).height(points), -np.tan(np.radians(20)) * points[:, 0])
    with pytest.raises(PlantSimError, match="no face"):
        Ground.of_triangles(np.eye(3)[None] + 500, ORIGIN, 40)


@pytest.mark.parametrize(("degrees", "friction"), [(30, 0.7), (30, 0.3), (45, 0.7)])
def test_a_log_slides_as_coulomb_says(pole, degrees, friction):
    angle = np.radians(degrees)
    log = pole(segments=6, length=2, radius=0.2, toward=(np.cos(angle), 0, -np.sin(angle)))
    parameters = PhysicsParameters(friction=friction, self_collision=False)
    world = World(
        [Specimen(log, at(0, 0, 0.21 / np.cos(angle)))], parameters, ground=slope(degrees)
    )
    world.cut(0.5)
    speeds = []
    for _ in range(60):
        world.advance()
        speeds.append(np.linalg.norm(world.velocity[3]))
    expected = max(9.81 * (np.sin(angle) - friction * np.cos(angle)), 0)
    assert speeds[-1] - speeds[-25] == pytest.approx(expected, rel=0.03, abs=1e-3)
    assert (speeds[-1] > 0.005) == (expected > 0)


@pytest.mark.parametrize("frames", [48, 2])
def test_a_moving_mesh_pushes_a_stem_aside_at_any_speed(pole, frames):
    """A narrow bar, which meets the stem between two nodes."""
    bar = np.array([[[-0.2, -1, 4.2], [-0.2, 1, 4.2], [-0.2, 0, 4.21]]])
    moving = Obstacle(lambda frame: bar + np.array([0.7 * min(frame / frames, 1), 0, 0]))
    world = World([Specimen(pole(segments=10, radius=0.02))], effects=[moving])
    for _ in range(300):
        world.advance()
    assert np.interp(4.2, *world.position[:, [2, 0]].T) == pytest.approx(0.52, abs=0.01)


def test_a_mesh_that_a_plant_grows_through_leaves_it_alone(pole):
    floor = np.array([[[-5, -5, 0.7], [5, -5, 0.7], [0, 9, 0.7]]])
    world = World([Specimen(pole(segments=10))], effects=[Obstacle(lambda _: floor)])
    for _ in range(24):
        world.advance()
    np.testing.assert_allclose(world.position, world.wood.rest, atol=1e-6)


@pytest.mark.parametrize("one_plant", [False, True])
def test_a_pulled_branch_pushes_the_one_in_its_way(one_plant):
    def crossed(self_collision):
        steps = np.linspace(0, 3, 13)
        stems = [np.outer(steps, (0, 0, 1)), np.outer(steps, (0, 1, 0)) + np.array([0.3, -2, 2.4])]
        chain, radius = np.arange(13) - 1, np.full(13, 0.025)
        if one_plant:
            parent = np.concatenate([chain, [-1], chain[1:] + 13])
            skeletons = [Skeleton.of(np.vstack(stems), parent, np.tile(radius, 2), [0, 13, 26])]
        else:
            skeletons = [Skeleton.of(stem, chain, radius, [0, 13]) for stem in stems]
        tug = Tug(12, np.linspace((0, 0, 3), (0.8, 0, 2.86), 96), np.ones(96, bool))
        parameters = PhysicsParameters(self_collision=self_collision)
        world = World([Specimen(Plant(each)) for each in skeletons], parameters, effects=[tug])
        for _ in range(95):
            world.advance()
        return world.position

    assert crossed(False)[21, 0] == pytest.approx(0.3)
    position = crossed(True)
    fine = np.linspace(0, 12, 2401)
    stem, limb = (
        np.transpose([np.interp(fine, range(13), x) for x in p.T]) for p in np.split(position, 2)
    )
    assert position[21, 0] > 0.5
    assert cdist(stem, limb).min() == pytest.approx(0.05, abs=0.015)


def test_a_dropped_log_comes_to_lie_on_two_limbs(pole):
    limb = pole(segments=8, length=2, radius=0.1, toward=(1, 0, 0))
    log = pole(segments=12, length=3, radius=0.08, toward=(0, 1, 0))
    plants = [
        Specimen(log, at(1, -1.5, 3)),
        Specimen(limb, at(0, -1, 2)),
        Specimen(limb, at(0, 1, 2)),
    ]
    world = World(plants, ground=Ground.level())
    world.cut(0.1)
    for _ in range(96):
        world.advance()
    assert world.position[6, 2] == pytest.approx(2.18, abs=0.01)
    assert np.abs(world.velocity).max() < 0.02
