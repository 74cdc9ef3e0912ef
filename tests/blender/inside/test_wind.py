"""Baked wind, as Blender evaluates it."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.mesh.skin import bind, skin
from bl_ext.user_default.plantsim.core.motion.modal.sway import simulate
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage, own_keys, storage
from bl_ext.user_default.plantsim.plantsim_addon.wind import control
from mathutils.kdtree import KDTree

PLOT = {"rows": 1, "columns": 2, "tillers": 2, "resolve": False}
SAPLING = {"height": 3, "detail": 5000, "resolve": False}
WIND = {"wind": 6, "wind_direction": 20}
KINDS = ("objects", "meshes", "shape_keys", "actions", "collections")


@pytest.fixture
def plant():
    return api.add_wheat(**PLOT, **WIND)


@pytest.fixture
def tree():
    return api.add_tree("birch", **SAPLING, **WIND)


def the_wind():
    return control.find_wind(bpy.context.scene)


def shape(plant, frame, *, in_world=False):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    posed = plant.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return meshes.positions(posed.data, posed.matrix_world if in_world else None)


def instances(plant, frame):
    bpy.context.scene.frame_set(frame)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [e.matrix_world.copy() for e in every if e.is_instance and e.parent.original == plant]
    )


def lean_direction(plant):
    mean = np.mean([shape(plant, frame) for frame in range(1, 240, 7)], axis=0)
    travel = (mean - meshes.positions(plant.data)).mean(axis=0)
    east, north, _ = np.array(plant.matrix_world)[:3, :3] @ travel
    return math.degrees(math.atan2(north, east))


def travel(plant):
    """m for each frame."""
    return np.abs(np.diff([shape(plant, frame) for frame in range(1, 120)], axis=0)).mean()


def select(plant):
    bpy.ops.object.select_all(action="DESELECT")
    plant.select_set(True)
    bpy.context.view_layer.objects.active = plant


def census():
    return [len(getattr(bpy.data, kind)) for kind in KINDS]


@pytest.mark.parametrize("speed", [6, 28])
@pytest.mark.parametrize("subject", ["plant", "tree"])
def test_the_mesh_moves_as_simulated(request, subject, speed):
    made = request.getfixturevalue(subject)
    api.add_wind(made, speed, 20, flutter=0, wind_contact=False)
    plant, mesh, _ = storage.read(made.data)
    sway = finish(simulate(plant, WindParameters(wind=speed, wind_direction=20), 0))
    frames = np.linspace(1, sway.loop_frames, 37)
    batches = sway.poses(frames / 24, np.arange(len(plant.skeleton), dtype=np.int32))
    binding = bind(plant.skeleton, mesh.vertices, mesh.place)
    true = np.array([skin(binding, pose) for batch in batches for pose in batch])
    seen = np.array([shape(made, frame) for frame in frames]) - mesh.vertices
    error = np.sqrt(((seen - true) ** 2).mean() / true.var(axis=0).mean())
    assert error < 0.06
    assert error == pytest.approx(api.report(made)["wind"]["error"], abs=0.025)


def test_no_driver_needs_python_and_the_mesh_has_no_keys(tree):
    shape(tree, 3)
    drivers = [
        c.driver for each in (tree, *bpy.data.shape_keys) for c in each.animation_data.drivers
    ]
    assert all(driver.is_simple_expression and driver.is_valid for driver in drivers)
    assert tree.data.shape_keys is None


def test_a_frame_does_not_depend_on_the_one_before(plant):
    seen = []
    for before in (39, 41, 900):
        shape(plant, before)
        seen.append(shape(plant, 40))
    assert np.array_equal(seen[0], seen[1]) and np.array_equal(seen[0], seen[2])


def test_the_loop_has_no_seam_and_subframes_are_smooth(plant):
    loop = api.report(plant)["wind"]["loop_frames"]
    np.testing.assert_allclose(shape(plant, 9), shape(plant, 9 + loop), atol=1e-5)
    path = np.array([shape(plant, loop + t) for t in np.arange(-1, 3, 0.125)])
    speed, kink = (np.linalg.norm(np.diff(path, n, axis=0), axis=(1, 2)) for n in (1, 2))
    assert speed.min() > 0 and kink.max() < 0.25 * speed.max()


def test_the_tempo_is_the_same_at_any_frame_rate(plant):
    after_two_seconds = shape(plant, 48)
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 60, 1.2
    np.testing.assert_allclose(shape(plant, 100), after_two_seconds, atol=1e-5)


def test_a_keyframed_calm_builds_to_a_storm(plant):
    for frame, speed in ((1, 0.0), (100, 20.0)):
        the_wind()["speed"] = speed
        the_wind().keyframe_insert('["speed"]', frame=frame)
    rest = meshes.positions(plant.data)
    assert np.array_equal(shape(plant, 1), rest)
    early, late = (
        np.mean([np.abs(shape(plant, start + step) - rest).mean() for step in range(0, 30, 3)])
        for start in (10, 100)
    )
    assert late > 4 * early > 0


@pytest.mark.parametrize("direction", [20, 110, -135])
def test_a_plant_leans_downwind_whatever_its_own_transform(plant, direction):
    parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(parent)
    parent.rotation_euler.z, parent.scale = 2.0, (3, 3, 3)
    plant.parent, plant.rotation_euler.z, plant.scale.x = parent, -0.7, -1
    control.set_wind(the_wind(), 9, direction)
    assert lean_direction(plant) == pytest.approx(direction, abs=12)


def test_an_upright_wind_object_steers_alike(plant):
    lying, wind = shape(plant, 12), the_wind()
    wind.rotation_euler, wind.scale = (0, 0, math.radians(20)), (5, 5, 5)
    np.testing.assert_allclose(shape(plant, 12), lying, atol=1e-4)
    assert control.speed_and_direction(wind) == pytest.approx((6, 20), abs=1e-3)


@pytest.mark.parametrize("linked", [False, True])
def test_a_copy_has_its_own_phase_and_direction_and_outlives_its_original(plant, linked):
    original, steady = shape(plant, 30), travel(plant)
    select(plant)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    copy.location.x = 2
    assert np.abs(shape(copy, 30) - original).max() > 5 * steady
    assert travel(copy) == pytest.approx(steady, rel=0.15)
    copy.rotation_euler.z = math.pi
    turned = shape(copy, 30)
    assert np.array_equal(shape(plant, 30), original)
    bpy.data.objects.remove(plant)
    assert lean_direction(copy) == pytest.approx(20, abs=12)
    assert np.array_equal(shape(copy, 30), turned)


@pytest.mark.parametrize("moved", ["parent", "itself"])
@pytest.mark.parametrize("velocity", [2.7, -14])
def test_a_plant_that_travels_sways_as_one_that_stands(plant, moved, velocity):
    standing, mover = shape(plant, 50), plant
    if moved == "parent":
        plant.parent = mover = bpy.data.objects.new("Lorry", None)
        bpy.context.scene.collection.objects.link(mover)
    for frame in (1, 121):
        mover.location.x = velocity * (frame - 1) / 24
        mover.keyframe_insert("location", frame=frame)
    np.testing.assert_allclose(shape(plant, 50), standing, atol=1e-5)


@pytest.mark.parametrize("scale", [(2, 2, 2), (0.5, -0.7, 1.6)])
def test_applying_a_transform_changes_nothing_that_is_seen_even_after_a_rebake(tree, scale):
    tree.location, tree.rotation_euler, tree.scale = (3, -2, 1), (0.1, 0, 2.2), scale
    api.add_wind(tree)
    before, shoots = shape(tree, 9, in_world=True), instances(tree, 9)
    select(tree)
    bpy.ops.object.transform_apply()
    for _ in range(2):
        np.testing.assert_allclose(shape(tree, 9, in_world=True), before, atol=2e-3)
        np.testing.assert_allclose(instances(tree, 9), shoots, atol=0.01)
        api.add_wind(tree)


def test_a_mesh_that_is_subdivided_after_the_bake_still_moves_as_it_did(tree):
    api.add_wind(tree, flutter=0)
    rest = meshes.positions(tree.data)
    moved, known = shape(tree, 7) - rest, KDTree(len(rest))
    for index, point in enumerate(rest.tolist()):
        known.insert(point, index)
    known.balance()
    mesh = bmesh.new()
    mesh.from_mesh(tree.data)
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=1, use_grid_fill=True)
    mesh.to_mesh(tree.data)
    tree.data.update()
    rest = meshes.positions(tree.data)
    nearest = [known.find(point)[1] for point in rest.tolist()]
    missed = np.linalg.norm(shape(tree, 7) - rest - moved[nearest], axis=1)
    assert np.quantile(missed, 0.98) < 0.05 * np.abs(moved).max()


def test_clearing_restores_the_rest_mesh_and_leaves_nothing():
    control.ensure_wind(bpy.context.scene, 6, 0)
    tree = api.add_tree("birch", **SAPLING)
    before = census()
    for _ in range(2):
        api.add_wind(tree)
    tree.modifiers["Wind"].name = "Renamed"
    api.clear_wind(tree)
    assert np.array_equal(shape(tree, 30), meshes.positions(tree.data))
    assert census() == before and tree.modifiers.keys() == ["Foliage", "Bark Relief"]
    assert [each.driver.expression for each in tree.animation_data.drivers] == ["season"]


def test_the_users_keys_drivers_and_action_survive(plant):
    plant.shape_key_add(name="Basis")
    grow = plant.shape_key_add(name="Grow", from_mix=False)
    grow.data[5].co.z += 1
    grow.value = 0.5
    grow.keyframe_insert("value", frame=1)
    plant.driver_add("scale", 2).driver.expression = "1+frame/100"
    lifted = meshes.positions(plant.data)[5, 2] + 0.5
    api.add_wind(plant, 2)
    assert own_keys.has_own_keys(plant) and shape(plant, 1)[5, 2] == pytest.approx(lifted, abs=0.01)
    bpy.context.scene.frame_end = 5
    api.convert_to_keyframes(plant)
    assert shape(plant, 1)[5, 2] == pytest.approx(lifted, abs=0.01) and not grow.mute
    assert [curve.driver.expression for curve in plant.animation_data.drivers] == ["1+frame/100"]


def test_the_wind_object_is_found_after_renaming_and_nothing_is_mistaken_for_it():
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    cube.name, cube["speed"] = "Wind", "fast"
    wind = api.add_wind(api.add_wheat(**PLOT), 3, 90)
    assert wind != cube and cube["speed"] == "fast" and not any(cube.rotation_euler)
    wind.name = "Breeze"
    assert control.ensure_wind(scene, 9, 90) == wind and wind["speed"] == 3


def test_adding_a_plant_leaves_the_scenes_wind_and_regrowing_one_steers_it(plant):
    control.set_wind(the_wind(), 12, 45)
    api.add_wheat(**PLOT, wind=3, wind_direction=0)
    bpy.context.view_layer.update()
    assert control.speed_and_direction(the_wind()) == pytest.approx((12, 45), abs=1e-3)
    api.regrow(plant, wind=20, wind_direction=90)
    assert lean_direction(plant) == pytest.approx(90, abs=12)
    api.regrow(plant, seed=1)
    assert control.speed_and_direction(the_wind()) == pytest.approx((20, 90), abs=1e-3)


@pytest.mark.parametrize("by", ["script", "interface"])
def test_a_new_wind_object_revives_every_plant(plant, tree, by):
    wood = api.add_forest(species="birch", variants=1, tree_size=0.2, trees=5, **WIND)
    before = shape(tree, 9), leaves(tree, 9), instances(wood, 9)
    if by == "script":
        bpy.data.objects.remove(the_wind())
        assert np.array_equal(shape(tree, 9), meshes.positions(tree.data))
    else:
        select(the_wind())
        bpy.ops.object.delete()
    assert api.add_wind(plant, 15, 20).name == "Wind"
    assert np.abs(shape(tree, 9) - before[0]).max() > 0.01
    control.set_wind(the_wind(), 6)
    for now, then in zip(
        (shape(tree, 9), leaves(tree, 9), instances(wood, 9)), before, strict=True
    ):
        np.testing.assert_allclose(now, then, atol=1e-5)


def test_an_appended_plant_plays_and_an_override_of_a_linked_one_is_not_rebaked(tree, tmp_path):
    before, path = shape(tree, 9), str(tmp_path / "tree.blend")
    api.save(path)
    for link in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        with bpy.data.libraries.load(path, link=link) as (_, wanted):
            wanted.objects = ["Birch"]
        (tree,) = wanted.objects
        if link:
            tree = tree.override_create()
            tree.data = tree.data.override_create()
        bpy.context.scene.collection.objects.link(tree)
        assert np.array_equal(shape(tree, 9), before)
    with pytest.raises(api.PlantSimError, match="library override"):
        api.add_wind(tree, 9)


def test_a_plant_without_wind_has_no_modifier():
    assert not api.add_wheat(**PLOT, wind=0).modifiers and the_wind() is None


def test_in_a_storm_shoots_stream_and_roll_over_and_leaves_blow_away():
    tree = api.add_tree("oak", **SAPLING, wind=3)
    breeze = instances(tree, 9)
    control.set_wind(the_wind(), 28, 90)
    storm = instances(tree, 9)
    bpy.context.scene.frame_set(9)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    is_torn = np.array([len(e.object.data.vertices) < 50 for e in every if e.is_instance])
    shoots, torn = storm[~is_torn], storm[is_torn]
    assert len(shoots) == len(breeze) and len(torn) > 100 and np.median(torn[:, 1, 3]) > 3
    (ahead, up), (streaming, rolled) = (
        (each[:, :3, [0, 2]] / np.linalg.norm(each[:, :3, :1], axis=1, keepdims=True))
        .T[:, [1, 2]]
        .diagonal()
        .T
        for each in (breeze, shoots)
    )
    assert abs(ahead.mean()) < 0.2 and streaming.mean() > 0.7
    assert (up < 0).mean() < 0.1 and (rolled < 0).mean() > 0.3


def test_each_shoot_flutters_in_its_own_phase(tree):
    tips = np.array([instances(tree, frame)[:200, 2, 0] for frame in range(1, 60)])
    quick = np.diff(tips, 2, axis=0)
    assert quick.std(axis=0).min() > 1e-3 and abs(np.corrcoef(quick.T).mean()) < 0.1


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


@pytest.mark.parametrize("is_stand", [False, True])
def test_motion_blur_can_tell_each_instance_while_leaves_tear_off(is_stand):
    def feet(speed):
        control.set_wind(the_wind(), speed)
        every = bpy.context.evaluated_depsgraph_get().object_instances
        return {
            e.persistent_id[:]: e.matrix_world.translation.copy()
            for e in every
            if e.is_instance and len(e.object.data.vertices) > 50
        }

    wood = {"species": "oak", "variants": 1, "tree_size": 0.2, "trees": 30, "structure": "parkland"}
    api.add_forest(**wood, wind=8) if is_stand else api.add_tree("oak", **SAPLING, wind=8)
    for speeds in ((11.9, 12.1), (25, 26)):
        first, second = map(feet, speeds)
        assert first and first.keys() == second.keys()
        assert max((first[key] - second[key]).length for key in first) < 0.1
