from dataclasses import replace

import numba
import numpy as np
import pytest

from plantsim.core.base.arrays import ints, owners
from plantsim.core.base.progress import finish
from plantsim.core.collide import moves
from plantsim.core.collide.detect import colliding
from plantsim.core.collide.flex import flexed, flexible
from plantsim.core.collide.response import Response
from plantsim.core.collide.scene import Scene
from plantsim.core.collide.search import CLEARANCE
from plantsim.core.collide.untangle import untangle
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.mesh.assemble import placed
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.mesh.surface import Surface
from plantsim.core.plant.organs import OrganKind
from plantsim.core.plant.plant import Plant
from plantsim.core.plant.properties import JointLimits

BARE = Surface.none()


def wheat(**changes):
    sown = {"rows": 4, "columns": 4, "spacing": 0.045, "tillers": 3} | changes
    return finish(grow_wheat(WheatParameters(**sown), 1))


def untangled(plant, bark=BARE):
    return finish(untangle(plant, bark, True))


def everything(plant):
    return placed(plant, ints(np.arange(len(plant.organs))))


def angles(a, b):
    return np.arccos(np.clip((a * b).sum(axis=-1), -1, 1))


@pytest.fixture(scope="module", params=["tillering", "elongation", "flowering", "ripe"])
def plot(request):
    plant = wheat(stage=request.param)
    return plant, *untangled(plant)


@pytest.fixture(scope="module")
def tree():
    plant = finish(grow_tree(load_species("apple").updated(detail=8000, height=2.5), 1))
    bark = mesh_bark(plant.skeleton, 6000, True)
    return plant, bark, *untangled(plant, bark)


def test_a_dense_plot_ends_clear_by_the_clearance(plot, oracle):
    _, after, collisions = plot
    assert collisions.before > 20
    assert collisions.after == len(collisions.remaining) == 0
    assert not oracle.brute_force(after, BARE)
    assert len(colliding(Scene.of_plant(after, BARE), 0.99 * CLEARANCE)) == 0


def test_no_organ_is_lost_shrunk_or_buried(plot):
    before, after, _ = plot
    assert np.array_equal(after.organs.scale, before.organs.scale)
    assert np.array_equal(after.shapes.triangles, before.shapes.triangles)
    assert after.shapes.surface_area() == pytest.approx(before.shapes.surface_area(), rel=0.05)
    assert after.shapes.surface_area().sum() == pytest.approx(
        before.shapes.surface_area().sum(), 1e-3
    )
    assert np.linalg.det(after.organs.rotation) == pytest.approx(1)
    assert everything(after)[0][:, 2].min() >= min(everything(before)[0][:, 2].min(), 0) - 1e-8


def test_the_skeleton_moves_with_the_organs(plot):
    def from_skeleton(plant):
        points, source, start = everything(plant)
        place = plant.organs.place[owners(start)] + plant.shapes.along[source]
        return np.linalg.norm(points - plant.skeleton.at(place, plant.skeleton.position), axis=1)

    before, after, _ = plot
    after.skeleton.validate()
    roots = before.skeleton.parent < 0
    assert np.array_equal(after.skeleton.position[roots], before.skeleton.position[roots])
    # A leaning shoot rises by a fraction of a millimetre, to keep its foot out of the ground.
    assert np.abs(from_skeleton(after) - from_skeleton(before)).max() < 1e-3
    assert np.abs(after.skeleton.segment_length - before.skeleton.segment_length).max() < 1e-3


def test_changes_stay_within_the_leeway(plot):
    before, after, _ = plot
    organs, joint_limits = before.organs, before.joint_limits
    tilt = angles(organs.rotation[:, :, 2], after.organs.rotation[:, :, 2])
    assert tilt[organs.kind != OrganKind.LEAF].max() <= joint_limits.lean + 1e-6
    stem = after.organs.rotation[organs.bearer] @ organs.rotation[organs.bearer].transpose(0, 2, 1)
    upright = np.einsum("nij,nj->ni", stem, organs.rotation[:, :, 2])
    pitch = angles(upright, after.organs.rotation[:, :, 2])[organs.kind == OrganKind.LEAF]
    assert pitch.max() <= joint_limits.pitch + 1e-6


