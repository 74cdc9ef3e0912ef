"""Organs keep clear of their neighbours': those of other plants, and those of a crop in wind."""

import runpy
from functools import partial
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.collide import gathering
from bl_ext.user_default.plantsim.core.mesh.surface import drawn_triangles, fans
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits, storage
from mathutils.bvhtree import BVHTree

by_bvhtree = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "collisions_oracle.py"))[
    "by_bvhtree"
]

PLOT = {"rows": 2, "columns": 4, "spacing": 0.04, "tillers": 3, "stage": "flowering"}
TREE = {"height": 2.0, "detail": 5000}


@pytest.fixture
def pair():
    first, second = (
        api.add_tree("apple", seed=k, location=(0.7 * k, 0, 0), **TREE) for k in (0, 1)
    )
    second.rotation_euler.z, second.scale = 2.0, (1.2, 1.2, 1.2)
    return [first, second]


def shown(plant, *, leaves_only):
    """All that Blender draws of it, in the world."""
    points, faces = [], []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        is_wood = not each.is_instance and "anchor" in plant.data.attributes
        if (each.parent or each.object).original == plant and not (is_wood and leaves_only):
            faces += (meshes.triangles(each.object.data)[0] + len(points)).tolist()
            points += meshes.positions(each.object.data, each.matrix_world).tolist()
    return BVHTree.FromPolygons(points, faces, all_triangles=True)


def crossings(first, second):
    """Pairs of triangles, of which at least one is no wood."""
    both_ways = (first, second), (second, first)
    return sum(
        len(shown(a, leaves_only=True).overlap(shown(b, leaves_only=False))) for a, b in both_ways
    )


def at_frame(plant, frame):
    bpy.context.scene.frame_set(frame)
    return meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)


def test_two_trees_are_parted_without_moving_wood_or_losing_a_shoot(pair):
    before, tangled = [meshes.positions(each.data) for each in pair], crossings(*pair)
    assert tangled > 100 and api.untangle(pair) > 10
    assert crossings(*pair) == 0
    for tree, was in zip(pair, before, strict=True):
        is_wood = meshes.read(tree.data, "anchor") == 0
        assert np.array_equal(meshes.positions(tree.data)[is_wood], was[is_wood])
        assert len(was) == len(tree.data.vertices) and not edits.hand_edits(tree)
        assert by_bvhtree(storage.read(tree.data).plant, tree) == set()
    assert api.untangle(pair) == 0


def test_they_stay_apart_in_a_later_season_and_after_reopening(tmp_path):
    bare = [
        api.add_tree("birch", seed=k, location=(0.4 * k, 0, 0), season=1, **TREE) for k in (0, 1)
    ]
    api.untangle(bare)
    api.save(tmp_path / "two.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "two.blend"))
    trees = list(bpy.context.scene.objects)
    for tree in trees:
        tree["season"] = 0.4
        tree.update_tag()
    assert crossings(*trees) == 0
    trees[1].location.x = 0.3
    assert crossings(*trees) > 0


def test_applied_transforms_parents_and_edits_by_hand_are_kept(pair):
    first, second = pair
    first.parent = bpy.data.objects.new("Pot", None)
    bpy.context.scene.collection.objects.link(first.parent)
    first.parent.rotation_euler.z = 1.0
    second.select_set(True)
    bpy.ops.object.transform_apply()
    first.data.vertices[0].co.z -= 0.05
    lowered = first.data.vertices[0].co.copy()
    api.untangle(pair)
    assert crossings(*pair) == 0 and first.data.vertices[0].co == lowered


def test_two_plots_are_parted_and_still_sway():
    plots = [api.add_wheat(seed=k, location=(0.16 * k, 0, 0), **PLOT) for k in (0, 1)]
    assert crossings(*plots) > 0
    api.add_wind(plots, 5)
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.plantsim.untangle() == {"FINISHED"}
    assert np.abs(at_frame(plots[0], 9) - at_frame(plots[0], 15)).max() > 0.005
    api.clear_wind(plots)
    assert crossings(*plots) == 0 and api.check_collisions(plots) == []


def test_trees_that_grow_on_together_are_parted(pair):
    api.grow(pair, 1)
    assert crossings(*pair) == 0
    pair[1].rotation_euler.z += 0.3
    assert crossings(*pair) > 0


@pytest.mark.parametrize(
    "job", [api.untangle, partial(api.grow, years=1)], ids=["untangle", "grow"]
)
def test_the_progress_of_several_trees_only_goes_forward(pair, job):
    api.add_wind(pair, 4, loop=24, wind_keys=20)
    api.add_timelapse(pair[0])
    seen = []
    job(pair, progress=seen.append)
    fractions = [each.fraction for each in seen]
    assert np.diff(fractions).min() > -1e-9 and 0.9 < fractions[-1] <= 1, seen


def test_a_tree_that_was_left_tangled_can_be_untangled_alone():
    tree = api.add_tree("apple", resolve=False, **TREE)
    assert api.check_collisions(tree) and api.untangle(tree)
    assert by_bvhtree(storage.read(tree.data).plant, tree) == set()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("linked", "share one mesh"),
        ("flat", "scaled to nothing"),
        ("keyed", "shape keys"),
        ("cube", "not a PlantSim"),
    ],
)
def test_what_cannot_be_untangled_is_refused_and_nothing_changes(pair, fault, cause):
    if fault == "linked":
        pair[1].data = pair[0].data
    elif fault == "flat":
        pair[1].scale.z = 0
    elif fault == "keyed":
        pair[1].shape_key_add(), pair[1].shape_key_add()
    else:
        bpy.ops.mesh.primitive_cube_add()
        pair.append(bpy.context.object)
    before = meshes.positions(pair[0].data)
    with pytest.raises(api.PlantSimError, match=cause):
        api.untangle(pair)
    assert np.array_equal(meshes.positions(pair[0].data), before)


