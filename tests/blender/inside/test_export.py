import json
import struct

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.export import textures
from mathutils import Quaternion
from mathutils.kdtree import KDTree

FRAMES = (1, 9, 20, 31, 40)


def small_tree(**more):
    bpy.context.scene.frame_end = 40
    settings = {"height": 4, "detail": 5000, "wind": 10, "loop": 48, "resolve": False}
    return api.add_tree("beech", **settings | more)


def small_wheat():
    bpy.context.scene.frame_end = 40
    return api.add_wheat(rows=1, columns=2, tillers=1, wind=8, loop=48, resolve=False)


def export(plants, path, **options):
    return api.export_gltf(plants, path, texture_size=32, **options)


def document_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def imported(path):
    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path))
    added = set(bpy.data.objects) - before
    return [each for each in added if each.type == "MESH" and each.data.materials]


def drawn(plant, frame, shoots=False):
    """World positions of the vertices that Blender evaluates."""
    bpy.context.scene.frame_set(frame)
    found = []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = each.parent if each.is_instance else each.object
        if owner.original == plant and (shoots or not each.is_instance):
            data = each.object.data
            found.append(
                meshes.positions(data, each.matrix_world)[np.unique(meshes.triangles(data)[0])]
            )
    return np.concatenate(found)


def nearest(points, among):
    tree = KDTree(len(among))
    for index, point in enumerate(among):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[1] for point in points])


