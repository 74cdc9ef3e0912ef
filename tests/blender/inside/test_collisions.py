"""Collisions in Blender's own meshes, judged by mathutils.bvhtree."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.errors import PlantSimError
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from bl_ext.user_default.plantsim.core.pipeline.plants import build
from bl_ext.user_default.plantsim.plantsim_addon.plant import records
from bl_ext.user_default.plantsim.plantsim_addon.scene import collisions, overlay
from mathutils import Euler, Matrix
from mathutils.bvhtree import BVHTree

_ORACLE = Path(__file__).parents[3] / "benchmarks" / "collisions_oracle.py"
oracle = SimpleNamespace(**runpy.run_path(str(_ORACLE)))

PLOT = {"rows": 3, "columns": 3, "spacing": 0.05, "tillers": 3, "wind": 0}
TREE = {"height": 2.0, "detail": 8000, "wind": 0}
ASKEW = Matrix.LocRotScale((3, -2, 7), Euler((0.5, 1.0, 2.0)), (2, -0.5, 1))


def by_bvhtree(target):
    return oracle.by_bvhtree(finish(build(records.recipe_of(target))).plant, target)


def checked(*targets):
    bpy.context.view_layer.update()
    return {(a[1], b[1]) for a, b in api.check_collisions(targets)}


def between(first, second):
    return {(a[1], b[1]) for a, b in api.check_collisions([first, second]) if a[0] != b[0]}


def cube(location):
    bpy.ops.mesh.primitive_cube_add(location=location)
    return bpy.context.object


def selected(elements):
    return [each.index for each in elements if each.select]


@pytest.mark.parametrize("stage", ["tillering", "flowering", "ripe"])
def test_an_untangled_plot_is_clear_in_float32(stage):
    plot = api.add_wheat(stage=stage, **PLOT)
    assert api.report(plot)["collisions"]["before"] > 5
    assert by_bvhtree(plot) == checked(plot) == set()


def test_a_tangled_plot_has_the_pairs_that_bvhtree_finds():
    plot = api.add_wheat(resolve=False, **PLOT)
    pairs = checked(plot)
    assert pairs == by_bvhtree(plot)
    assert len(pairs) == api.report(plot)["collisions"]["after"] > 5
    organ = plot.data.attributes["organ_id"].data
    assert {organ[face].value for face in selected(plot.data.polygons)} == set(
        np.ravel(list(pairs))
    )


def test_a_plot_from_measured_dimensions(shared_data):
    table = shared_data / "wheat" / "Maxwell_2011_d220_N1_dimT_user_MIN.csv"
    sown = {"dimensions": table, "rows": 6, "columns": 6, "tillers": 3, "spacing": 0.18}
    tangled = api.add_wheat(resolve=False, **sown)
    plant = finish(build(records.recipe_of(tangled))).plant
    pairs = oracle.brute_force(plant, Surface.none())
    assert len(pairs) > 20
    assert checked(tangled) == oracle.by_bvhtree(plant, tangled) == pairs
    assert by_bvhtree(api.add_wheat(**sown)) == set()


@pytest.mark.parametrize("resolve", [False, True])
def test_a_trees_instanced_leaves_count_and_their_anchors_are_selected(resolve):
    tree = api.add_tree("apple", resolve=resolve, **TREE)
    pairs = checked(tree)
    assert pairs == by_bvhtree(tree)
    assert len(pairs) == api.report(tree)["collisions"]["after"]
    organ = tree.data.attributes["anchor_organ"].data
    shoots = {each.value for each in organ} & {each for pair in pairs for each in pair}
    assert {organ[vertex].value for vertex in selected(tree.data.vertices)} - {0} == shoots - {0}


def test_exemptions_survive_moving_saving_and_applying(tmp_path):
    plot = api.add_wheat(resolve=False, **PLOT)
    expected = checked(plot)
    plot.matrix_world = ASKEW
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "plot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "plot.blend"))
    plot = bpy.data.objects["Wheat"]
    assert checked(plot) == expected
    plot.data.transform(Matrix.LocRotScale((1, 2, 3), Euler((0, 0, 1)), (2, 2, 2)))
    assert checked(plot) == expected
    del plot.data["plantsim_recipe"]
    assert checked(plot) > expected


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2), (1, 1.5, 0.7)])
def test_instanced_leaves_meet_other_objects_under_any_scale(scale):
    tree, block = api.add_tree("apple", **TREE), cube((1.1, 0, 0.3))
    tree.scale, tree.rotation_euler = scale, (0.1, 0.2, 0.3)
    pairs = between(tree, block)

    def in_world(data, matrix):
        points = [matrix @ vertex.co for vertex in data.vertices]
        return BVHTree.FromPolygons(points, [face.vertices for face in data.polygons])

    wall, ids = in_world(block.data, block.matrix_world), tree.data.attributes["anchor_organ"].data
    shoots = [each.value for each in ids if each.value]
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    hit = [
        bool(in_world(each.object.data, each.matrix_world).overlap(wall))
        for each in instances
        if each.is_instance
    ]
    assert sum(hit) > 10
    assert {organ for organ, _ in pairs} & set(shoots) == set(np.array(shoots)[hit])


def test_plain_meshes_are_checked_piece_by_piece():
    first, second, apart = cube((0, 0, 0)), cube((1.5, 1.5, 1.5)), cube((9, 0, 0))
    found = finish(collisions.checking([first, second, apart]))
    assert found == ([((first.name, 0), (second.name, 0))], 6)
    assert selected(apart.data.polygons) == selected(apart.data.vertices) == []
    assert all(min(first.data.polygons[k].normal) >= 0 for k in selected(first.data.polygons))

    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    assert len(checked(bpy.context.object)) == 1


def test_empty_meshes_pass_and_other_objects_are_refused():
    empty = bpy.data.objects.new("Nothing", bpy.data.meshes.new("Nothing"))
    assert checked(empty) == checked(empty, cube((0, 0, 0))) == set()
    with pytest.raises(PlantSimError, match="not a mesh"):
        checked(bpy.data.objects.new("Marker", None))


def test_the_overlay_has_a_box_for_each_shoot():
    plot = api.add_wheat(**PLOT)
    shoots = {each.value for each in plot.data.attributes["tiller_id"].data}
    assert collisions.boxes(plot, "tiller", 0, 1000).shape == (len(shoots), 8, 3)
    overlay.show([plot], "organ", 2)
    assert overlay.is_shown()
    overlay.hide()
    assert not overlay.is_shown()
