"""Labelled triangles, read back by Blender's own importers and by the layout of a .can."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.export import geometry

PLOT = {"rows": 1, "columns": 2, "tillers": 2, "tolerance": 0.005}
SAPLING = {"height": 1.5, "detail": 5000, "leaf_area_index": 0.3, "resolve": False}
LABELS = ("plant_id", "tiller_id", "organ_id", "organ_kind")


def corners_of(data, matrix=None):
    return meshes.positions(data, matrix)[meshes.triangles(data)[0]]


def areas(corners):
    edges = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) / 2


@pytest.fixture
def plot():
    made = api.add_wheat(name="a b\n#", location=(1, 2, 0), **PLOT)
    made.rotation_euler.z = 1
    bpy.context.view_layer.update()
    return made


def organs_of(plot):
    """The corners of each organ's triangles in the world, by its labels."""
    labels = np.column_stack([meshes.read(plot.data, name) for name in LABELS])
    corners = corners_of(plot.data, plot.matrix_world)
    return {tuple(row): corners[(labels == row).all(axis=1)] for row in np.unique(labels, axis=0)}


def read_can(path):
    keys, triangles = {}, {}
    for fields in map(str.split, path.read_text().splitlines()[2:]):
        if fields[0] == "#":
            keys[fields[1]] = tuple(map(int, fields[3:]))
        else:
            assert (fields[:2], len(fields[2]), fields[3]) == (["p", "1"], 12, "3")
            triangles.setdefault(fields[2], []).append(fields[4:])
    return keys, {k: np.array(rows, float).reshape(-1, 3, 3) / 100 for k, rows in triangles.items()}


def test_a_ply_holds_each_organ_in_its_place_with_its_labels(plot, tmp_path):
    other = api.add_wheat(seed=5, **PLOT)
    api.export_geometry([other, plot], tmp_path / "plot.ply")
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "plot.ply"))
    data = bpy.context.object.data
    first = meshes.triangles(data)[0][:, 0]
    labels = np.column_stack([meshes.read(data, name)[first] for name in ("object_id", *LABELS)])
    assert len(labels) == len(plot.data.polygons) + len(other.data.polygons)
    corners = corners_of(data)
    for key, expected in organs_of(plot).items():
        np.testing.assert_allclose(corners[(labels == (1, *key)).all(axis=1)], expected, atol=1e-6)

    face = np.dtype([("count", "u1"), ("vertices", "<i4", 3), ("labels", "<i4", 5)])
    faces = np.frombuffer((tmp_path / "plot.ply").read_bytes()[-len(first) * face.itemsize :], face)
    np.testing.assert_array_equal(faces["labels"], labels)


def test_an_obj_has_a_group_for_each_organ(plot, tmp_path):
    bpy.ops.plantsim.export_geometry(filepath=str(tmp_path / "plot.obj"))
    path = str(tmp_path / "plot.obj")
    bpy.ops.wm.obj_import(filepath=path, use_split_groups=True, up_axis="Z", forward_axis="Y")
    expected = organs_of(plot)
    assert len([each for each in bpy.context.selected_objects if each.data.polygons]) == len(
        expected
    )
    for (plant, tiller, organ, kind), corners in expected.items():
        name = ("stem", "blade", "sheath", "ear")[kind]
        data = bpy.data.objects[f"plant{plant}_tiller{tiller}_organ{organ}_{name}"].data
        np.testing.assert_allclose(corners_of(data), corners, atol=2e-6)
        assert data.materials[0].name == name


def test_a_can_labels_plants_and_lets_light_through_blades_only(plot, tmp_path):
    api.export_geometry(plot, tmp_path / "plot.can")
    (keys, triangles), expected = read_can(tmp_path / "plot.can"), organs_of(plot)
    assert sorted(keys.values()) == sorted(expected)
    for label, key in keys.items():
        np.testing.assert_allclose(triangles[label], expected[key], atol=1e-6)
        assert (int(label[1:6]), int(label[6:9])) == (key[0] + 1, key[3] == 1)


def test_a_trees_leaves_are_those_that_blender_draws(tmp_path):
    tree = api.add_tree("birch", location=(0, 3, 0), **SAPLING)
    api.export_geometry(tree, tmp_path / "tree.can")
    keys, triangles = read_can(tmp_path / "tree.can")
    leaves = np.concatenate([triangles[label] for label, key in keys.items() if key[3] == 1])
    drawn = np.concatenate(
        [
            corners_of(each.object.data, each.matrix_world)
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.is_instance
        ]
    )
    assert areas(leaves).sum() == pytest.approx(areas(drawn).sum(), rel=1e-3)
    np.testing.assert_allclose(leaves.mean(axis=(0, 1)), drawn.mean(axis=(0, 1)), atol=1e-4)
    assert len(set(keys.values())) == len(keys)


def test_what_cannot_be_written_is_refused_and_leaves_no_file(plot, tmp_path, monkeypatch):
    with pytest.raises(api.PlantSimError, match=r"must end in \.ply or \.obj or \.can"):
        api.export_geometry(plot, tmp_path / "plot.stl")
    field = api.add_field(width=1, length=1, plant_density=5, thermal_time=100)
    with pytest.raises(api.PlantSimError, match="is a stand"):
        api.export_geometry([plot, field], tmp_path / "plot.ply")
    monkeypatch.setattr(geometry, "MOST_TRIANGLES", 100)
    with pytest.raises(api.PlantSimError, match="limit of 100 triangles"):
        api.export_geometry(plot, tmp_path / "plot.ply")
    assert not list(tmp_path.iterdir())
