"""A stored plant needs no grower, and keeps its shape whatever becomes of growers and meshers."""

import csv
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import transformed
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.growers import GROWERS
from bl_ext.user_default.plantsim.core.grow.tree import form
from bl_ext.user_default.plantsim.core.grow.wheat import blades
from bl_ext.user_default.plantsim.core.grow.yearly import grower as yearly
from bl_ext.user_default.plantsim.core.grow.yearly import thickening
from bl_ext.user_default.plantsim.core.mesh.bark import meshing
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits, foliage, records
from bl_ext.user_default.plantsim.plantsim_addon.stand import stands
from mathutils import Matrix, Vector
from mathutils.kdtree import KDTree

FIXTURES = Path(__file__).parents[2] / "fixtures"
FILES = ["format-1-species", "format-2"]
SMALL = {"height": 3, "detail": 5000, "leaf_area_index": 1}
SPECIES = ["Apple", "Bamboo", "Beech", "Birch", "Cypress", "Maple"]
SPECIES += ["Oak", "Palm", "Pine", "Poplar", "Spruce", "Willow"]
STORED = [("format-1-species", name) for name in (*SPECIES, "Windy", "Pruned", "Tubes", "Applied")]
STORED += [(file, name) for file in FILES for name in ("Scan", "Wheat")]
STORED += [("format-2", name) for name in ("Oak", "Pruned")]


def opened(file, name):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / f"{file}.blend"), load_ui=False)
    bpy.context.scene.frame_end = 20
    return bpy.data.objects[name]


@pytest.fixture
def later(monkeypatch):
    """Call it, and the growers and the mesher have moved on by a little."""

    def move_on():
        monkeypatch.setattr(form, "FULL_SAG", 1.01 * form.FULL_SAG)
        monkeypatch.setattr(form, "FOOT_NODES", form.FOOT_NODES + 3)
        monkeypatch.setattr(blades, "_CLEARANCE", 2 * blades._CLEARANCE)
        monkeypatch.setattr(blades, "_SHRIVELLING", ((0.5, 1, 2.6), (0.9, 0.6, 0.3)))
        monkeypatch.setattr(meshing, "_LEAST_USED", 0.5)
        monkeypatch.setattr(thickening, "LIMB_EXPONENT", 1.01 * thickening.LIMB_EXPONENT)
        monkeypatch.setattr(stands, "_latest", None)
        yearly._stages.cache_clear()

    yield move_on
    yearly._stages.cache_clear()


@pytest.fixture
def no_growers(later, monkeypatch):
    later()
    for kind, grower in GROWERS.items():
        monkeypatch.setitem(GROWERS, kind, grower._replace(grow=None))


def shape_at(plant, frame):
    bpy.context.scene.frame_set(frame)
    return meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)


