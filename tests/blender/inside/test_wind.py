"""Baked wind, as Blender evaluates it."""

import math

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.errors import PlantSimError
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.encode.wind.baking import bake_wind
from bl_ext.user_default.plantsim.core.encode.wind.branch_motion import bake_branch_motion
from bl_ext.user_default.plantsim.core.mesh.skin import skin
from bl_ext.user_default.plantsim.core.motion.modal.sway import simulate
from bl_ext.user_default.plantsim.core.pipeline.plants import build
from bl_ext.user_default.plantsim.core.pipeline.recipe import WheatRecipe
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage, own_keys, plant_object
from bl_ext.user_default.plantsim.plantsim_addon.wind import control, formulas, keys

PLOT = {"rows": 1, "columns": 2, "tillers": 2, "resolve": False}
WIND = WindParameters(wind=6, wind_direction=20)


@pytest.fixture(scope="module")
def grown():
    return finish(build(WheatRecipe().updated(**PLOT), 24))


@pytest.fixture(scope="module")
def bake(grown):
    return finish(bake_wind(grown.plant, grown.mesh, WIND, 1))


@pytest.fixture
def wind():
    return control.ensure_wind(bpy.context.scene, WIND.wind, WIND.wind_direction)


@pytest.fixture
def still(grown):
    return plant_object.create("Plot", grown.plant, grown.mesh)


@pytest.fixture
def plant(still, bake, wind):
    keys.apply_wind(still, bake, wind)
    return still


def shape(plant, frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    return meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)


def expected(bake, weights):
    return bake.binding.vertices + np.tensordot(weights[0], list(bake.offsets()), 1)


def world_lean(plant):
    mean = np.mean([shape(plant, frame) for frame in range(1, 240, 7)], axis=0)
    travel = (mean - meshes.positions(plant.data)).mean(axis=0)
    return np.array(plant.matrix_world)[:3, :3] @ travel


@pytest.mark.parametrize(
    ("frame", "speed", "direction"),
    [(1, 6, 20), (77.3, 6, 20), (5000, 14, 110), (-20.5, 2, -160), (33, 55, 200)],
)
def test_drivers_follow_the_steering_law(plant, bake, wind, frame, speed, direction):
    control.set_wind(wind, speed, direction)
    weights = bake.weights(np.array([(frame - 1) / 24]), speed, direction)
    np.testing.assert_allclose(shape(plant, frame), expected(bake, weights), atol=1e-4)


def test_the_mesh_moves_as_simulated(grown, still, wind):
    calm_leaves = WIND.updated(flutter=0)
    bake = finish(bake_wind(grown.plant, grown.mesh, calm_leaves, 1))
    keys.apply_wind(still, bake, wind)
    frames = np.arange(1, bake.loop_frames, 5.3)
    sway = finish(simulate(grown.plant, calm_leaves, 1))
    batches = sway.poses((frames - 1) / 24, np.arange(len(grown.plant.skeleton), dtype=np.int32))
    true = np.array([skin(bake.binding, pose) for batch in batches for pose in batch])
    seen = np.array([shape(still, frame) for frame in frames]) - bake.binding.vertices
    error = np.sqrt(((seen - true) ** 2).mean() / true.var(axis=0).mean())
    assert error < 0.15
    assert error == pytest.approx(bake.report["error"], abs=0.025)


def test_no_driver_needs_python(plant):
    drivers = [curve.driver for curve in plant.data.shape_keys.animation_data.drivers]
    shape(plant, 3)
    assert all(driver.is_simple_expression and driver.is_valid for driver in drivers)
    assert len(plant.data.shape_keys.key_blocks) <= 64


def test_a_frame_does_not_depend_on_the_one_before(plant):
    seen = []
    for before in (39, 41, 900):
        shape(plant, before)
        seen.append(shape(plant, 40))
    assert np.array_equal(seen[0], seen[1]) and np.array_equal(seen[0], seen[2])


