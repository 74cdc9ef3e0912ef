"""Scanned trees in Blender: from files and objects, and after the scan is gone."""

import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.operators.collisions import LastResult
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.cli.main import main
from mathutils import Vector

LIGHT = {"detail": 6000, "resolve": False}


@pytest.fixture(scope="module")
def points():
    """A 3 m tree with a trunk 0.12 m across and two limbs."""
    random, parts = np.random.default_rng(0), []
    for start, end, radius in (
        (0, (0, 0, 3), 0.06),
        (1.6, (1, 0, 2.6), 0.03),
        (2, (0, 1, 2.8), 0.02),
    ):
        along = np.subtract(end, [0, 0, start])
        normal = np.cross(along, random.normal(size=(int(1e5 * radius), 3)))
        normal *= radius / np.linalg.norm(normal, axis=1, keepdims=True)
        parts.append([0, 0, start] + random.random((len(normal), 1)) * along + normal)
    return np.concatenate(parts)


def cloud_object(points):
    mesh = bpy.data.meshes.new("Cloud")
    mesh.from_pydata(points.tolist(), [], [])
    cloud = bpy.data.objects.new("Cloud", mesh)
    bpy.context.scene.collection.objects.link(cloud)
    bpy.context.view_layer.objects.active = cloud
    return cloud


def test_a_scanned_tree_stays_editable_without_its_file(points, tmp_path):
    np.savetxt(tmp_path / "ash.xyz", np.add(points, [4e5, 5e6, 90]))
    tree = api.add_scan(tmp_path / "ash.xyz", "birch", leaves=False, **LIGHT)
    assert (tree.name, tuple(tree.location)) == ("ash", (0, 0, 0))
    assert meshes.positions(tree.data)[:, 2].max() == pytest.approx(3, rel=0.03)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ash.blend"))
    (tmp_path / "ash.xyz").unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "ash.blend"))

    tree = bpy.data.objects["ash"]
    api.regrow(tree, leaves=True, season=0.8)
    api.add_wind(tree, 6)
    report = api.report(tree)
    assert report["leaves"] > 100
    assert "Wind" in tree.modifiers
    assert report["origin"] == pytest.approx([4e5, 5e6, 90], abs=0.01, rel=0)
    assert api.parameters(tree)["leaf_shape"] == "birch"


def test_the_verb_writes_its_report_and_cylinders(points, tmp_path):
    scan, report, table = (str(tmp_path / name) for name in ("a.csv", "a.json", "wood.csv"))
    np.savetxt(scan, points[:, [0, 2, 1]] * 100, delimiter=",")
    command = ["scan", scan, "--no-leaves", "--up", "y", "--detail", "6000", "--report", report]
    assert main([*command, "--cylinders", table]) == 1
    assert main([*command, "--unit", "cm", "--cylinders", scan]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]

    assert main([*command, "--unit", "cm", "--cylinders", table]) == 0
    found = json.loads((tmp_path / "a.json").read_text())
    assert (found["height_m"], found["dbh_m"]) == pytest.approx((3, 0.12), rel=0.03)
    assert found["leaves"] == 0
    volume = np.genfromtxt(table, delimiter=",", names=True)["volume_m3"].sum()
    assert volume == pytest.approx(found["volume_m3"], rel=1e-4)


def test_the_import_operator_puts_the_tree_at_the_cursor(points, tmp_path):
    import laspy

    las = laspy.create()
    las.header.scales = [0.001] * 3
    las.x, las.y, las.z = points.T
    las.write(tmp_path / "ash.laz", laz_backend=laspy.LazBackend.Lazrs)
    bpy.context.scene.cursor.location = (1, 2, 3)
    bpy.ops.plantsim.import_scan(filepath=str(tmp_path / "ash.laz"), leaves=False)
    assert tuple(bpy.context.object.location) == (1, 2, 3)
    bpy.ops.plantsim.write_cylinders(filepath=str(tmp_path / "ash.csv"))
    assert (tmp_path / "ash.csv").read_text().startswith("id,parent,")


def test_a_tree_from_an_object_stands_in_it(points):
    cloud = cloud_object(points)
    cloud.location, cloud.scale = (5, -2, 1), (2, 2, 2)
    bpy.ops.plantsim.scan_object(leaves=False)
    tree = bpy.context.object
    assert tuple(tree.location) == pytest.approx((5, -2, 1), abs=0.02)
    assert api.report(tree)["dbh_m"] == pytest.approx(0.24, rel=0.03)
    assert not bpy.ops.plantsim.scan_object.poll()