def test_bark_is_tested_by_the_triangles_that_blender_draws():
    data = api.add_tree("oak", leaves=False, resolve=False, detail=30_000).data
    mesh, theirs = storage.mesh_of(data), meshes.triangles(data)[0]
    ours, _ = drawn_triangles(mesh.vertices, mesh.face_start, mesh.corners)
    assert np.array_equal(np.sort(ours), np.sort(theirs))
    assert not np.array_equal(ours, fans(mesh.face_start, mesh.corners)[0])


def test_contact_removes_nine_in_ten_crossings_in_wind_and_keeps_the_sway():
    plot, counts, sways = api.add_wheat(**PLOT), [], []
    plant = storage.read(plot.data).plant
    for contact in (False, True):
        api.add_wind(plot, 5, wind_contact=contact)
        sways.append(np.std([at_frame(plot, frame) for frame in range(1, 240, 11)], axis=0).mean())
        counts.append(0)
        for frame in (17, 103, 190):
            bpy.context.scene.frame_set(frame)
            counts[-1] += len(by_bvhtree(plant, plot))
    assert counts[0] > 30 and counts[1] <= counts[0] / 10
    assert sways[1] > 0.75 * sways[0]


@pytest.mark.parametrize(("spacing", "tillers", "speed"), [(2.0, 1, 5), (0.04, 3, 40)])
def test_shoots_that_stand_apart_or_in_a_storm_are_free(spacing, tillers, speed):
    plot, shapes = api.add_wheat(rows=1, columns=3, spacing=spacing, tillers=tillers), []
    for contact in (False, True):
        api.add_wind(plot, speed, wind_contact=contact)
        shapes.append(np.array([at_frame(plot, frame) for frame in range(1, 240, 23)]))
    assert np.sqrt(np.mean((shapes[1] - shapes[0]) ** 2)) < 0.06 * shapes[0].std(axis=0).mean()


def test_a_hedge_is_an_obstacle_that_does_not_change():
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0.6, 0, 1.3))
    hedge, tree = api.add_hedge(bpy.context.object, detail=5000), api.add_tree("apple", **TREE)
    clipped, tangled = meshes.positions(hedge.data), len(api.check_collisions([tree, hedge]))
    with pytest.raises(api.PlantSimError, match="only trees and wheat"):
        api.untangle(hedge)
    assert api.untangle([tree, hedge]) and len(api.check_collisions([tree, hedge])) < tangled
    assert np.array_equal(meshes.positions(hedge.data), clipped)


@pytest.mark.parametrize("scale", [(1, 1.5, 0.7), (1, 1, 0)])
def test_a_stretched_tree_still_grows_on_with_its_neighbour(pair, scale):
    pair[1].scale, ages = scale, [api.report(tree)["age_years"] for tree in pair]
    api.grow(pair, 1)
    assert [api.report(tree)["age_years"] for tree in pair] == pytest.approx(np.add(ages, 1))


def test_an_unevenly_scaled_tree_has_a_limit_of_leaves_near_others(monkeypatch):
    small = {"height": 2, "detail": 5000, "resolve": False}
    trees = [api.add_tree("birch", seed=seed, **small) for seed in (0, 1)]
    trees[1].scale.z = 1.5
    monkeypatch.setattr(gathering, "_MOST_STRETCHED", 1)
    with pytest.raises(api.PlantSimError, match="scaled unevenly has too many leaves"):
        api.check_collisions(trees)
