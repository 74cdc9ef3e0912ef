"""A closed wood, measured on the evaluated scene and on what a render is given."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.stand.structures import Layer
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes

WOOD = {"species": "beech", "variants": 1, "age": 35, "trees": 400, "thinning": "never"}
WOOD |= {"resolve": False}


def drawn(graph):
    """For each instance: its place and its number of faces."""
    return [
        (each.matrix_world.translation[:], len(each.object.data.polygons))
        for each in graph.object_instances
        if each.is_instance
    ]


def rendered(read=drawn):
    found = []

    class Reader(bpy.types.RenderEngine):
        bl_idname, bl_label = "READER", "Reader"

        def render(self, graph):
            found.append(read(graph))

    bpy.utils.register_class(Reader)
    try:
        bpy.context.scene.render.engine = "READER"
        bpy.ops.render.render()
    finally:
        bpy.context.scene.render.engine = "CYCLES"
        bpy.utils.unregister_class(Reader)
    return found[0]


def shown_at(wood, index, frame=1):
    """The vertices, faces and colours of what an instance shows in the viewport."""
    bpy.context.scene.frame_set(frame)
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.matrix_world.translation == wood.data.vertices[index].co:
            data = each.object.data
            flakes = meshes.read(data, "material_index") == 2
            first = np.array([face.vertices[0] for face in data.polygons])[flakes]
            points = meshes.positions(data, each.matrix_world)
            return points, int(flakes.sum()), meshes.read(data, "colour")[first, :3]
    raise AssertionError("it is not drawn")


def test_the_season_is_keyframed_for_the_whole_wood_and_survives_a_rebake(tmp_path):
    wood = api.add_forest(**WOOD | {"trees": 60}, near_distance=0, ground_cover=0, litter=False)
    for frame, season in ((1, 0.4), (2, 0.77), (3, 1.0)):
        wood["season"] = season
        wood.keyframe_insert('["season"]', frame=frame)
    api.add_wind(wood, 6, loop=24)
    api.save(tmp_path / "wood.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "wood.blend"))
    wood = bpy.data.objects["Forest"]
    layer = meshes.read(wood.data, "layer")
    for index in (0, int(np.argmax(layer == Layer.SHRUB))):
        (_, _, summer), (points, _, autumn), (_, left, _) = (
            shown_at(wood, index, f) for f in (1, 2, 3)
        )
        assert (
            summer[:, 1].mean() > summer[:, 0].mean() and autumn[:, 0].mean() > autumn[:, 1].mean()
        )
        assert left == 0 and np.ptp(points[:, 2]) > 0.8 * meshes.read(wood.data, "height")[index]
    api.aim_camera((0, 0, 25), (0, 1, 0))
    bpy.context.scene.frame_set(1)
    leafy = sum(faces for _, faces in rendered())
    bpy.context.scene.frame_set(3)
    assert sum(faces for _, faces in rendered()) < 0.8 * leafy


def test_every_layer_is_made_real_where_it_was_and_only_the_living_sway():
    wood = api.add_forest(**WOOD, wind=12, loop=48, deadwood=20, undergrowth=3)
    layer, wind = meshes.read(wood.data, "layer"), bpy.data.objects["Wind"]
    assert set(layer) == set(range(Layer.GRASS))
    for own in (Layer.EDGE, Layer.SAPLING, Layer.SNAG, Layer.LOG):
        index = int(np.argmax(layer == own))
        first, later = (shown_at(wood, index, frame)[0] for frame in (1, 20))
        assert (np.abs(first - later).max() > 1e-3) == (own < Layer.SNAG)
        wind["speed"] = 0.0
        wind.update_tag()
        first = shown_at(wood, index)[0]
        wind["speed"] = 12.0
        wind.update_tag()
        real = api.make_real(wood, index)
        points = meshes.positions(real.data, real.matrix_world)
        size = np.ptp(first, axis=0).max()
        leaves = 0.3 * (own < Layer.SNAG)  # A real plant's mesh holds only their anchors.
        for bound in (np.min, np.max):
            assert bound(points, axis=0) == pytest.approx(
                bound(first, axis=0), abs=0.1 * size + leaves
            )


def test_ground_cover_follows_the_camera_keeps_its_places_and_stays_off_paths():
    bpy.ops.mesh.primitive_plane_add(size=50, rotation=(0.2, 0, 0))
    hill = bpy.context.object
    bpy.ops.curve.primitive_nurbs_path_add(radius=30)
    wood = api.add_forest(
        **WOOD | {"trees": 0}, terrain=hill, paths=bpy.context.object, ground_cover=3
    )

    def cover(x):
        api.aim_camera((x, 0, 2), (30, 0, 2))
        places = {place for place, _ in drawn(bpy.context.evaluated_depsgraph_get())}
        return places - {vertex.co[:] for vertex in wood.data.vertices} - {(0, 0, 0)}

    here, there = cover(-15), cover(-12)
    x, y, z = np.array(list(here)).T
    assert len(x) > 100 and np.hypot(x + 15, y).max() < 20 and np.abs(y[x > -24]).min() > 1.2
    assert z == pytest.approx(y * np.tan(0.2), abs=0.02)
    assert {each for each in here if np.hypot(each[0] + 13, each[1]) < 14} <= there != here

    def counts():
        return [
            len(getattr(bpy.data, k))
            for k in ("objects", "meshes", "materials", "images", "collections")
        ]

    before = counts()
    api.regrow(wood, path_width=5)
    assert counts() == before


def test_a_tree_gains_its_real_leaves_a_few_at_a_time():
    bare = {"undergrowth": 0, "deadwood": 0, "ground_cover": 0, "litter": False}
    wood = api.add_forest(**WOOD | {"trees": 1}, **bare)
    foot, shares = np.array(wood.data.vertices[0].co), []

    def leafy(graph):
        return sum(
            "leaf" in e.object.data.attributes and meshes.read(e.object.data, "leaf").any()
            for e in graph.object_instances
            if e.is_instance
        )

    for distance in np.arange(33, 18, -1.0):
        api.aim_camera(foot + np.array([distance, 0, 5]), foot)
        shares.append(rendered(leafy))
    steps = np.diff(shares) / shares[-1]
    assert shares[0] == 0 and steps.min() >= 0 and steps.max() < 0.25