@pytest.mark.parametrize(("file", "name"), STORED)
def test_it_takes_wind_a_felling_and_export_with_the_same_shape(no_growers, tmp_path, file, name):
    plant = opened(file, name)
    rest, report = meshes.positions(plant.data), records.report_of(plant)
    was_edited = edits.hand_edits(plant)
    api.add_wind(plant, 6, loop=24)
    assert np.array_equal(meshes.positions(plant.data), rest)
    assert edits.hand_edits(plant) == was_edited
    # At the least detail, which these have, a format 1 mesh shows under half of some trees' twigs.
    slack = 1e-6 if file == "format-2" else 0.2
    assert api.report(plant)["frequency_hz"] == pytest.approx(report["frequency_hz"], rel=slack)
    first, next_one = shape_at(plant, 1), shape_at(plant, 9)
    height = np.ptp(rest[:, 2])
    assert 1e-5 * height < np.abs(next_one - first).max() < 0.5 * height
    assert np.abs(first - rest)[rest[:, 2].argmin()].max() < 1e-4 * height

    written = api.export_gltf(plant, tmp_path / "plant.glb", texture_size=32)["plants"][name]
    assert written["morph_targets"] > 0
    api.clear_wind(plant)
    assert np.array_equal(shape_at(plant, 9), rest)

    api.add_cut(plant.location + Vector((0, 0, 0.3 * height)), radius=2 * height, frame=2)
    pieces = api.simulate(plant).objects
    tree = KDTree(len(rest))
    for index, point in enumerate(meshes.positions(plant.data, plant.matrix_basis).tolist()):
        tree.insert(point, index)
    tree.balance()
    standing = [transformed(each.matrix_world, shape_at(each, 1)) for each in pieces]
    found = [tree.find(point)[1:] for point in np.concatenate(standing).tolist()]
    assert len({index for index, gap in found if gap < 1e-3}) == len(np.unique(rest, axis=0))
    assert len(pieces) > 1 and np.array_equal(meshes.positions(plant.data), rest)
    bpy.context.scene.frame_set(20)
    fallen = [transformed(each.matrix_world, shape_at(each, 20)) for each in pieces]
    assert np.abs(np.concatenate(fallen) - np.concatenate(standing)).max() > 0.01 * height


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("name", ["Forest", "Field"])
def test_a_stand_takes_wind_with_the_same_plants_in_the_same_places(no_growers, file, name):
    def prototypes():
        return [meshes.positions(member.data) for member, _ in finish(stands.reading(stand))]

    def leaning(frame):
        bpy.context.scene.frame_set(frame)
        found = bpy.context.evaluated_depsgraph_get().object_instances
        return np.array(
            [e.matrix_world.col[2][:] for e in found if e.parent and e.parent.original == stand]
        )

    stand = opened(file, name)
    stand.data.vertices[0].co.x += 0.1
    points, before, report = meshes.positions(stand.data), prototypes(), api.report(stand)
    api.add_wind(stand, 8)
    assert np.array_equal(meshes.positions(stand.data), points) and edits.hand_edits(stand)
    assert all(map(np.array_equal, before, prototypes()))
    assert api.report(stand)["frequency_hz"] == pytest.approx(report["frequency_hz"], rel=0.1)
    assert not np.array_equal(leaning(1), leaning(9))
    api.clear_wind(stand)
    assert np.array_equal(leaning(1), leaning(9))


@pytest.mark.parametrize("file", FILES)
def test_a_tree_that_is_made_real_is_the_one_that_was_seen(later, file):
    later()
    forest = opened(file, "Forest")
    member, _ = finish(stands.reading(forest))[meshes.read(forest.data, "prototype")[0]]
    tree = api.make_real(forest, 0)
    points = meshes.positions(tree.data)
    assert {*map(tuple, points)} <= {*map(tuple, meshes.positions(member.data))}
    assert foliage.shapes_of(tree) and not edits.hand_edits(tree)
    api.add_wind(tree, 5, loop=24)
    assert np.abs(shape_at(tree, 5) - points).max() > 1e-4


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("name", ["Oak", "Wheat", "Forest"])
def test_regrow_says_beforehand_that_it_would_give_another_individual(later, file, name):
    later()
    plant = opened(file, name)
    rest, recipe = meshes.positions(plant.data), api.parameters(plant)
    with pytest.raises(api.PlantSimError, match="different individual"):
        api.regrow(plant, resolve=False, discard_edits=True)
    assert np.array_equal(meshes.positions(plant.data), rest) and api.parameters(plant) == recipe
    api.regrow(plant, resolve=False, new_individual=True)
    api.regrow(plant, resolve=True)


def test_a_format_1_plot_gives_its_organ_table_and_leaves_blank_what_it_cannot_know(
    later, tmp_path
):
    later()
    wheat = opened("format-1-species", "Wheat")
    api.write_organ_table(wheat, tmp_path / "organs.csv")
    rows = list(csv.DictReader((tmp_path / "organs.csv").read_text().splitlines()))
    assert [int(row["organ_id"]) for row in rows] == np.unique(
        meshes.read(wheat.data, "organ_id")
    ).tolist()
    area = sum(float(row["area_m2"]) for row in rows if row["organ"] == "blade")
    assert area == pytest.approx(api.report(wheat)["leaf_area_m2"], rel=1e-4)
    assert {row["rank"] for row in rows} == {""}


def centre_of(plant, branch):
    faces = np.flatnonzero(meshes.read(plant.data, "organ_id") == branch)
    return np.mean([plant.data.polygons[face].center for face in faces], axis=0)