def test_the_loop_has_no_seam_and_subframes_are_smooth(plant, bake):
    np.testing.assert_allclose(shape(plant, 9), shape(plant, 9 + bake.loop_frames), atol=1e-5)
    path = np.array([shape(plant, bake.loop_frames + t) for t in np.arange(-1, 3, 0.125)])
    speed, kink = (np.linalg.norm(np.diff(path, n, axis=0), axis=(1, 2)) for n in (1, 2))
    assert speed.min() > 0 and kink.max() < 0.25 * speed.max()


def test_the_tempo_is_the_same_at_any_frame_rate(plant):
    after_two_seconds = shape(plant, 49)
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 60, 1.2
    np.testing.assert_allclose(shape(plant, 101), after_two_seconds, atol=1e-5)


def test_a_keyframed_calm_builds_to_a_storm(plant, wind):
    for frame, speed in ((1, 0.0), (100, 20.0)):
        wind["speed"] = speed
        wind.keyframe_insert('["speed"]', frame=frame)
    rest = meshes.positions(plant.data)
    assert np.array_equal(shape(plant, 1), rest)
    early, late = (
        np.mean([np.abs(shape(plant, start + step) - rest).mean() for step in range(0, 30, 3)])
        for start in (10, 100)
    )
    assert late > 4 * early > 0


@pytest.mark.parametrize("direction", [20, 110, -135])
def test_a_plant_leans_downwind_whatever_its_own_transform(plant, wind, direction):
    parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(parent)
    parent.rotation_euler.z, parent.scale = 2.0, (3, 3, 3)
    plant.parent, plant.rotation_euler.z, plant.scale.x = parent, -0.7, -1
    control.set_wind(wind, 9, direction)
    east, north, _ = world_lean(plant)
    off = (math.degrees(math.atan2(north, east)) - direction + 180) % 360 - 180
    assert abs(off) < 12


def test_an_upright_wind_object_steers_alike(plant, wind):
    lying = shape(plant, 12)
    wind.rotation_euler = (0, 0, math.radians(WIND.wind_direction))
    wind.scale = (5, 5, 5)
    np.testing.assert_allclose(shape(plant, 12), lying, atol=1e-4)
    assert control.speed_and_direction(wind) == pytest.approx((6, 20), abs=1e-3)


def test_a_full_copy_has_its_own_phase_and_direction(plant, bake, wind):
    original = shape(plant, 30)
    plant.select_set(True)
    bpy.context.view_layer.objects.active = plant
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.x, copy.rotation_euler.z = 2, math.radians(50)
    weights = bake.weights(np.array([29 / 24 - 2 * formulas.DELAY[0]]), 6, -30)
    np.testing.assert_allclose(shape(copy, 30), expected(bake, weights), atol=1e-4)
    assert control.felt_wind(copy, wind) == pytest.approx((6, -30), abs=1e-3)
    assert np.array_equal(shape(plant, 30), original)
    bpy.data.objects.remove(plant)
    np.testing.assert_allclose(shape(copy, 30), expected(bake, weights), atol=1e-4)


def test_clearing_restores_the_rest_mesh_and_leaves_nothing(plant, bake):
    shape(plant, 30)
    plant.data.shape_keys.key_blocks["Wind Sway 1"].name = "Renamed"
    assert not own_keys.has_own_keys(plant)
    assert keys.clear_wind(plant) and not keys.clear_wind(plant)
    assert np.array_equal(shape(plant, 30), bake.binding.vertices)
    assert not bpy.data.shape_keys and not bpy.data.actions


