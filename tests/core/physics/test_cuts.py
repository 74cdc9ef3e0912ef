"""Cutting, falling and snapping."""

from dataclasses import replace

import numpy as np
import pytest

from plantsim.core.base.progress import finish
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.motion.effects.events import Saw
from plantsim.core.motion.physics.ground import Ground
from plantsim.core.motion.physics.parameters import PhysicsParameters
from plantsim.core.motion.physics.wood import Specimen
from plantsim.core.motion.physics.world import World
from plantsim.core.plant.organs import Organs
from plantsim.core.spatial.crossings import crossings
from plantsim.core.spatial.extents import mean_width


def level(z, size=1):
    return np.array([[[-size, -size, z], [size, -size, z], [0, 2 * size, z]]], float)


def advance(world, frames):
    for _ in range(frames):
        world.advance()


def centre(world, body):
    return np.average(world.position[world.body == body], 0, world.mass[world.body == body])


def lowest(world):
    """Of loose wood, taken as a cylinder about each segment."""
    tails, heads = world.tails()[world.loose], world.position[world.loose]
    rise = (heads - tails)[:, 2] / np.linalg.norm(heads - tails, axis=1)
    rim = world.wood.radius[world.loose] * np.sqrt(np.maximum(1 - rise**2, 0))
    return (np.minimum(tails[:, 2], heads[:, 2]) - rim).min()


@pytest.mark.parametrize(("height", "place"), [(1.2, 2.4), (1.5, 2.998)])
def test_a_surface_cuts_where_it_crosses(pole, height, place):
    world = World([Specimen(pole(segments=10))])
    twice = np.concatenate([level(height), level(height), level(9)])
    assert crossings(world.tails(), world.position, twice) == pytest.approx([place])


def test_each_piece_has_the_mass_of_its_length_and_can_be_cut_again(pole):
    world = World([Specimen(pole(segments=10))])
    first, second = world.cut(2.3), world.cut(7.9)
    assert (first.parent_body, first.body, second.parent_body, second.body) == (0, 1, 1, 2)
    assert world.cut(2.8) is None
    for_each_segment = 950 * np.pi * 0.05**2 * 0.5
    masses = np.bincount(world.body, world.mass)
    np.testing.assert_allclose(masses, for_each_segment * np.array([2.3, 5.6, 2.1]))


@pytest.mark.parametrize("place", [1.001, 1.999])
def test_a_cut_at_either_end_of_a_tapering_tip_leaves_mass_on_both_sides(pole, place):
    world = World([Specimen(pole(taper=0.05, segments=2))])
    whole = world.mass.sum()
    world.cut(place)
    advance(world, 48)
    assert world.mass.min() > 0
    assert world.mass.sum() == pytest.approx(whole)
    assert np.isfinite(world.position).all()


def test_a_cut_limb_falls_freely_and_keeps_its_shape(pole):
    thick = pole(segments=10, radius=0.3, toward=(1, 0, 0))
    world = World(
        [Specimen(thick)], PhysicsParameters(self_collision=False), ground=Ground.level(-50)
    )
    world.cut(1.5)
    advance(world, 24)
    fallen = (world.wood.rest - world.position)[world.loose]
    np.testing.assert_allclose(fallen, np.tile([0, 0, 9.81 / 2], (9, 1)), atol=0.08)
    assert np.ptp(fallen[:, 2]) < 0.005


@pytest.mark.parametrize("toward", [(1, 0, 0), (-0.6, 0.8, 0)])
def test_a_trunk_falls_where_it_is_aimed_and_whole(tree, toward):
    world = World([Specimen(tree)], effects=[Saw(0, level(0.5), np.array(toward, float))])
    advance(world, 24)
    crown = world.position[world.loose][::7], world.wood.rest[world.loose][::7]
    now, then = (np.linalg.norm(each[:, None] - each, axis=2) for each in crown)
    assert np.abs(now - then).max() < 0.05
    advance(world, 96)
    x, y, z = centre(world, 1)
    assert np.dot([x, y, 0], toward) > 0.95 * np.hypot(x, y) > 2
    assert z < 1