def test_a_point_cloud_from_nodes_is_read(points):
    cloud = cloud_object(points)
    nodes = bpy.data.node_groups.new("Points", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        nodes.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeMeshToPoints", "GeometryNodeTransform", "NodeGroupOutput"
    chain = [nodes.nodes.new(kind) for kind in kinds]
    chain[2].inputs["Scale"].default_value = (2, 2, 2)
    for index in range(3):
        nodes.links.new(chain[index].outputs[0], chain[index + 1].inputs[0])
    cloud.modifiers.new("Points", "NODES").node_group = nodes
    tree = api.add_scan(cloud, leaves=False, **LIGHT)
    assert api.report(tree)["height_m"] == pytest.approx(6, rel=0.03)


def test_a_mesh_is_scanned_on_its_faces():
    bpy.ops.mesh.primitive_cylinder_add(radius=0.05, depth=4, location=(0, 0, 2))
    report = api.report(api.add_scan(bpy.context.object, leaves=False, **LIGHT))
    assert (report["height_m"], report["dbh_m"]) == pytest.approx((4, 0.1), rel=0.03)


def test_bad_input_adds_nothing(points):
    for source, options in ((points[:, :2], {}), (points, {"height": 3}), (points, {"up": "w"})):
        with pytest.raises(api.PlantSimError):
            api.add_scan(source, **options)
    assert not bpy.data.objects


@pytest.fixture(scope="module")
def pair(points):
    """Two such trees, 2 m apart along X on a slope."""
    floor = np.random.default_rng(1).uniform(-3, 4, (5000, 3)) * [1, 1, 0]
    floor[:, 2] = 0.25 * floor[:, 0]
    return np.r_[points, np.add(points, [2, 0, 0.5]), floor] + np.array([4e5, 5e6, 90])


def test_a_plot_has_its_trees_on_a_terrain_and_in_each_others_shelter(pair, tmp_path):
    plot = api.add_scan(pair, "birch", location=(5, 0, 0), leaves=True, **LIGHT)
    west, east = api.trees_of(plot)
    bpy.context.view_layer.update()
    assert tuple(east.location - west.location) == pytest.approx((2, 0, 0.5), abs=0.03)
    for tree in (west, east):
        assert (plot.closest_point_on_mesh(tree.location)[1] - tree.location).length < 0.02
        assert api.parameters(tree)["self_weight"]

    def exposures(direction):
        api.add_wind(plot, 5, direction, loop=24, wind_keys=20)
        return [api.parameters(tree)["wind_exposure"] for tree in (west, east)]

    for upwind, downwind in (exposures(0), exposures(180)[::-1]):
        assert 0.5 < downwind < 0.9 and upwind == pytest.approx(1)

    api.prune(east, height=2)
    api.write_inventory(plot, tmp_path / "trees.csv")
    table = np.genfromtxt(tmp_path / "trees.csv", delimiter=",", names=True)
    assert table["x"] == pytest.approx([4e5, 4e5 + 2], abs=0.02, rel=0)
    assert table["height_m"] == pytest.approx([3, 2], abs=0.05)
    assert api.report(plot)["volume_m3"] == pytest.approx(table["volume_m3"].sum(), rel=1e-3)


def test_a_selected_plot_stands_for_its_trees_in_the_collisions_panel(pair):
    plot = api.add_scan(pair, "birch", leaves=True, leaf_area_index=0.7, **LIGHT)
    west, east = api.trees_of(plot)
    east.location = west.location + Vector((0.3, 0, 0))
    bpy.ops.object.select_all(action="DESELECT")
    plot.select_set(True)
    bpy.context.view_layer.objects.active = plot
    bpy.ops.plantsim.check_collisions()
    assert 0 < sum(each.select for each in east.data.vertices) < len(east.data.vertices)
    tangled = len(api.check_collisions(plot))
    assert LastResult.shown(bpy.context) == f"Last check: {tangled:,} collisions"
    assert bpy.ops.plantsim.untangle() == {"FINISHED"}
    assert len(api.check_collisions(plot)) < tangled / 4
    assert LastResult.shown(bpy.context).startswith("Moved")
    east.select_set(True)
    assert not LastResult.shown(bpy.context)


def test_the_verb_and_the_operator_take_tiles(pair, tmp_path):
    tiles = [tmp_path / "west.csv", tmp_path / "east.csv"]
    for path, side in zip(tiles, (-1, 1), strict=True):
        np.savetxt(path, pair[side * (pair[:, 0] - 4e5 - 0.7) > 0], "%.4f", ",")
    command = ["scan", *map(str, tiles), "--no-leaves", "--detail", "6000", "--inventory"]
    assert main([*command, str(tiles[1])]) == 1
    written = [str(tmp_path / name) for name in ("trees.csv", "wood.csv", "all.laz")]
    assert main([*command, written[0], "--cylinders", written[1], "--labelled", written[2]]) == 0
    trees, wood = (np.genfromtxt(each, delimiter=",", names=True) for each in written[:2])
    assert trees.dtype.names[:7] == ("tree", "x", "y", "z", "height_m", "dbh_m", "volume_m3")
    volumes = np.bincount(wood["tree"].astype(int), wood["volume_m3"])[1:]
    assert volumes == pytest.approx(trees["volume_m3"], rel=1e-3)

    files = [{"name": each.name} for each in tiles]
    bpy.ops.plantsim.import_scan(filepath=str(tiles[0]), files=files, leaves=False)
    bpy.ops.plantsim.write_inventory(filepath=str(tmp_path / "again.csv"))
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "trees.csv").read_text()
