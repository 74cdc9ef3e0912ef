import base64
import json
import struct

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.encode.game import pivots
from bl_ext.user_default.plantsim.core.encode.gltf import glb
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.export import choices, fbx, gltf
from mathutils.kdtree import KDTree

LODS = (3000, 600)
SMALL = {"lods": LODS, "texture_size": 64, "bones": 40}
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def small_tree(**more):
    bpy.context.scene.frame_end = 48
    settings = {"height": 4, "detail": 5000, "wind": 8, "loop": 48, "resolve": False}
    return api.add_tree("beech", **settings | more)


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        length = struct.unpack_from("<I", data, 12)[0]
        self.json, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
        self.nodes = {node["name"]: node for node in self.json["nodes"]}

    def primitives(self, name):
        return self.json["meshes"][self.nodes[name]["mesh"]]["primitives"]

    def values(self, primitive, name):
        accessor = self.json["accessors"][primitive["attributes"][name]]
        view = self.json["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(self.buffer, "<f4", view["byteLength"] // 4, view["byteOffset"])
        return values.reshape(accessor["count"], -1)


def posed(target, frame):
    bpy.context.scene.frame_set(frame)
    evaluated = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return meshes.positions(evaluated.data, evaluated.matrix_world)


def nearest(points, among):
    tree = KDTree(len(among))
    for index, point in enumerate(among):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[1] for point in points])


def gap(tree, rest, offsets, frames):
    """RMS distance from the motion of the nearest bark, over the RMS of its sway."""
    source = meshes.positions(tree.data, tree.matrix_world)
    bark = np.flatnonzero(meshes.read(tree.data, "girth") > 0)
    same = bark[nearest(rest, source[bark])]
    true = np.stack([posed(tree, frame)[same] for frame in frames]) - source[same]
    return np.sqrt(np.mean((offsets - true) ** 2) / true.var(axis=0).mean())


def pixels(path):
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
    return np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[::-1]


def test_levels_keep_their_budgets_and_share_an_atlas_and_a_shader_moves_them(tmp_path):
    tree, path = small_tree(), tmp_path / "a.glb"
    report = api.export_gltf(tree, path, motion="shader", **SMALL)["plants"]["Beech"]
    glb, atlases = Glb(path), set()
    for level, most in enumerate((*LODS, 40)):
        primitives = glb.primitives(f"Beech_LOD{level}")
        count = sum(glb.json["accessors"][each["indices"]]["count"] for each in primitives) // 3
        assert 0.8 * most < count == report["levels"][level]["triangles"] <= most
        assert len(primitives) <= 2
        cards = glb.json["materials"][primitives[-1]["material"]]
        atlases.add(cards["pbrMetallicRoughness"]["baseColorTexture"]["index"])
    assert len(atlases) == 1 and not {"skins", "animations", "extensionsUsed"} & glb.json.keys()

    # The shaders' arithmetic, on the bark of the first level.
    wind, bark = glb.nodes["Beech_LOD0"]["extras"]["plantsim_wind"], glb.primitives("Beech_LOD0")[0]
    table = np.frombuffer(base64.b64decode(wind["table"]), "<f2").astype(float)
    table = table.reshape(wind["keys"], wind["bones"], 2, 4)[..., :3]
    rest, frames, moved = glb.values(bark, "POSITION"), range(3, 48, 6), []
    bones, lean = (
        np.hstack([glb.values(bark, f"TEXCOORD_{k + n}") for n in (0, 1)]) for k in (2, 4)
    )
    for frame in frames:
        key, share = divmod(frame / 24 / wind["seconds"] * (wind["keys"] - 1), 1)
        row = (1 - share) * table[int(key)] + share * table[int(key) + 1]
        turn, shift = row[bones.astype(int)].transpose(2, 0, 1, 3)
        each = shift + np.cross(turn, (rest + lean[:, :3])[:, None])
        moved.append(lean[:, :3] + ((2 * (bones % 1) - 0.5)[..., None] * each).sum(axis=1))
    assert gap(tree, rest @ Y_UP, np.array(moved) @ Y_UP, frames) < 0.35

    # Pivot Painter 2, decoded as Epic's manual describes it.
    pivots, axes = (pixels(next(tmp_path.glob(f"a_engine/Beech_*.{e}"))) for e in ("exr", "png"))
    side, pivots, axes = len(pivots), pivots.reshape(-1, 4), axes.reshape(-1, 4)
    parent = pivots[:, 3].astype(np.float16).view(np.uint16).astype(int) - 1024
    pivot, along = pivots[:, :3] / (100, -100, 100), (2 * axes[:, :3] - 1) * (1, -1, 1)
    for primitive in glb.primitives("Beech_LOD0"):
        texel = glb.values(primitive, "TEXCOORD_1") * side - 0.5
        assert texel == pytest.approx(np.round(texel), abs=1e-3)
        element = (np.round(texel) @ (1, side)).astype(int)
        assert (parent[parent[parent[element]]] == 0).all() and parent[0] == 0
        assert np.linalg.norm(along[element], axis=1) == pytest.approx(1, abs=0.02)
        arm = glb.values(primitive, "POSITION") @ Y_UP - pivot[element]
        assert (
            np.median((arm * along[element]).sum(axis=1) / np.linalg.norm(arm + 1e-9, axis=1)) > 0.7
        )
        assert np.mean(np.linalg.norm(arm, axis=1) < 20.48 * axes[element, 3] + 0.2) > 0.9
    assert np.linalg.norm(pivot[0]) < 0.3 and along[0, 2] > 0.9


