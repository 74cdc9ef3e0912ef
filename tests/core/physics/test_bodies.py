import numba
import numpy as np
import pytest

from plantsim.core.base.arrays import floats, ints, rotations
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.encode.takes import bodies
from plantsim.core.encode.takes.bodies import bake
from plantsim.core.encode.takes.parameters import BakeParameters
from plantsim.core.encode.takes.rims import Rims
from plantsim.core.mesh.skin import skin
from plantsim.core.mesh.splitting import Polygons
from plantsim.core.motion.effects.events import Saw
from plantsim.core.motion.physics import partition, wood
from plantsim.core.motion.physics.take import run
from plantsim.core.motion.physics.wood import Specimen
from plantsim.core.motion.physics.world import World
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import TreeRecipe

FRAMES = 80
MIRRORED = np.eye(4)
MIRRORED[:3] = np.c_[rotations((0, 0, 1), 1.0) * (-1.1, 0.9, 1.2), (40, -7, 3)]


@pytest.fixture(scope="module")
def built():
    return finish(build(TreeRecipe(resolve=False).updated(height=3, detail=6000)))


def baked(built, take, **parameters):
    surface = built.mesh
    mesh = Polygons(floats(surface.vertices), surface.place, surface.face_start, surface.corners)
    return finish(bake(take, 0, mesh, BakeParameters(**parameters)))


def felled(built, matrix):
    blade = floats([[[-1, -1, 0.2], [2, -1, 0.2], [-1, 2, 0.2]]]) + matrix[:3, 3]
    return finish(run(World([Specimen(built.plant, matrix)], effects=[Saw(3, blade)]), FRAMES))


def misses(take, body, frame):
    """m between each baked vertex and the same vertex skinned to the simulation itself."""
    rims, matrix = Rims.of(take.world, 0), take.world.wood.specimens[0].matrix
    own = skin(rims.bind(body.mesh), rims.poses(take.poses(0, frame), frame))
    unbedded = type(body)(**vars(body) | {"bedding": None})
    return np.linalg.norm(unbedded.vertices(frame) - own @ matrix[:3, :3].T - matrix[:3, 3], axis=1)


@pytest.mark.parametrize("matrix", [np.eye(4), MIRRORED], ids=["plain", "mirrored"])
def test_a_bake_follows_its_simulation_and_is_exact_at_both_ends(built, matrix):
    take = felled(built, matrix)
    crown = baked(built, take)[1]
    errors = np.array([misses(take, crown, frame) for frame in range(FRAMES)])
    assert errors[[0, -1]].max() < 2e-5
    assert np.sqrt((errors**2).mean()) == pytest.approx(crown.error, rel=0.5) and crown.error < 0.01
    assert np.linalg.det(crown.rotation) == pytest.approx(1)
    bark = np.unique(crown.mesh.polygons.corners)
    assert -0.0041 < crown.vertices(-1)[bark, 2].min() - matrix[2, 3] < 0.02


def test_the_limit_on_keys_wins_over_the_tolerance(built):
    take = felled(built, np.eye(4))
    few, many = (baked(built, take, bake_tolerance=0.002, bake_keys=keys)[1] for keys in (5, 40))
    assert few.weights.shape[1] <= 5 < many.weights.shape[1] and many.error < few.error / 3


def test_a_plant_that_never_moves_gets_no_keys(built):
    (body,) = baked(built, finish(run(World([Specimen(built.plant)]), 10)))
    assert body.weights.shape == (10, 0)
    assert body.vertices(9) == pytest.approx(built.mesh.vertices, abs=1e-6)


def test_each_plant_falls_onto_the_level_of_its_own_foot(built):
    upper = np.eye(4)
    upper[:3, 3] = (12, 0, 5)
    blade = floats([[[11, -1, 5.2], [14, -1, 5.2], [11, 2, 5.2]]])
    world = World([Specimen(built.plant), Specimen(built.plant, upper)], effects=[Saw(1, blade)])
    finish(run(world, 90))
    fallen = world.position[world.wood.nodes(1), 2]
    assert fallen.min() > 4.9 and np.median(fallen) < 6.2
    assert world.ground.height(floats([[0, 0], [2, 3]])) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (wood, "MOST_NODES", "nodes, and a simulation takes 0"),
        (bodies, "MOST_PLANT_POSES", "can be baked for 0 frames, not 5; shorten"),
        (bodies, "MOST_BODIES", "1 pieces, and at most 0 can be baked"),
    ],
)
def test_a_take_over_a_limit_is_refused(built, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 0)
    blade = floats([[[-1, -1, 0.2], [2, -1, 0.2], [-1, 2, 0.2]]])
    with pytest.raises(PlantSimError, match=cause):
        baked(built, finish(run(World([Specimen(built.plant)], effects=[Saw(1, blade)]), 5)))


def test_solving_subtrees_at_once_gives_the_same_fall_on_any_threads(built, monkeypatch):
    def fall(fewest, threads):
        monkeypatch.setattr(partition, "_FEWEST_LINKS", fewest)
        numba.set_num_threads(threads)
        world = World([Specimen(built.plant)])
        world.cut(1.5, (1, 0, 0))
        return finish(run(world, 12)).position(11)

    threads = numba.get_num_threads()
    alone, apart, whole = fall(0, 1), fall(0, threads), fall(np.inf, threads)
    assert np.array_equal(alone, apart) and apart == pytest.approx(whole, abs=1e-6)
    assert np.abs(whole - built.plant.skeleton.position).max() > 0.01


def test_no_two_parts_of_a_partition_touch_one_link():
    parent = ints(np.random.default_rng(0).random(5000) ** 0.2 * np.arange(5000))
    parent[[0, 1700]] = -1
    trunk, order, start = partition.Partition.of(parent)
    assert sorted([*trunk, *order]) == list(range(5000)) and len(trunk) < 500
    parts = np.split(order, start[1:-1])
    touched = np.concatenate([np.union1d(part, parent[part]) for part in parts])
    assert len(touched) == len(set(touched)) and set(parent[trunk]) <= {-1, *trunk}
    assert all((np.diff(part) > 0).all() for part in [trunk, *parts])