def test_in_an_open_plot_turning_is_enough_and_free_leaves_stay():
    before = wheat(spacing=0.18, stage="elongation")
    after, collisions = untangled(before)
    crowded = np.unique(colliding(Scene.of_plant(before, BARE), CLEARANCE))
    moved = np.flatnonzero(
        np.abs(after.organs.rotation - before.organs.rotation).max(axis=(1, 2)) > 0
    )
    assert collisions.after == 0 < len(moved) <= len(crowded)
    assert np.isin(moved, crowded).all()
    assert after.organs.rotation[:, :, 2] == pytest.approx(before.organs.rotation[:, :, 2])


@pytest.mark.parametrize("means", ["pitch", "bend", "lean"])
def test_each_means_alone_clears_some(oracle, means):
    before = wheat(rows=3, columns=3, stage="elongation")
    joint_limits = replace(
        JointLimits(0, 0, 0, 0, 0), **{means: getattr(before.joint_limits, means)}
    )
    after, collisions = untangled(replace(before, joint_limits=joint_limits))
    assert collisions.after < 0.8 * collisions.before
    assert set(map(tuple, collisions.remaining.tolist())) == oracle.brute_force(after, BARE)


def test_without_leeway_or_leave_nothing_moves_and_all_is_reported():
    plant = wheat(rows=2, columns=2)
    same, found = finish(untangle(plant, BARE, False))
    stuck, left = untangled(replace(plant, joint_limits=JointLimits(0, 0, 0, 0, 0)))
    assert same is plant
    assert found.before == found.after == left.after > 0
    assert np.array_equal(found.remaining, left.remaining)
    assert everything(stuck)[0] == pytest.approx(everything(plant)[0], abs=1e-12)


def test_a_plant_without_organs_has_no_collisions(tree):
    plant, bark, *_ = tree
    for wood in (bark, BARE):
        assert untangled(Plant(plant.skeleton), wood)[1].before == 0


def test_a_blade_bends_by_the_angle_asked_and_keeps_its_length():
    plant = wheat(rows=1, columns=1)
    rows = ints(np.flatnonzero(flexible(plant)))
    straight, bent = (flexed(plant, rows, np.tile((k, 0.0), (len(rows), 1))) for k in (0, 0.6))
    assert straight.vertices == pytest.approx(plant.shapes.vertices[straight.vertex])
    was, now = (np.diff(each.nodes.reshape(len(rows), -1, 3), axis=1) for each in (straight, bent))
    assert np.linalg.norm(now, axis=2) == pytest.approx(np.linalg.norm(was, axis=2))
    turned = np.angle((now[..., 2] + 1j * now[..., 0]) / (was[..., 2] + 1j * was[..., 0]))
    middles = (np.arange(was.shape[1]) + 0.5) / was.shape[1]
    assert turned == pytest.approx(np.tile(0.6 * middles, (len(rows), 1)))


def test_tree_leaves_are_untangled_and_counted_as_by_brute_force(tree, oracle):
    before, bark, after, collisions = tree
    assert collisions.before == len(oracle.brute_force(before, bark)) > 50
    assert set(map(tuple, collisions.remaining.tolist())) == oracle.brute_force(after, bark)
    assert collisions.after == 0


def test_shoots_stay_on_their_twigs_and_the_wood_stays_still(tree):
    before, _, after, _ = tree
    skeleton, was, now = before.skeleton, before.organs, after.organs
    assert np.array_equal(after.skeleton.position, skeleton.position)
    assert now.origin == pytest.approx(skeleton.at(now.place, skeleton.position), abs=1e-6)
    assert now.joint_radius == pytest.approx(skeleton.at(now.place, skeleton.radius), rel=1e-4)
    assert (
        0
        < np.linalg.norm(now.origin - was.origin, axis=1).max()
        <= before.joint_limits.slide + 1e-9
    )
    assert np.array_equal(*(skeleton.branch[ints(np.ceil(each.place))] for each in (was, now)))