def test_a_script_that_the_user_has_adapted_stays(tmp_path):
    plot = api.add_wheat(rows=1, columns=1, tillers=1, resolve=False)
    script = tmp_path / "a_engine" / "plantsim_plants.gd"
    script.parent.mkdir()
    script.write_text("mine")
    api.export_gltf(plot, tmp_path / "a.glb", lods=200, texture_size=32)
    assert script.read_text() == "mine" and script.with_suffix(".js").exists()


def test_a_game_asset_stands_in_for_its_plant_and_blenders_exporters_carry_it(tmp_path):
    tree, frames = small_tree(), range(3, 48, 6)
    tree.scale = (1.5, 1.5, 1.5)
    tree.select_set(True)
    with bpy.context.temp_override(selected_editable_objects=[tree]):
        bpy.ops.object.transform_apply()
    tree.location, tree.rotation_euler.z = (3, 1, 0), 1
    made = api.make_game_asset(tree, folder=tmp_path / "textures", **SMALL)
    assert sorted(made.objects.keys()) == ["Beech Game", *(f"Beech_LOD{k}" for k in range(3))]
    assert (
        tree.hide_render
        and tree.hide_get()
        and set(bpy.context.selected_objects) == set(made.objects)
    )
    level = made.objects["Beech_LOD0"]
    bark = np.unique(
        meshes.triangles(level.data)[0][meshes.read(level.data, "material_index") == 0]
    )
    rest = meshes.positions(level.data, level.matrix_world)[bark]
    assert gap(tree, rest, np.stack([posed(level, f)[bark] for f in frames]) - rest, frames) < 0.35

    bpy.ops.wm.obj_export(filepath=str(tmp_path / "a.obj"), export_selected_objects=True)
    maps = [
        line.split() for line in (tmp_path / "a.mtl").read_text().splitlines() if "map_" in line
    ]
    assert {"map_Kd", "map_d", "map_Bump"} <= {words[0] for words in maps}
    assert all((tmp_path / words[-1]).exists() for words in maps)
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "a.glb"), use_selection=True, export_animations=False
    )
    materials = {each["name"]: each for each in Glb(tmp_path / "a.glb").json["materials"]}
    assert all("baseColorTexture" in each["pbrMetallicRoughness"] for each in materials.values())
    assert materials["Foliage Cards"]["alphaMode"] != "OPAQUE"
    assert any("normalTexture" in each for each in materials.values())


def test_an_fbx_leaves_the_scene_as_it_was_and_comes_back_with_its_size_and_motion(tmp_path):
    tree, frames = small_tree(), range(3, 48, 6)
    before = set(bpy.data.user_map())
    api.export_fbx(tree, tmp_path / "a.fbx", **SMALL)
    assert set(bpy.data.user_map()) == before and [p.name for p in tmp_path.iterdir()] == ["a.fbx"]
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "a.fbx"), anim_offset=0)
    level = bpy.data.objects["Beech_LOD0"]
    bark = np.unique(
        meshes.triangles(level.data)[0][meshes.read(level.data, "material_index") == 0]
    )
    rest = meshes.positions(level.data, level.matrix_world)[bark]
    assert gap(tree, rest, np.stack([posed(level, f)[bark] for f in frames]) - rest, frames) < 0.35


def drawn_bounds(stand):
    bpy.context.view_layer.update()
    points = [
        meshes.positions(each.object.data, each.matrix_world)
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original == stand and each.object.type == "MESH"
    ]
    return np.quantile(np.concatenate(points), [0.01, 0.99], axis=0)


@pytest.mark.parametrize(
    "plant",
    [
        lambda: api.add_forest(
            trees=5, variants=1, structure="parkland", species="birch", tree_size=0.3, wind=0
        ),
        lambda: api.add_meadow(length=2, width=2, wind=0),
    ],
    ids=["forest", "meadow"],
)
def test_a_stand_is_its_prototypes_where_its_instances_stand(tmp_path, plant):
    stand = plant()
    stand.location, stand.rotation_euler.z = (40, 0, 1), 0.5
    report = api.export_gltf(stand, tmp_path / "a.glb", lods=1000, texture_size=64)
    glb, report = Glb(tmp_path / "a.glb"), report["plants"][stand.name]
    assert report["trees"] == len(stand.data.vertices) > report["prototypes"]
    assert len(glb.json["meshes"]) == 2 * report["prototypes"]
    true, before = drawn_bounds(stand), set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    shown = [o for o in set(bpy.data.objects) - before if o.data and not o.name.endswith("_LOD1")]
    points = np.concatenate([meshes.positions(each.data, each.matrix_world) for each in shown])
    assert len(shown) == report["trees"]
    assert np.quantile(points, [0.01, 0.99], axis=0) == pytest.approx(
        true, abs=0.1 * np.ptp(true, axis=0).max()
    )