def test_a_measured_branch_of_a_pruned_format_1_tree_is_found_again_by_a_regrow():
    def measured():
        return int(api.parameters(tree)["branch_sway"].body.splitlines()[1].split(",")[0])

    tree = opened("format-1-species", "Pruned")
    centre = centre_of(tree, measured())
    api.regrow(tree, bark_lichen=0.9, new_individual=True)
    assert centre_of(tree, measured()) == pytest.approx(centre, abs=1e-4)


def test_pruning_keeps_ids_edits_groups_and_seams_and_runs_no_grower(monkeypatch):
    tree = api.add_tree("oak", wind=5, loop=24, **SMALL)
    ids = meshes.read(tree.data, "organ_id")
    low = min(np.unique(ids)[-20:], key=lambda branch: centre_of(tree, branch)[2])
    centre = centre_of(tree, low)
    api.clear_wind(tree)
    tree.data.vertices[5].co.x += 0.01
    tree.data.edges[5].use_seam = tree.data.edges[5].use_edge_sharp = True
    tree.vertex_groups.new(name="Mine").add([5], 0.25, "REPLACE")
    moved = tree.data.vertices[5].co[:]
    monkeypatch.setitem(GROWERS, "tree", GROWERS["tree"]._replace(grow=None))
    for height in (2.9, 2.6):
        api.prune(tree, height=height)
    assert len(tree.data.polygons) < len(ids) and centre_of(tree, low) == pytest.approx(centre)
    assert tree.data.vertices[5].co[:] == moved and tree.vertex_groups["Mine"].weight(5) == 0.25
    assert sum(edge.use_edge_sharp for edge in tree.data.edges) == 1
    assert sum(edge.use_seam for edge in tree.data.edges) == 1
    assert edits.hand_edits(tree)
    tree.shape_key_add(), tree.shape_key_add()
    with pytest.raises(api.PlantSimError, match="shape keys of your own, which pruning"):
        api.prune(tree, height=2)


def test_taking_the_pruning_away_gives_the_whole_plant_back():
    tree = api.add_tree("oak", **SMALL)
    whole = meshes.positions(tree.data)
    api.prune(tree, height=2)
    assert 0 < len(tree.data.vertices) < len(whole) and not edits.hand_edits(tree)
    api.regrow(tree, pruning=None)
    assert np.array_equal(meshes.positions(tree.data), whole)


@pytest.mark.parametrize("edit", ["delete", "subdivide", "shuffle", "add"])
def test_each_vertex_keeps_its_place_through_edits(edit):
    tree = api.add_tree("birch", leaves=False, wind=8, loop=24, **SMALL)
    rest = meshes.positions(tree.data)
    travel = dict(zip(map(tuple, rest), shape_at(tree, 7) - rest, strict=True))
    api.clear_wind(tree)
    mesh = bmesh.new()
    mesh.from_mesh(tree.data)
    if edit == "delete":
        bmesh.ops.delete(mesh, geom=mesh.verts[:][100:2000:3])
    elif edit == "subdivide":
        bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=1, use_grid_fill=True)
    elif edit == "shuffle":
        mesh.verts.sort(key=lambda vertex: vertex.co.x)
    else:
        bmesh.ops.create_cube(mesh, size=0.1, matrix=Matrix.Translation((0.2, 0, 2)))
    mesh.to_mesh(tree.data)
    api.add_wind(tree, 8)
    rest = meshes.positions(tree.data)
    now = shape_at(tree, 7) - rest
    old = [k for k, point in enumerate(rest) if tuple(point) in travel]
    largest = np.abs(now).max()
    assert np.abs(now[old] - [travel[tuple(rest[k])] for k in old]).max() < 0.1 * largest
    ends = np.array([edge.vertices[:] for edge in tree.data.edges]).T
    stretch = np.linalg.norm(now[ends[0]] - now[ends[1]], axis=1)
    assert (
        stretch < 0.5 * np.linalg.norm(rest[ends[0]] - rest[ends[1]], axis=1) + 0.05 * largest
    ).all()


def test_a_damaged_stored_plant_is_named_and_can_be_regrown():
    tree = api.add_tree("oak", **SMALL)
    tree.data["plantsim_plant"] = tree.data["plantsim_plant"][:-99]
    with pytest.raises(api.PlantSimError, match="stored plant is damaged"):
        api.add_wind(tree)
    api.regrow(tree, discard_edits=True)
    assert api.add_wind(tree, loop=24)