@pytest.mark.parametrize("snap", [False, True])
def test_a_felled_tree_comes_to_rest_on_the_ground_with_all_its_mass(snap):
    plant = finish(grow_tree(load_species("pine").updated(fruit_size=0), 0))
    world = World([Specimen(plant)], PhysicsParameters(snap=snap), effects=[Saw(0, level(0.8))])
    whole = world.mass.sum()
    advance(world, 192)
    assert (len(world.cuts) > 1) == snap
    in_trunk = min(set(range(28, 60)) - {cut.node for cut in world.cuts})  # It may have snapped.
    lying = world.body[in_trunk]
    assert world.cut(in_trunk - 0.5).parent_body == lying > 0
    advance(world, 240)
    assert abs(lowest(world)) < 0.02
    assert world.position[world.loose, 2].max() < 0.7 * mean_width(plant.skeleton.position)
    assert np.average(np.linalg.norm(world.velocity, axis=1), weights=world.mass) < 0.01
    assert world.mass.sum() == pytest.approx(whole, rel=1e-12)


def test_a_chip_stops_hopping(tree):
    world = World([Specimen(tree)], PhysicsParameters(self_collision=False))
    world.cut(len(tree.skeleton) - 1.1)
    advance(world, 96)
    assert np.abs(world.velocity[-1]).max() < 1e-3
    assert abs(lowest(world)) < 0.002


def test_a_limb_springs_up_when_its_end_is_cut_off(pole):
    world = World([Specimen(pole(segments=10, toward=(1, 0, 0)))], ground=Ground.level(-50))
    world.cut(8.5)
    advance(world, 240)
    lost, stiffness = 950 * np.pi * 0.05**2 * 0.75 * 9.81, 9e9 * np.pi / 4 * 0.05**4
    assert world.position[8, 2] == pytest.approx(lost * 4**3 / (3 * stiffness), rel=0.05)


@pytest.mark.parametrize(
    ("share", "soundness", "snaps"), [(0.9, 1, False), (1.1, 1, True), (0.6, 0.5, True)]
)
def test_wood_snaps_at_its_strength(pole, share, soundness, snaps):
    plant = replace(pole(segments=10, length=1), organs=Organs.of(0))
    world = World([Specimen(plant)], PhysicsParameters(snap=True))
    world.soundness[:] = soundness
    breaking = 60e6 * np.pi / 4 * 0.05**3 / 1
    for frame in range(48):
        world.force[10, 0] = share * breaking * min(frame / 40, 1) * (not world.cuts)
        world.advance()
    assert [(cut.node, cut.snapped) for cut in world.cuts[:1]] == [(1, True)] * snaps


@pytest.mark.parametrize("seed", range(4))
def test_random_cuts_and_pulls_leave_everything_finite_whole_and_above_ground(tree, seed):
    random = np.random.default_rng(seed)
    plant = (
        tree if seed % 2 else finish(grow_wheat(WheatParameters().updated(rows=1, columns=2), seed))
    )
    parameters = PhysicsParameters(snap=seed % 4 > 1, substeps=int(random.choice([1, 3])))
    world = World([Specimen(plant)], parameters)
    whole, size = world.mass.sum(), world.position[:, 2].max()
    for _ in range(12):
        for place in random.uniform(0, len(world.wood) - 1, 3):
            world.cut(place, random.normal(size=3))
        node, target = int(random.integers(len(world.wood))), random.uniform(-size, size, 3)
        for _ in range(5):
            world.pull(node, target)
            world.advance()
    advance(world, 150)
    assert world.mass.sum() == pytest.approx(whole)
    assert lowest(world) > -0.02
    assert np.abs(world.position).max() < 100
    assert np.average(np.linalg.norm(world.velocity, axis=1), weights=world.mass) < 0.1
