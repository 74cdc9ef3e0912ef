"""Other units, joined and travelling plants, and changes of colour."""

import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits, foliage
from bpy_extras.object_utils import world_to_camera_view

SMALL = {"height": 3, "detail": 6000, "resolve": False}


def shown(body, frame):
    bpy.context.scene.frame_set(frame)
    evaluated = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return meshes.positions(evaluated.data, evaluated.matrix_world)


def shoots(*plants):
    """For each instance: its shape's number of vertices, its size and its place in the world."""
    found = [
        [
            len(each.object.data.vertices),
            each.matrix_world.to_scale().x,
            *each.matrix_world.translation,
        ]
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original in plants
    ]
    return np.array(found)


def pieces(bake):
    return [each for each in bake.objects if each.type == "MESH" and each.data.polygons]


def felled_in(unit, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.frame_end = unit, 30
    tree = api.add_tree("birch", location=(0, 0, 1 / unit), wind=6, **SMALL)
    swaying = shown(tree, 9) * unit
    api.export_gltf(tree, tmp_path / "a.glb", motion="none", texture_size=32)
    data = (tmp_path / "a.glb").read_bytes()
    node = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["nodes"][0]
    api.add_cut((0, 0, 1.3 / unit), radius=0.3, frame=2)
    bake = api.simulate(tree)
    fallen = shown(pieces(bake)[1], 20) * unit
    return swaying, fallen, api.report(bake)["mass_kg"], node["translation"] + node["scale"]


def test_a_scene_in_centimetres_is_the_same_scene(tmp_path):
    for metres, centimetres in zip(felled_in(1, tmp_path), felled_in(0.01, tmp_path), strict=True):
        assert centimetres == pytest.approx(metres, abs=0.01)


def test_forests_and_scans_take_the_unit_too():
    bpy.context.scene.unit_settings.scale_length = 0.01
    turn, z = np.random.default_rng(0).random((2, 3000)) * [[2 * np.pi], [300]]
    cloud = bpy.data.objects.new("Cloud", bpy.data.meshes.new("Cloud"))
    cloud.data.from_pydata(np.c_[500 + 10 * np.cos(turn), 10 * np.sin(turn), z].tolist(), [], [])
    bpy.context.collection.objects.link(cloud)
    pole = api.add_scan(cloud, leaves=False)
    assert api.report(pole)["dbh_m"] == pytest.approx(0.2, rel=0.05)
    assert shown(pole, 1).max(axis=0) == pytest.approx([510, 10, 300], abs=5)
    bpy.ops.mesh.primitive_plane_add(size=4000)
    forest = api.add_forest(
        terrain=bpy.context.object, trees=12, species="birch", variants=1, resolve=False
    )
    bpy.context.view_layer.update()
    feet = meshes.positions(forest.data, forest.matrix_world)
    assert 1000 < np.abs(feet).max() <= 2000 and np.abs(meshes.positions(forest.data)).max() <= 20


def join(*plants):
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=plants[0], selected_editable_objects=plants):
        bpy.ops.object.join()
    bpy.context.view_layer.update()
    return plants[0]


def second_tree(kind, first):
    if kind == "spruce":
        return api.add_tree("spruce", **SMALL)
    copy = first.copy()
    copy.data = first.data if kind == "linked" else first.data.copy()
    bpy.context.collection.objects.link(copy)
    return copy


@pytest.mark.parametrize("kind", ["spruce", "copy", "linked"])
def test_joined_trees_keep_their_leaves_and_fall_from_their_own_feet(kind):
    bpy.context.scene.frame_end = 80
    oak = api.add_tree("oak", location=(1, 1, 0), **SMALL)
    other = second_tree(kind, oak)
    other.location, other.rotation_euler.z, other.scale = (8, 0, 2), 1, (1.2, 1.2, 1.2)
    before, own = np.r_[shoots(oak), shoots(other)], len(oak.data.vertices)
    both = join(oak, other)
    assert shoots(both) == pytest.approx(before, abs=1e-3)

    rest = shown(both, 1)
    api.add_wind(both, 12)
    travel = np.linalg.norm(shown(both, 20)[: len(rest)] - rest, axis=1)[own:]
    height = rest[own:, 2] - 2
    assert travel[height < 0.05].max() < 0.002 < 0.03 < travel[height > 3].mean()

    api.clear_wind(both)
    bpy.data.objects.remove(bpy.data.objects["Wind"])
    api.add_cut((8, 0, 2.2), radius=0.5, frame=2)
    rooted, fallen = pieces(api.simulate(both))[:2]
    assert shown(rooted, 80)[:, 2].max() == pytest.approx(rest[:own, 2].max(), abs=0.02)
    lying = shown(fallen, 80)[:, 2]
    assert lying.min() > 1.7 and lying.max() < 5


def test_a_join_that_could_not_be_followed_is_refused():
    oak, spruce = api.add_tree("oak", **SMALL), api.add_tree("spruce", location=(5, 0, 0), **SMALL)
    del spruce.data["plantsim_plant"]
    with pytest.raises(api.PlantSimError, match="was joined"):
        api.simulate(join(oak, spruce))