def test_the_users_keys_drivers_and_action_survive(plant, bake, wind):
    grow, droop = (plant.shape_key_add(name=name, from_mix=False) for name in ("Grow", "Droop"))
    grow.data[5].co.z += 1
    grow.value = 0.5
    grow.keyframe_insert("value", frame=1)
    droop.driver_add("value").driver.expression = "frame/100"
    block = plant.data.shape_keys
    block["mine"] = 3
    action = block.animation_data.action

    keys.apply_wind(plant, bake, wind)
    assert own_keys.has_own_keys(plant) and len(own_keys.wind_keys(plant)) == bake.report["keys"]
    keys.clear_wind(plant)
    assert [key.name for key in block.key_blocks] == ["Basis", "Grow", "Droop"]
    assert [curve.driver.expression for curve in block.animation_data.drivers] == ["frame/100"]
    assert block.animation_data.action == action and list(block.keys()) == ["mine"]
    assert shape(plant, 1)[5, 2] == pytest.approx(bake.binding.vertices[5, 2] + 0.5, abs=1e-6)


def test_a_mesh_that_is_not_the_baked_one_is_refused_untouched(still, bake, wind):
    still.data.vertices.add(1)
    with pytest.raises(PlantSimError, match="vertices"):
        keys.apply_wind(still, bake, wind)
    assert still.data.shape_keys is None


def test_the_wind_object_is_found_after_renaming_and_not_mistaken_for_a_force_field():
    scene = bpy.context.scene
    bpy.ops.object.effector_add(type="WIND")
    assert control.find_wind(scene) is None
    wind = control.ensure_wind(scene, 3, 0)
    wind.name = "Breeze"
    assert control.ensure_wind(scene, 9, 90) == wind and wind["speed"] == 3


def test_a_plant_without_wind_has_no_keys():
    assert api.add_wheat(**PLOT, wind=0).data.shape_keys is None
    assert control.find_wind(bpy.context.scene) is None


def test_branch_motion_on_part_of_a_mesh(grown, wind):
    motion = finish(bake_branch_motion(grown.plant, grown.mesh, WIND, 1))
    held = np.arange(0, len(motion.binding.vertices), 7, dtype=np.int32)
    data = bpy.data.meshes.new("Part")
    data.from_pydata(motion.binding.vertices[held].tolist(), [], [])
    part = bpy.data.objects.new("Part", data)
    bpy.context.scene.collection.objects.link(part)
    keys.apply_wind(part, motion, wind, held)
    assert all(c.driver.is_simple_expression for c in data.shape_keys.animation_data.drivers)
    for speed in (0, 6, 17):
        control.set_wind(wind, speed, 77)
        weights = motion.weights(np.array([1.5]), speed)
        np.testing.assert_allclose(shape(part, 37), expected(motion, weights)[held], atol=1e-5)


def leaves(tree, frame):
    """The first shoot shape, as the tree instances it."""
    bpy.context.scene.frame_set(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return next(
        meshes.positions(each.object.data)
        for each in instances
        if each.is_instance and each.parent.original == tree and each.object.type == "MESH"
    )


def test_leaves_tremble_in_their_shoots_until_their_own_tree_is_cleared():
    tree = api.add_tree("birch", height=3, detail=5000, resolve=False)
    rest = leaves(tree, 1)
    wind = api.add_wind(tree, 8)
    moving = leaves(tree, 3)
    assert 0.002 < np.abs(moving - leaves(tree, 5)).max() < 0.1
    np.testing.assert_allclose(
        leaves(tree, 3 + api.report(tree)["wind"]["loop_frames"]), moving, atol=1e-6
    )
    control.set_wind(wind, 0)
    assert np.array_equal(leaves(tree, 3), rest)
    control.set_wind(wind, 8)

    tree.select_set(True)
    bpy.context.view_layer.objects.active = tree
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    api.clear_wind(copy)
    assert np.array_equal(leaves(copy, 3), rest) and np.array_equal(leaves(tree, 3), moving)
    api.clear_wind(tree)
    assert np.array_equal(leaves(tree, 3), rest) and not bpy.data.shape_keys
    assert all(data.users for data in (*bpy.data.meshes, *bpy.data.objects, *bpy.data.collections))
    assert foliage.shapes_of(copy) != foliage.shapes_of(tree)