def test_collapsed_shoots_are_left_out_and_linked_copies_get_their_own_armatures(tmp_path):
    tree = small_tree(height=2)
    sizes = meshes.read(tree.data, "anchor_scale")
    sizes[np.flatnonzero(sizes)[::2]] = 0
    meshes.write(tree.data, "anchor_scale", "FLOAT", "POINT", sizes)
    twin = tree.copy()
    twin.location.x = 5
    bpy.context.collection.objects.link(twin)
    made = api.make_game_asset([tree, twin], folder=tmp_path, lods=600, texture_size=32, bones=8)
    one, other = (made.objects[f"{each.name}_LOD0"] for each in (tree, twin))
    assert one.data == other.data and [m.object for m in other.modifiers] == [other.parent]
    assert posed(other, 9) - posed(one, 9) - (5, 0, 0) == pytest.approx(0, abs=1e-5)


def test_what_levels_cannot_show_is_refused(tmp_path):
    tree = small_tree(wind=0, leaves=False)
    with pytest.raises(api.PlantSimError, match="not by morphs"):
        api.export_gltf(tree, tmp_path / "a.glb", lods=500, motion="morphs")
    with pytest.raises(api.PlantSimError, match=r"must end in \.fbx"):
        api.export_fbx(tree, tmp_path / "a.glb")
    with pytest.raises(api.PlantSimError, match="at most 300 with a rig"):
        api.export_gltf(api.add_meadow(wind=0), tmp_path / "a.glb", motion="rig")
    bpy.context.scene.frame_end = 2
    api.simulate(tree)
    with pytest.raises(api.PlantSimError, match="is simulated"):
        api.make_game_asset(tree, folder=tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_export_names_the_add_on_that_it_lacks(tmp_path):
    tree = small_tree(height=2, wind=0)
    for add_on, cause in (("io_scene_fbx", "Blender's FBX add-on"), ("cycles", "needs Cycles")):
        add_ons = bpy.context.preferences.addons
        add_ons.remove(add_ons[add_on])
        try:
            with pytest.raises(api.PlantSimError, match=cause):
                api.export_fbx(tree, tmp_path / "a.fbx")
        finally:
            add_ons.new().module = add_on
    assert not list(tmp_path.iterdir())


def test_an_export_over_a_limit_is_refused_and_keeps_the_earlier_file(tmp_path, monkeypatch):
    tree, lawn = small_tree(height=2, wind=0), api.add_meadow(width=2, length=2, wind=0)
    windy = small_tree(height=2, leaves=False)
    files = {api.export_gltf: tmp_path / "a.glb", api.export_fbx: tmp_path / "a.fbx"}
    for path in files.values():
        path.write_text("earlier")
    objects = set(bpy.data.objects)
    for module, limit, export, plant, options, cause in (
        (choices, "MOST_INSTANCES", api.export_gltf, lawn, {}, "an export takes at most 1$"),
        (fbx, "MOST_OBJECTS", api.export_fbx, lawn, {}, "an FBX takes 1 instances"),
        (gltf, "MOST_FOLIAGE", api.export_gltf, tree, {"foliage": "mesh"}, "as mesh; use cards"),
        (glb, "_LARGEST", api.export_gltf, tree, {"foliage": "none"}, "at most 4 GB"),
        (
            pivots,
            "MOST_ELEMENTS",
            api.export_gltf,
            windy,
            {"lods": 200, "motion": "shader"},
            "Pivot Painter takes 1 ",
        ),
    ):
        with monkeypatch.context() as patch, pytest.raises(api.PlantSimError, match=cause):
            patch.setattr(module, limit, 1)
            export(plant, files[export], texture_size=32, **options)
        assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 2
        assert set(bpy.data.objects) == objects


def test_a_plant_that_travels_under_an_unevenly_scaled_parent_is_refused(tmp_path):
    wheat = api.add_wheat(rows=1, columns=1, tillers=1)
    bpy.ops.object.empty_add()
    wheat.parent, wheat.rotation_euler.x = bpy.context.object, 0.5
    wheat.parent.scale.z, bpy.context.scene.frame_end = 3, 3
    for frame in (1, 3):
        wheat.location.x = frame
        wheat.keyframe_insert("location", frame=frame)
    with pytest.raises(api.PlantSimError, match="moves under an unevenly scaled parent"):
        api.export_gltf(wheat, tmp_path / "a.glb")
    assert not list(tmp_path.iterdir())