def motion_gap(source, copy, shoots=False):
    """RMS distance between source and copy, over the RMS of the source's sway."""
    true = np.stack([drawn(source, frame, shoots) for frame in FRAMES])
    true = true[:, :: max(true.shape[1] // 2000, 1)]
    found = np.stack([drawn(copy, frame) for frame in FRAMES])
    found = found[:, nearest(true.mean(axis=0), found.mean(axis=0))]
    return np.sqrt(np.mean((found - true) ** 2) / true.var(axis=0).mean())


def state():
    scene = bpy.context.scene
    kinds = ("objects", "meshes", "materials", "images", "scenes", "actions", "node_groups")
    names = [sorted(getattr(bpy.data, kind).keys()) for kind in kinds]
    values = [block.value for keys in bpy.data.shape_keys for block in keys.key_blocks]
    return names, values, scene.frame_current, scene.render.engine, bpy.context.selected_objects[:]


@pytest.mark.parametrize("grow", [small_tree, small_wheat])
@pytest.mark.parametrize(("motion", "allowed"), [("morphs", 0.15), ("rig", 0.25)])
def test_imported_again_it_moves_as_the_source_does(tmp_path, grow, motion, allowed):
    plant = grow()
    plant.location, plant.rotation_euler, plant.scale = (3, 1, 0), (0.1, 0, 1), (1, 1, 1.2)
    written = export(plant, tmp_path / "a.glb", motion=motion, foliage="cards", bones=100)
    (copy,) = imported(tmp_path / "a.glb")
    assert motion_gap(plant, copy) < allowed
    assert written["frames"] == 48 and written["plants"][plant.name]["error"] < allowed
    assert len(copy.vertex_groups) <= 100


def test_real_leaves_flutter_as_the_instances_do(tmp_path):
    tree = small_tree(height=1.5, wind=5)  # Morphs are linear; in strong wind shoots turn too far.
    for shoot in bpy.data.collections["Shoots"].objects:
        shoot.shape_key_clear()  # Single leaves' trembling within a shoot is not exported.
    export(tree, tmp_path / "a.glb", foliage="mesh", morph_tolerance=0.03)
    (copy,) = imported(tmp_path / "a.glb")
    assert motion_gap(tree, copy, shoots=True) < 0.15


def test_cards_are_masked_and_bark_is_textured(tmp_path):
    export(small_tree(wind=0, height=12), tmp_path / "a.glb", foliage="cards")
    document = document_of(tmp_path / "a.glb")
    materials = {material["name"]: material for material in document["materials"]}
    assert materials["Foliage Cards"]["alphaMode"] == "MASK"
    assert "normalTexture" in materials["Bark Old"]
    assert "animations" not in document and "extensionsUsed" not in document
    assert all("TEXCOORD_0" in each["attributes"] for each in document["meshes"][0]["primitives"])


def test_vertices_carry_the_ids_of_their_organs_and_plants_and_the_clip_loops(tmp_path):
    plot = small_wheat()
    export(plot, tmp_path / "a.glb")
    assert document_of(tmp_path / "a.glb")["animations"][0]["name"] == "Wind-loop"
    (copy,) = imported(tmp_path / "a.glb")
    for name in ("organ_id", "plant_id"):
        ids = meshes.read(copy.data, f"_{name.upper()}")[meshes.triangles(copy.data)[0][:, 0]]
        assert np.array_equal(np.sort(ids), np.sort(meshes.read(plot.data, name)))


def test_a_users_material_is_baked(tmp_path):
    plot, red = small_wheat(), bpy.data.materials.new("Red")
    red.use_nodes = True
    red.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0.6, 0.1, 0, 1)
    plot.data.materials[0] = red
    export(plot, tmp_path / "a.glb", motion="none")
    (baked,) = (m for m in document_of(tmp_path / "a.glb")["materials"] if m["name"] == "Red")
    assert baked["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(
        [0.6, 0.1, 0, 1], abs=0.04
    )


def test_a_users_cutout_becomes_a_mask(tmp_path):
    plot, cut = small_wheat(), bpy.data.materials.new("Cut")
    cut.use_nodes = True
    nodes, links = cut.node_tree.nodes, cut.node_tree.links
    stripes = nodes.new("ShaderNodeTexGradient")
    links.new(nodes.new("ShaderNodeTexCoord").outputs["UV"], stripes.inputs[0])
    links.new(stripes.outputs[1], nodes["Principled BSDF"].inputs["Alpha"])
    plot.data.materials[0] = cut
    export(plot, tmp_path / "a.glb", motion="none")
    imported(tmp_path / "a.glb")
    alpha = np.array(bpy.data.images["Cut Colour"].pixels).reshape(16, 16, 4)[..., 3]
    assert alpha.mean(axis=0) == pytest.approx((np.arange(16) + 0.5) / 16, abs=0.04)


@pytest.mark.parametrize("motion", ["morphs", "rig"])
def test_linked_copies_share_a_mesh_if_they_face_alike_and_keep_their_places(tmp_path, motion):
    plot = small_wheat()
    twin, turned = plot.copy(), plot.copy()
    twin.location.x, turned.location.x, turned.rotation_euler.z = -5, 5, 3
    for each in (twin, turned):
        bpy.context.collection.objects.link(each)
    export([plot, twin, turned], tmp_path / "a.glb", motion=motion)
    assert len(document_of(tmp_path / "a.glb")["meshes"]) == 2
    west, middle, east = sorted(imported(tmp_path / "a.glb"), key=lambda copy: drawn(copy, 1)[0, 0])
    assert motion_gap(plot, middle) < 0.25 and motion_gap(turned, east) < 0.25
    assert drawn(middle, 9) - drawn(west, 9) - (5, 0, 0) == pytest.approx(0, abs=1e-5)

    before = drawn(turned, 9)
    api.convert_to_keyframes(plot)
    assert twin.data == plot.data != turned.data
    assert np.abs(drawn(turned, 9) - before).max() < 0.005


def test_the_scene_is_left_as_it_was_and_a_failure_leaves_the_earlier_file(tmp_path):
    tree, path = small_tree(), tmp_path / "a.glb"
    tree.select_set(True)
    bpy.context.scene.frame_set(17)
    before = state()
    assert bpy.ops.plantsim.export_gltf(filepath=str(path), texture_size=32) == {"FINISHED"}
    earlier = path.read_bytes()
    with pytest.raises(api.PlantSimError, match="morph_megabytes"):
        export(tree, path, morph_megabytes=0.1)
    assert state() == before
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == earlier


def test_bad_requests_are_refused(tmp_path):
    plot = small_wheat()
    with pytest.raises(api.PlantSimError, match=r"must end in \.glb"):
        export(plot, tmp_path / "a.fbx")
    with pytest.raises(api.PlantSimError, match="not a PlantSim plant"):
        export(bpy.data.objects["Wind"], tmp_path / "a.glb")
    bpy.context.scene.frame_end = 100_000
    with pytest.raises(api.PlantSimError, match="too many"):
        export(plot, tmp_path / "a.glb")
    assert not list(tmp_path.iterdir())


def test_keyframes_replace_the_wind_and_survive_blenders_exporter(tmp_path):
    plot, wind = small_wheat(), bpy.data.objects["Wind"]
    for frame, speed in ((1, 2.0), (40, 12.0)):
        wind["speed"] = speed
        wind.keyframe_insert('["speed"]', frame=frame)
    driven = np.stack([drawn(plot, frame) for frame in FRAMES])
    api.convert_to_keyframes(plot)
    bpy.data.objects.remove(wind)
    assert not len(plot.data.shape_keys.animation_data.drivers)
    assert not plot.modifiers and not plot.animation_data
    missed = np.stack([drawn(plot, frame) for frame in FRAMES]) - driven
    assert np.sqrt((missed**2).mean() / driven.var(axis=0).mean()) < 0.04
    with pytest.raises(api.PlantSimError, match="has wind"):
        api.convert_to_keyframes(plot)

    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    (animation,) = document_of(tmp_path / "a.glb")["animations"]
    assert [channel["target"]["path"] for channel in animation["channels"]] == ["weights"]


def test_a_texture_baked_in_strips_has_no_seams(monkeypatch):
    def baked():
        return np.dstack(
            [finish(textures._baking(bark, 48, np.ones(3), 1.0, 0.3, k)) for k in (0, 1)]
        )

    bark = small_tree(wind=0, leaves=False).data.materials[0]
    whole = baked()
    monkeypatch.setattr(textures, "_STRIP", 48 * 20)
    assert whole[..., :3].std() > 0.005 and np.abs(baked() - whole).mean() < 1e-3


def test_a_cancelled_export_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def cancel(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    wheat, path = small_wheat(), tmp_path / "wheat.glb"
    path.write_text("earlier")
    before = set(bpy.data.user_map())
    for stage in ("Baking textures", "Reading the scene", "Writing"):
        with pytest.raises(KeyboardInterrupt):
            export(wheat, path, progress=cancel)
        assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier", stage
        assert set(bpy.data.user_map()) == before


def sheared_wheat():
    plot = small_wheat()
    plot.parent = bpy.data.objects.new("Parent", None)
    bpy.context.collection.objects.link(plot.parent)
    plot.parent.scale, plot.rotation_euler = (3, -1, 1.5), (0.3, 0, 0.8)
    return plot


def test_a_turned_plant_under_an_unevenly_scaled_parent_keeps_its_shape(tmp_path):
    plot = sheared_wheat()
    export(plot, tmp_path / "a.glb", motion="morphs")
    (copy,) = imported(tmp_path / "a.glb")
    assert motion_gap(plot, copy) < 0.25


def test_its_rig_has_the_same_shear(tmp_path):
    """Blender's importer cannot shear an armature, so the file's own nodes are multiplied."""
    plot = sheared_wheat()
    export(plot, tmp_path / "a.glb", motion="rig")
    data = (tmp_path / "a.glb").read_bytes()
    nodes = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["nodes"]
    linear = np.eye(3)
    for name in ("Wheat Rig", "Root"):
        node = next(each for each in nodes if each["name"] == name)
        turn = Quaternion(np.roll(node["rotation"], 1)).to_matrix()
        linear = linear @ (np.array(turn) * node.get("scale", 1))
    y_up = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    assert y_up.T @ linear @ y_up == pytest.approx(np.array(plot.matrix_world)[:3, :3], abs=1e-4)


@pytest.mark.parametrize("motion", ["morphs", "rig"])
def test_a_keyframed_plant_travels_in_the_file_too(tmp_path, motion):
    plot = small_wheat()
    for frame in (1, 48):
        plot.location = (frame / 100, 0, 0)
        plot.keyframe_insert("location", frame=frame)
    export(plot, tmp_path / "a.glb", motion=motion)
    (copy,) = imported(tmp_path / "a.glb")
    assert motion_gap(plot, copy) < 0.1
