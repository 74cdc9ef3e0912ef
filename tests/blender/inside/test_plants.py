"""A plant's life in a file: adding, regrowing, copying, editing, saving."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage, storage

SAPLING = {"height": 3, "detail": 6000, "resolve": False}
PAIR = {"rows": 1, "columns": 2, "tillers": 2}


def census():
    kinds = (
        "objects",
        "meshes",
        "materials",
        "collections",
        "node_groups",
        "shape_keys",
        "actions",
    )
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


def shoots_of(plant):
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    own = (each for each in instances if each.is_instance and each.parent.original == plant)
    return np.array([each.matrix_world.copy() for each in own])


def test_wheat_carries_the_designs_labels():
    data = api.add_wheat(**PAIR).data
    plant, tiller, organ, kind = (
        meshes.read(data, name) for name in ("plant_id", "tiller_id", "organ_id", "organ_kind")
    )
    assert (len(set(plant)), len(set(tiller)), set(kind)) == (2, 4, {0, 1, 2, 3})
    assert len(set(zip(organ, tiller, plant, kind, strict=True))) == len(set(organ))
    assert not data.validate()


def test_shoots_stand_on_their_anchors_with_the_growers_rotation_and_scale():

    tree = api.add_tree("birch", location=(1, 2, 3), **SAPLING)
    organs = storage.read(tree.data).plant.organs
    drawn = shoots_of(tree)
    assert drawn[:, :3, 3] == pytest.approx(organs.origin + np.array([1, 2, 3]), abs=1e-5)
    expected = organs.rotation * organs.scale[:, None, None]
    assert drawn[:, :3, :3] == pytest.approx(expected, abs=1e-3)
    assert not tree.data.validate()


def test_regrowing_keeps_what_the_user_set_up_and_leaves_nothing_behind():
    tree = api.add_tree("birch", wind=5, **SAPLING)
    tree.location.x, tree.parent = 4, bpy.data.objects.new("Holder", None)
    tree.modifiers.new("Mine", "SMOOTH")
    own = tree.data.materials[0] = bpy.data.materials.new("Own bark")
    tree.data["note"] = "mine"
    api.regrow(tree, seed=1)
    before = census()
    for step in range(1, 4):
        api.regrow(tree, height=3 + step, translucency=0.1 * step)
    assert census() == before
    assert api.report(tree)["height_m"] == pytest.approx(6, rel=0.1)
    assert (tree.location.x, tree.parent.name, tree.data["note"]) == (4, "Holder", "mine")
    assert tree.data.materials[0] == own and "Mine" in tree.modifiers
    assert "Wind" in tree.modifiers


def test_a_generated_material_that_was_edited_is_never_lost():
    tree = api.add_tree("birch", **SAPLING)
    bark = tree.data.materials[0]
    bark.node_tree.nodes.new("ShaderNodeRGB")
    api.regrow(tree, seed=1)
    assert tree.data.materials[0] == bark
    api.regrow(tree, bark_size=0.2)
    assert tree.data.materials[0] != bark and bark.use_fake_user


def test_linked_copies_regrow_together_and_full_copies_do_not():
    tree = api.add_tree("birch", **SAPLING)
    linked, full = tree.copy(), tree.copy()
    full.data = tree.data.copy()
    for copy in (linked, full):
        bpy.context.collection.objects.link(copy)
    earlier = shoots_of(full)
    api.regrow(tree, seed=1, leaf_size=0.1)
    assert linked.data == tree.data and foliage.shapes_of(linked) == foliage.shapes_of(tree)
    assert api.parameters(full)["seed"] == 0 and np.array_equal(shoots_of(full), earlier)


def _move_a_vertex(plant):
    plant.data.vertices[0].co.x += 0.01


def _paint(plant):
    plant.data.attributes["colour"].data[0].color = (1, 0, 0, 1)


def _add_a_key(plant):
    for name in ("Basis", "Mine"):
        plant.shape_key_add(name=name)


@pytest.mark.parametrize(
    "edit", [_move_a_vertex, _paint, _add_a_key, lambda plant: plant.vertex_groups.new()]
)
def test_work_by_hand_is_discarded_only_when_asked(edit):
    plot = api.add_wheat(**PAIR)
    edit(plot)
    data = plot.data
    with pytest.raises(api.PlantSimError, match="regrowing would discard"):
        api.regrow(plot, seed=1)
    api.add_wind(plot, 4)
    assert plot.data == data and api.parameters(plot)["seed"] == 0
    api.regrow(plot, seed=1, discard_edits=True)
    assert api.parameters(plot)["seed"] == 1


def test_a_visit_to_edit_mode_is_not_an_edit():
    tree = api.add_tree("birch", leaves=False, **SAPLING)
    bpy.context.view_layer.objects.active = tree
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    with pytest.raises(api.PlantSimError, match="Edit Mode"):
        api.regrow(tree, seed=1)
    bpy.ops.object.mode_set(mode="OBJECT")
    api.regrow(tree, seed=1)
    assert api.parameters(tree)["seed"] == 1


def test_cancelling_at_any_step_leaves_the_file_as_it_was():
    plot = api.add_wheat(wind=3, **PAIR)
    steps = []
    api.regrow(plot, seed=1, progress=steps.append)
    data, before = plot.data, census()
    for stop in range(len(steps) - 1):
        remaining = list(range(stop))
        with pytest.raises(IndexError):
            api.regrow(plot, seed=2, progress=lambda _, left=remaining: left.pop())
        assert (plot.data, census(), api.parameters(plot)["seed"]) == (data, before, 1)


def test_a_plant_stays_editable_after_reopening_without_its_files(tmp_path):
    grammar = tmp_path / "bush.lsys"
    grammar.write_text("axiom: F\nF -> F[+F]F[-F]F\n")
    api.add_tree(grammar=grammar, iterations=3, **SAPLING)
    grammar.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bush = bpy.data.objects["Bush"]
    api.regrow(bush, height=5)
    assert api.report(bush)["height_m"] == pytest.approx(5, rel=0.1) and len(shoots_of(bush))


def test_a_grammar_may_come_from_a_text_block():
    block = bpy.data.texts.new("Mine")
    block.from_string("axiom: F\nF -> F[+F][-F\n")
    with pytest.raises(api.PlantSimError, match=r"Mine.*line 2"):
        api.add_tree(grammar=block)
    assert not bpy.data.objects


def test_a_crown_mesh_is_filled_where_it_stands():
    bpy.ops.mesh.primitive_cube_add(size=2, location=(10, 0, 4))
    tree = api.add_tree("birch", location=(10, 0, 0), crown_mesh=bpy.context.object, **SAPLING)
    joints = shoots_of(tree)[:, :3, 3]
    assert (np.abs(joints - (10, 0, 4)).max(axis=1) < 1.3).mean() > 0.95


def test_a_leaf_object_brings_its_material_and_takes_it_away_again():
    bpy.ops.mesh.primitive_plane_add(size=0.1, location=(50, 0, 0))
    leaf, paint = bpy.context.object, bpy.data.materials.new("Painted leaf")
    leaf.data.materials.append(paint)
    tree = api.add_tree("birch", leaf_object=leaf, **SAPLING)
    shoot = foliage.shapes_of(tree).objects[0].data
    assert paint in {shoot.materials[face.material_index] for face in shoot.polygons}
    api.regrow(tree, leaf_object=None)
    assert paint not in tree.data.materials[:]


def test_a_saved_preset_grows_the_same_tree(tmp_path):
    tree = api.add_tree("maple", crown_base=0.4, **SAPLING)
    api.save_preset(tree, tmp_path / "Mon érable.json")
    again = api.add_tree(tmp_path / "Mon érable.json", resolve=False)
    assert again.name == "Mon érable"
    assert np.array_equal(meshes.positions(again.data), meshes.positions(tree.data))


def test_operators_add_at_the_cursor_and_join_the_scenes_wind():
    bpy.context.scene.cursor.location = (1, 2, 0)
    assert bpy.ops.plantsim.wind_preset(preset="gale") == {"FINISHED"}
    bpy.context.view_layer.update()
    assert bpy.ops.plantsim.add_wheat(seed=4) == {"FINISHED"}
    plot = bpy.context.object
    assert plot.location[:] == (1, 2, 0) and plot.select_get()
    assert (api.parameters(plot)["seed"], api.parameters(plot)["wind"]) == (4, 19)
    assert bpy.ops.plantsim.clear_wind() == {"FINISHED"}
    assert not plot.modifiers
    with pytest.raises(RuntimeError, match="Unknown species 'baobab'"):
        bpy.ops.plantsim.add_tree(species="baobab")


def test_the_mesh_picker_offers_the_scenes_surfaces_and_no_shoots():
    from bl_ext.user_default.plantsim.operators import live

    bpy.ops.curve.primitive_bezier_circle_add(location=(0, 0, 9))
    bpy.context.object.name, bpy.context.object.data.bevel_depth = "Hoop", 0.1
    tree = bpy.context.view_layer.objects.active = api.add_tree("birch", **SAPLING)
    with pytest.raises(TypeError, match=r"not found in \('Hoop'\)"):
        bpy.ops.plantsim.pick_data(parameter="obstacles", choice="Shoot 000")
    bpy.ops.plantsim.pick_data(parameter="obstacles", choice="Hoop")
    assert live.wanted(tree).value("obstacles").name == "Hoop"
    assert bpy.ops.plantsim.regrow() == {"FINISHED"}
    assert api.parameters(tree)["obstacles"].vertices[:, 2].min() > 8


def test_a_regrow_asks_before_it_discards_an_edited_shoot():
    tree = api.add_tree("birch", height=2, detail=5000, resolve=False, wind=5)
    api.regrow(tree, bark_lichen=0.8)
    foliage.shapes_of(tree).objects[0].data.vertices[0].co.x += 0.1
    with pytest.raises(api.PlantSimError, match="edits to its shoots"):
        api.regrow(tree, leaf_size=0.1)
    api.regrow(tree, leaf_size=0.1, discard_edits=True)