def test_a_shrub_that_is_full_gets_room_for_every_shoot_on_its_own_wood(oracle):
    shrub = load_species("elder").updated(height=1.6, leaf_area_index=7)
    before = finish(grow_tree(shrub, 0))
    bark = mesh_bark(before.skeleton, 3000, True)
    after, collisions = untangled(before, bark)
    skeleton, was, now = before.skeleton, before.organs, after.organs
    assert collisions.before > len(was) / 2 and not oracle.brute_force(after, bark)
    assert len(now) == len(was) and (np.ceil(now.place) != np.ceil(was.place)).any()
    assert now.origin == pytest.approx(skeleton.at(now.place, skeleton.position), abs=1e-6)
    assert now.area == pytest.approx(was.area * (now.scale / was.scale) ** 2)
    assert 0.9 < now.area.sum() / was.area.sum() <= 1


def test_a_crown_too_full_for_pushing_is_cleared_by_reseating_alone(tree, oracle, monkeypatch):
    before, bark, usual, _ = tree
    monkeypatch.setattr("plantsim.core.collide.untangle.FULL_COUNT", 0)
    monkeypatch.setattr("plantsim.core.collide.untangle.FULL_SHARE", 0)
    monkeypatch.setattr("plantsim.core.collide.untangle.CROWN_TRIALS", 2)
    after, _ = untangled(before, bark)
    assert not oracle.brute_force(after, bark)
    moved = [np.abs(each.organs.place - before.organs.place) > 1 for each in (usual, after)]
    assert moved[1].sum() > moved[0].sum()


def test_the_crowding_follows_the_shoots_as_they_move(tree):
    plant, bark, *_ = tree
    response = Response(plant, Scene.of_plant(plant, bark))
    crowding, everyone = response.crowding, ints(np.arange(len(response.rest)))
    as_grown, search = crowding.counts.copy(), response.organ_search()
    list(search.run(ints(np.arange(len(response.movable))), moves.scattered(16, 0, 0.5), 1))
    assert (crowding.counts != as_grown).any()
    crowding.remove(response.scene, everyone)
    assert not crowding.counts.any()


def test_a_crown_of_tiny_leaves_keeps_its_leaf_area():
    before = finish(grow_tree(load_species("apple").updated(height=4, leaf_size=0.025), 0))
    after, collisions = untangled(before, mesh_bark(before.skeleton, 20_000, True))
    assert collisions.after == 0 and after.organs.area.sum() > 0.99 * before.organs.area.sum()


def test_the_result_is_the_same_on_one_thread(tree):
    before, bark, after, _ = tree
    plot = wheat(rows=10, columns=10, spacing=0.08, stage="elongation")
    threads, expected = numba.get_num_threads(), untangled(plot)[0]
    numba.set_num_threads(1)
    try:
        assert np.array_equal(untangled(before, bark)[0].organs.rotation, after.organs.rotation)
        assert np.array_equal(everything(untangled(plot)[0])[0], everything(expected)[0])
    finally:
        numba.set_num_threads(threads)


def test_bare_wood_is_passed_over_because_a_search_finds_nothing_in_it():
    plant = finish(grow_tree(load_species("willow").updated(height=4, leaves=False), 0))
    bark = mesh_bark(plant.skeleton, 8000, welded=False)  # Each tube starts inside its parent.
    assert not len(colliding(Scene.of_plant(plant, bark)))
    same, collisions = untangled(plant, bark)
    assert same is plant
    assert (collisions.before, collisions.after, collisions.remaining.shape) == (0, 0, (0, 2))
