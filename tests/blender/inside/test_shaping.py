"""Limb edits, guides, hedges, avenues and climbers, through `api`."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.warmup.jobs import scanned_fork
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

SMALL = {"height": 6, "detail": 12_000, "resolve": False}
LOW_LIMB = [(0, 0, 1.3), (-1.5, 0, 1.6), (-3, 0.3, 1.3), (-4.5, 0, 1.5)]
MAKERS = {
    "yearly": lambda: api.add_tree("oak", **SMALL),
    "grammar": lambda: api.add_tree("spruce", **SMALL),
    "scan": lambda: api.add_scan(scanned_fork(), detail=12_000, resolve=False),
}


def curve(*lines, kind="POLY", cyclic=False):
    data = bpy.data.curves.new("Curve", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.1
    for line in lines:
        spline = data.splines.new(kind)
        spline.points.add(len(line) - 1)
        spline.points.foreach_set("co", np.c_[line, np.ones(len(line))].ravel())
        spline.use_endpoint_u, spline.use_cyclic_u = True, cyclic
    made = bpy.data.objects.new("Curve", data)
    bpy.context.scene.collection.objects.link(made)
    return made


def wall():
    bpy.ops.mesh.primitive_cube_add(location=(0, 3, 1))
    bpy.context.object.scale = (2, 0.15, 1)
    return bpy.context.object


def points(plant):
    bpy.context.view_layer.update()
    return meshes.positions(plant.data, plant.matrix_world)


def rows(plant):
    return {each.tobytes() for each in meshes.read(plant.data, "position")}


def length(tree, limb):
    return np.linalg.norm(np.diff(api.limb_line(tree, limb), axis=0), axis=1).sum()


def shoots(plant, frame=1):
    bpy.context.scene.frame_set(frame)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [np.array(e.matrix_world) for e in every if e.is_instance and e.parent.original == plant]
    )


@pytest.mark.parametrize("kind", MAKERS)
def test_each_tool_changes_its_limb_alone_and_a_regrow_repeats_them(kind):
    tree = MAKERS[kind]()
    untouched, leafy = rows(tree), len(shoots(tree))
    limb = api.draw_limb(tree, LOW_LIMB)
    assert api.limb_line(tree, limb)[-1] == pytest.approx(LOW_LIMB[-1], abs=0.01)
    assert len(shoots(tree)) > leafy and limb in meshes.read(tree.data, "organ_id")
    assert api.limb_at(tree, LOW_LIMB[2]) == limb

    drawn = length(tree, limb)
    api.lengthen_limb(tree, limb, -1)
    assert length(tree, limb) == pytest.approx(drawn - 1)
    tip = api.limb_line(tree, limb)[-1]
    api.bend_limb(tree, tip, target := np.add(tip, (0.3, 0, 1)))
    assert api.limb_line(tree, limb)[-1] == pytest.approx(target, abs=0.01)
    girth = meshes.read(tree.data, "girth")[len(untouched) :].max()
    api.thicken_limb(tree, limb, 1.5)
    assert meshes.read(tree.data, "girth")[len(untouched) :].max() == pytest.approx(
        1.5 * girth, rel=0.05
    )
    assert untouched <= rows(tree) and not edits.hand_edits(tree)

    shaped = points(tree)
    api.regrow(tree, discard_edits=True)
    assert points(tree) == pytest.approx(shaped, abs=1e-5)
    api.remove_limb(tree, limb)
    assert untouched <= rows(tree) and length(tree, limb) < 0.4 and len(shoots(tree)) == leafy


def test_a_grown_limb_is_edited_alone_with_the_users_own_changes_kept():
    tree = api.add_tree("oak", **SMALL)
    tree.data.vertices[0].co.x += 0.5
    tree.vertex_groups.new(name="Mine").add([0], 0.7, "REPLACE")
    before = points(tree)
    limb = api.limb_at(tree, (2, 0, 3))
    api.lengthen_limb(tree, limb, 0.3)
    moved = (points(tree) != before).any(axis=1)
    assert 0 < moved.mean() < 0.3 and not moved[before[:, 2] < 0.5].any()
    assert tree.vertex_groups["Mine"].weight(0) == pytest.approx(0.7)
    assert edits.hand_edits(tree) == "edits to its mesh"


def test_edits_survive_looks_wind_age_and_reopening_and_a_new_seed_asks(tmp_path):
    tree = api.add_tree("oak", **SMALL | {"height": 0, "age": 10}, lean=10)
    limb = api.draw_limb(tree, LOW_LIMB)
    api.lengthen_limb(tree, limb, -1)
    trunk = api.limb_line(tree, (0, 0, 0.2))
    api.bend_limb(tree, trunk[-1], np.add(trunk[-1], (0, 1.5, -0.4)))
    line = api.limb_line(tree, limb)
    api.save(tmp_path / "tree.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "tree.blend"))
    tree = bpy.data.objects["Oak"]
    for change in ({"season": 1}, {"detail": 9000}, {"leaf_size": 0.2, "season": 0.4}, {"wind": 6}):
        api.regrow(tree, **change)
        assert api.limb_line(tree, line[8]) == pytest.approx(line, abs=1e-5)
    assert np.abs(shoots(tree, 9) - shoots(tree, 30))[-1].max() > 1e-3
    api.grow(tree, 4)
    assert api.limb_line(tree, line[8]) == pytest.approx(line, abs=0.1)
    api.regrow(tree, age=3)
    api.regrow(tree, age=10)
    assert api.limb_line(tree, line[8]) == pytest.approx(line, abs=1e-5)

    before = points(tree)
    with pytest.raises(api.PlantSimError, match="shaped or regrown limbs"):
        api.regrow(tree, seed=5)
    assert (points(tree) == before).all()
    api.regrow(tree, seed=5, discard_edits=True)
    assert points(tree)[:, 0].min() < -3  # A drawn limb finds a new bearer.
    api.regrow(tree, edits=None)
    assert points(tree)[:, 0].min() > -3


def test_points_and_metres_are_the_worlds_whatever_was_done_to_the_object():
    bpy.context.scene.unit_settings.scale_length = 0.01
    tree = api.add_tree("oak", **SMALL)
    tree.data.transform(applied := Matrix.Rotation(1, 4, "Z") @ Matrix.Scale(1.5, 4))
    tree.parent = parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(parent)
    parent.location, parent.rotation_euler.z = (500, 0, 0), 2
    bpy.context.view_layer.update()
    line = [tree.matrix_world @ applied @ Vector(each) for each in LOW_LIMB]
    limb = api.draw_limb(tree, line)
    assert api.limb_line(tree, limb)[-1] == pytest.approx(line[-1][:], abs=1)
    assert np.linalg.norm(points(tree) - line[-1][:], axis=1).min() < 3
    before = length(tree, limb)
    api.lengthen_limb(tree, limb, -1)
    assert length(tree, limb) == pytest.approx(before - 100, abs=0.01)


def test_a_shaped_tree_has_a_timelapse_and_can_be_felled():
    tree = api.add_tree("oak", **SMALL | {"height": 0, "age": 9}, stems=2, lean=15)
    api.add_timelapse(tree)
    api.draw_limb(tree, LOW_LIMB)
    reach = []
    for age in (1.0, 6.0, 9.0):
        tree["age"] = age
        tree.update_tag()
        data = tree.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        reach.append(-meshes.positions(data)[meshes.read(data, ".corner_vert"), 0].min())
    assert reach[0] < 0.6 < reach[1] < 4 < reach[2]
    bpy.context.scene.frame_end = 12
    api.add_cut((0, 0, 0.4), frame=1)
    assert len(api.simulate(tree).objects) >= 3


def test_a_pollard_grows_on_and_a_stump_takes_a_drawn_limb():
    tree = api.add_tree("maple", **SMALL)
    api.prune(tree, height=0.7)
    assert not len(shoots(tree))
    api.regrow(tree, height=7)
    assert points(tree)[:, 2].max() < 0.75
    copy = api.add_tree("maple", **SMALL)
    api.prune(copy, height=0.7)
    api.draw_limb(copy, [(0, 0, 0.6), (1, 0, 1.5), (1.5, 0, 3)])
    assert len(shoots(copy)) > 10
    for _ in range(2):
        api.grow(tree, 3)
        grown = points(tree)
        assert 2.5 < grown[:, 2].max() < 5 and len(shoots(tree)) > 50
        api.regrow(tree, discard_edits=True)
        assert (points(tree) == grown).all()
        api.prune(tree, height=0.9)
    api.regrow(tree, pruning=None)
    assert points(tree)[:, 2].max() > 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: api.remove_limb(tree, 10**7), "no limb has"),
        (lambda tree: api.draw_limb(tree, [(0, 0, 1)]), "must reach"),
        (lambda tree: api.draw_limb(tree, "up"), "list of points"),
        (lambda tree: api.draw_limb(tree, LOW_LIMB, -1), "radius must"),
        (lambda tree: api.bend_limb(tree, (0, 0, 1), (0, 0, float("nan"))), "three numbers"),
        (lambda tree: api.lengthen_limb(tree, (0, 0, 1), -99), "length can change"),
        (lambda tree: api.thicken_limb(tree, (0, 0, 1), 0), "factor must"),
        (lambda tree: api.regrow(tree, guides=wall()), "not a curve"),
        (lambda tree: api.add_avenue(wall()), "not a curve"),
        (lambda tree: api.add_climber(wall(), location=(99, 0, 0)), "beyond its reach"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    tree = api.add_tree("pine", **SMALL, leaves=False)
    before = points(tree)
    with pytest.raises(api.PlantSimError, match=message):
        call(tree)
    assert (points(tree) == before).all()


def test_a_guide_is_read_as_blender_draws_it_and_stays_editable():
    guides = curve(
        [(0, 0, 0), (0, 0, 1), (1, 0, 2), (1, 0, 3)], [(0.5, 0, 2), (-3, 0, 2)], kind="NURBS"
    )
    guides.location.x = 4
    blocks = len(bpy.data.curves), len(bpy.data.objects) + 1
    tree = api.add_tree("oak", **SMALL, leaves=False, guides=guides, location=(4, 0, 0))
    assert (len(bpy.data.curves), len(bpy.data.objects)) == blocks
    assert np.linalg.norm(api.limb_line(tree, (4, 0, 0.3)) - (5, 0, 3), axis=1).min() < 1e-4
    before = rows(tree)
    guides.data.splines[1].points[1].co.z = 3
    api.regrow(tree, guides=guides)
    assert api.limb_line(tree, (1, 0, 3))[-1] == pytest.approx((1, 0, 3), abs=0.01)
    assert len(before & rows(tree)) > 0.7 * len(before)


def test_no_ray_gets_through_a_clipped_hedge():
    hedge = api.add_hedge(curve([(0, 0, 0), (3, 0, 0)]), height=1.2, width=0.6, detail=12_000)
    corners, faces = [], []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.original == hedge:
            faces.append(meshes.triangles(each.object.data)[0] + sum(map(len, corners)))
            corners.append(meshes.positions(each.object.data, each.matrix_world))
    leaves = BVHTree.FromPolygons(np.concatenate(corners).tolist(), np.concatenate(faces).tolist())
    spots = np.random.default_rng(0).uniform((0.05, 0.03), (2.95, 1.15), (4000, 2))
    missed = [leaves.ray_cast((x, -1, z), (0, 1, 0))[0] is None for x, z in spots]
    assert np.mean(missed) < 0.005


PLANTINGS = {
    "hedge": lambda: api.add_hedge(
        curve([(0, 0, 0), (2, 0, 0), (2, 2, 0)], cyclic=True), height=0.6, width=0.3, detail=5000
    ),
    "climber": lambda: api.add_climber(wall(), "creeper", reach=2, detail=5000),
    "avenue": lambda: api.add_avenue(
        curve([(0, 0, 0), (12, 0, 0)]), "birch", spacing=4, height=2, variants=2, resolve=False
    ),
}


@pytest.mark.parametrize("kind", PLANTINGS)
def test_a_planting_takes_wind_season_and_export(kind, tmp_path):
    plant = PLANTINGS[kind]()
    bpy.context.scene.frame_end = 12
    api.add_wind(plant, 9, loop=24)
    assert np.abs(shoots(plant, 3) - shoots(plant, 9)).max() > 0.002
    blocks = set(bpy.data.user_map())
    api.export_gltf(plant, tmp_path / "plant.glb", texture_size=64)
    assert {
        each for each in set(bpy.data.user_map()) ^ blocks if isinstance(each, bpy.types.Object)
    } == set()
    api.regrow(plant, season=1, discard_edits=True)
    assert api.report(plant).get("leaf_area_m2", 0) == 0 and api.parameters(plant)["season"] == 1
    feet = points(plant) if kind == "avenue" else [plant.location[:]]
    api.clear_scene()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "plant.glb"))
    found = sorted(each.location[:] for each in bpy.data.objects if each.type == "MESH")
    assert np.array(found) == pytest.approx(np.array(feet), abs=1e-3) and bpy.data.actions