@pytest.mark.parametrize("by_parent", [False, True])
def test_a_keyframed_tree_is_carried_lags_and_rings_down(by_parent):
    bpy.context.scene.frame_end = 200
    mover = tree = api.add_tree("birch", **SMALL)
    if by_parent:
        mover = tree.parent = bpy.data.objects.new("Cart", None)
        bpy.context.collection.objects.link(mover)
    for frame, place, turn in ((3, (0, 0, 0), 0), (27, (2, 0, -1), 1.5)):
        mover.location, mover.rotation_euler.z = place, turn
        for name in ("location", "rotation_euler"):
            mover.keyframe_insert(name, frame=frame)
    rigid = {frame: shown(tree, frame) for frame in (9, 200)}
    (body,) = pieces(api.simulate(tree))
    top, foot = rigid[200][:, 2].argmax(), rigid[200][:, 2].argmin()
    lag = shown(body, 9) - rigid[9]
    assert np.abs(lag[foot]).max() < 0.005 and lag[top, 0] < -0.03
    assert np.linalg.norm(shown(body, 200) - rigid[200], axis=1).mean() < 0.02


def test_a_tree_whose_scale_is_keyframed_is_refused():
    tree = api.add_tree("birch", **SMALL)
    for frame in (1, 20):
        tree.scale = [frame] * 3
        tree.keyframe_insert("scale", frame=frame)
    with pytest.raises(api.PlantSimError, match=r"scale of .* changes"):
        api.simulate(tree)


def test_a_simulation_starts_from_the_users_shape_keys():
    bpy.context.scene.frame_end = 3
    tree = api.add_tree("birch", **SMALL)
    tree.shape_key_add()
    key = tree.shape_key_add()
    key.points[5].co.x += 0.2
    key.value = 0.5
    wanted = shown(tree, 1)
    assert shown(pieces(api.simulate(tree))[0], 1) == pytest.approx(wanted, abs=1e-4)
    assert len(tree.data.shape_keys.key_blocks) == 2


def colours(plant):
    shapes = sorted(foliage.shapes_of(plant).objects, key=lambda each: each.name)
    return np.concatenate([meshes.read(each.data, "colour") for each in (plant, *shapes)])


@pytest.mark.parametrize(
    ("species", "season"), [("apple", 0.1), ("apple", 0.5), ("maple", 0.8), ("palm", 0.4)]
)
def test_other_colours_are_those_of_a_tree_grown_in_them(species, season):
    looks = {
        "leaf_colour": (0.12, 0.03, 0.05),
        "autumn_colour": (0.6, 0.3, 0.05),
        "twig_colour": (0.2, 0.02, 0.02),
        "blossom_colour": (0.8, 0.8, 0.1),
        "fruit_colour": (0.1, 0.02, 0.3),
    }
    tree = api.add_tree(species, season=season, **SMALL)
    twin, was = second_tree("copy", tree), colours(tree)
    api.regrow(tree, **looks)
    wanted = colours(api.add_tree(species, season=season, **SMALL, **looks))
    assert np.abs(colours(tree) - wanted).mean() < 0.15 * np.abs(was - wanted).mean()
    assert not edits.hand_edits(tree) and np.array_equal(colours(twin), was)


def test_another_material_regrows_nothing_and_loses_nothing():
    tree = api.add_tree("oak", wind=5, **SMALL)
    shoot = foliage.shapes_of(tree).objects[0].data
    shoot.vertices[0].co.z = tree.data.vertices[0].co.z = -0.5
    data, bark, before = tree.data, tree.data.materials[0].name, api.report(tree)["frequency_hz"]
    stiffer = 4 * api.parameters(tree)["stiffness"]
    api.regrow(tree, bark_lichen=0.9, leaf_gloss=1, leaf_colour=(0.2, 0, 0), stiffness=stiffer)
    assert tree.data == data and data.vertices[0].co.z == shoot.vertices[0].co.z == -0.5
    assert '"bark_lichen": 0.9' in data.materials[0]["plantsim_finish"]
    assert '"leaf_gloss": 1.0' in shoot.materials[2]["plantsim_finish"]
    assert bark not in bpy.data.materials
    api.add_wind(tree)
    assert api.report(tree)["frequency_hz"] == pytest.approx(2 * before, rel=0.05)


def test_a_second_stage_replaces_the_first_ground_and_sun():
    tree = api.add_tree("birch", **SMALL)
    for _ in range(2):
        api.add_stage(tree)
    names = [each.name.partition(".")[0] for each in bpy.context.scene.objects]
    assert names.count("Ground") == names.count("Sun") == 1


def test_the_stage_button_frames_the_visible_plants_and_keeps_the_render_settings():
    scene = bpy.context.scene
    assert not bpy.ops.plantsim.add_stage.poll()
    scene.render.resolution_x, scene.render.resolution_y, engine = 300, 500, scene.render.engine
    trees = [
        api.add_tree("apple", height=2, detail=5000, resolve=False, location=(x, 0, 0))
        for x in (0, 9)
    ]
    bpy.context.view_layer.objects.active = trees[0]
    for _ in range(2):
        assert bpy.ops.plantsim.add_stage() == {"FINISHED"}
    bpy.context.view_layer.update()
    for tree in trees:
        x, y, depth = world_to_camera_view(scene, scene.camera, tree.location)
        assert 0 < x < 1 and 0 < y < 1 and depth > 0
    assert [each.type for each in scene.objects].count("LIGHT") == 1 and "Ground" in scene.objects
    assert (scene.render.resolution_x, scene.render.engine) == (300, engine)
