import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.export import bodies
from bl_ext.user_default.plantsim.plantsim_addon.physics import timeline
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits
from mathutils import Matrix

KINDS = ["objects", "meshes", "materials", "actions", "collections", "node_groups", "shape_keys"]
KINDS += ["lights", "scenes"]


def sapling(frames=24, **changes):
    bpy.context.scene.frame_end = frames
    return api.add_tree("birch", **{"height": 3, "detail": 6000, "resolve": False} | changes)


def census():
    return {kind: sorted(block.name for block in getattr(bpy.data, kind)) for kind in KINDS}


def shown(body, frame, subframe=0.0):
    """The evaluated vertices in the world."""
    bpy.context.scene.frame_set(frame, subframe=subframe)
    evaluated = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return meshes.positions(evaluated.data, evaluated.matrix_world)


def wood(body):
    return np.unique(meshes.read(body.data, ".corner_vert"))


def caps(body):
    return np.unique(
        [v for face in body.data.polygons if not face.use_smooth for v in face.vertices]
    )


def gap(points, others):
    return np.linalg.norm(points[:, None] - others, axis=2).min(axis=1).max()


def box(location, size):
    bpy.ops.mesh.primitive_cube_add(location=location)
    bpy.context.object.scale = size
    return bpy.context.object


def test_a_felled_tree_is_closed_keeps_its_shape_and_rests_on_the_ground():
    tree = sapling(110)
    api.add_cut((0, 0, 0.2), radius=0.3, direction=90, frame=5)
    stump, crown = api.simulate(tree).objects
    for body in (stump, crown):
        mesh = bmesh.new()
        mesh.from_mesh(body.data)
        assert all(edge.is_manifold for edge in mesh.edges)
        assert {body.data.materials[f.material_index].name for f in mesh.faces if not f.smooth} == {
            "End Grain"
        }
    ends = np.empty((len(crown.data.edges), 2), np.int32)
    crown.data.edges.foreach_get("vertices", ends.ravel())
    lengths = [
        np.linalg.norm(np.diff(shown(crown, f)[ends], axis=1), axis=2) for f in (1, 45, 60, 110)
    ]
    assert all(np.quantile(np.abs(each / lengths[0] - 1), 0.9) < 0.03 for each in lengths)
    last = shown(crown, 110)[wood(crown)]
    assert -0.02 < last[:, 2].min() < 0.02 and last[:, 2].max() < 1.5
    lowest = [
        meshes.positions(each.object.data, each.matrix_world)[:, 2].min()
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original == crown
    ]
    assert -0.01 < min(lowest) < 0.01  # Its leaves lie on the ground, and not in it.
    assert shown(crown, 45)[:, 1].mean() > 0.7  # Once down, a bushy crown may roll.
    assert np.array_equal(shown(crown, 45), (shown(crown, 3), shown(crown, 45))[1])


def test_pieces_stay_joined_until_their_cuts_even_between_frames_and_under_any_transform():
    tree = sapling(30)
    tree.matrix_world = Matrix.LocRotScale((3, 1, 0), Matrix.Rotation(1, 3, "Z"), (1.2, 0.9, 1.1))
    api.add_wind(tree, 14)
    api.add_cut((3, 1, 0.3), radius=0.3, frame=6)
    api.add_cut((3, 1, 1.2), radius=0.8, frame=14)
    stump, log, *rest = api.simulate(tree, bake_tolerance=0.3).objects
    top = max(rest, key=lambda body: len(body.data.vertices))

    def apart(upper, lower, frame, subframe=0.0):
        butt = caps(upper)[np.linalg.norm(meshes.positions(upper.data)[caps(upper)], axis=1) < 0.08]
        return gap(shown(upper, frame, subframe)[butt], shown(lower, frame, subframe)[caps(lower)])

    assert max(apart(log, stump, frame, 0.5) for frame in range(1, 6)) < 1e-4
    assert max(apart(top, log, frame) for frame in range(1, 15)) < 1e-4
    # Between frames a piece follows the chord of its falling neighbour's arc, well inside the blur.
    travel = np.linalg.norm(shown(top, 14)[caps(top)] - shown(top, 13)[caps(top)], axis=1).min()
    assert apart(top, log, 13, 0.5) < 0.05 * travel
    assert apart(top, log, 30) > 1e-3 < apart(log, stump, 30)
    grown = meshes.positions(tree.data, tree.matrix_basis)
    assert gap(grown[::40], np.concatenate([shown(body, 1) for body in (stump, log, *rest)])) < 1e-4


def test_clearing_leaves_the_file_as_it_was_and_simulating_again_replaces():
    tree = sapling(wind=3)
    tree.data.materials[0] = bpy.data.materials.new("Mine")
    tree.modifiers.new("Mine", "TRIANGULATE")
    tree.hide_render = True
    api.add_cut((0, 0, 0.2), radius=0.3, frame=2)
    api.add_ignition((0, 0, 1.5), radius=1, frame=1)
    api.add_rain(start_frame=10)
    api.add_debris((-3, 0, 1), (0, 0, 2), frame=1)
    before, recipe = census(), api.parameters(tree)

    baked = api.simulate(tree)
    once, piece = census(), baked.objects["Birch Piece 1"]
    assert {"fire", "debris"} <= api.report(baked).keys() and tree.hide_viewport
    assert "Mine" in piece.modifiers and piece.data.materials[0].name == "Mine"
    api.simulate(piece)
    assert [len(names) for names in census().values()] == [len(names) for names in once.values()]
    assert census()["objects"] == once["objects"]

    api.clear_simulation()
    assert census() == before and api.parameters(tree) == recipe
    assert (tree.hide_viewport, tree.hide_render, edits.hand_edits(tree)) == (False, True, "")


@pytest.mark.parametrize("stage", ["Reading the scene", "Simulating", "Baking motion", "Writing"])
def test_a_cancelled_job_leaves_the_earlier_bake_alone(stage):
    tree = sapling(8)
    api.add_cut((0, 0, 0.2), radius=0.3, frame=2)
    api.simulate(tree)
    before, seen = census(), []

    def cancel(progress):
        seen.append(progress.stage)
        if seen.count(stage) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.simulate(tree, progress=cancel)
    assert census() == before and tree.hide_viewport


def test_what_the_user_put_in_or_took_out_of_a_bake_survives_it():
    tree = sapling(4)
    api.add_cut((0, 0, 0.2), radius=0.3, frame=2)
    baked, mine = api.simulate(tree), bpy.data.objects.new("Mine", None)
    stump = baked.objects[0]
    baked.objects.link(mine)
    baked.objects.link(baked.objects[1].copy())
    bpy.context.scene.collection.objects.link(stump)
    baked.objects.unlink(stump)
    api.clear_simulation(tree)
    left = ["Birch", "Birch Piece 1.001", "Birch Rooted", "Cut", "Mine"]
    assert sorted(bpy.context.scene.objects.keys()) == left


def test_a_piece_that_was_taken_out_is_exported_and_edited_end_grain_is_kept(tmp_path):
    tree = sapling(4, leaves=False)
    api.add_cut((0, 0, 0.2), radius=0.3, frame=2)
    api.simulate(tree)
    bpy.data.materials["End Grain"].node_tree.nodes.new("ShaderNodeValue")
    api.clear_simulation()
    assert bpy.data.materials["End Grain"].use_fake_user
    baked = api.simulate(tree)
    stump = baked.objects[0]
    bpy.context.scene.collection.objects.link(stump)
    baked.objects.unlink(stump)
    api.clear_simulation()
    written = api.export_gltf(stump, tmp_path / "stump.glb", texture_size=32)
    assert list(written["plants"]) == [stump.name]


def test_simulating_in_a_copy_of_the_scene_leaves_the_first_its_bake():
    tree, first = sapling(4), bpy.context.scene
    api.simulate(tree)
    before = set(first.objects)
    bpy.ops.scene.new(type="FULL_COPY")
    (twin,) = (each for each in bpy.context.scene.objects if each.hide_viewport)
    api.simulate(twin)
    api.clear_simulation()
    assert bpy.context.scene.objects[:] == [twin] and not twin.hide_viewport
    assert set(first.objects) == before and tree.hide_viewport


def test_a_thrown_model_does_not_tie_the_bakes_of_two_plants_together():
    near, far = sapling(4), sapling(4, location=(9, 0, 0))
    model = box((0, 0, 0), (0.1, 0.1, 0.1))
    model.parent = api.add_debris((-3, 0, 1), (0, 0, 2), frame=2)
    api.simulate(near)
    thrown = api.simulate(far).objects[-1]
    assert near.hide_viewport and far.hide_viewport and "Birch Rooted" in bpy.data.objects
    api.clear_simulation(thrown)
    assert near.hide_viewport and not far.hide_viewport
    api.clear_simulation()
    assert not (model.hide_viewport or model.hide_render)


def test_hand_edits_and_an_applied_transform_show_in_the_bodies():
    tree, moved = sapling(3), sapling(3)
    mesh = bmesh.new()
    mesh.from_mesh(tree.data)
    bmesh.ops.delete(mesh, geom=mesh.verts[:][200:260], context="VERTS")
    mesh.to_mesh(tree.data)
    meshes.write(tree.data, "paint", "FLOAT", "POINT", meshes.positions(tree.data)[:, 2])
    tree.vertex_groups.new(name="Moss").add([0], 0.25, "REPLACE")
    moved.data.transform(Matrix.Translation((5, 0, 0)) @ Matrix.Scale(2, 4))
    api.add_cut((0, 0, 0.2), radius=0.3, frame=2)
    stump, crown, whole = api.simulate([tree, moved]).objects
    on_bark = np.setdiff1d(wood(crown), caps(crown))
    assert meshes.read(crown.data, "paint")[on_bark] == pytest.approx(
        shown(crown, 1)[on_bark, 2], abs=1e-4
    )
    assert stump.vertex_groups["Moss"].weight(0) == 0.25
    assert shown(whole, 3) == pytest.approx(meshes.positions(moved.data), abs=1e-3)


def test_a_tug_follows_its_empty_and_lets_go():
    tree = sapling(40)
    hold = meshes.positions(tree.data)[wood(tree)]
    hold = hold[np.linalg.norm(hold - (0, 0, 2), axis=1).argmin()]
    api.add_tug(hold, np.add(hold, (0.4, 0, -0.05)), radius=0.1, start_frame=3, end_frame=20)
    (body,) = api.simulate(tree).objects
    vertex = np.linalg.norm(shown(body, 1) - hold, axis=1).argmin()
    path = [shown(body, frame)[vertex, 0] - hold[0] for frame in range(1, 41)]
    assert abs(path[2]) < 0.01 and path[19] == pytest.approx(0.4, abs=0.06) and min(path[20:]) < 0


def test_an_animated_obstacle_pushes_unless_its_collection_is_excluded():
    tree, wall = sapling(20), box((-2.5, 0, 2.2), (0.5, 2, 0.5))
    wall.keyframe_insert("location", frame=1)
    wall.location.x = -0.1
    wall.keyframe_insert("location", frame=20)
    props = bpy.data.collections.new("Props")
    bpy.context.scene.collection.children.link(props)
    props.objects.link(wall)
    bpy.context.scene.collection.objects.unlink(wall)
    api.add_obstacle(wall)
    wall.hide_viewport = True

    def travel():
        (body,) = api.simulate(tree).objects
        return (shown(body, 20) - shown(body, 1))[:, 0].mean()

    assert travel() > 0.15 and wall.hide_viewport
    bpy.context.view_layer.layer_collection.children["Props"].exclude = True
    assert abs(travel()) < 1e-3


def test_pieces_land_on_a_ground_mesh_in_a_scene_that_starts_late():
    tree = sapling(200, location=(0, 0, 1))
    bpy.context.scene.frame_start = 101
    api.add_ground(box((0, 0, -0.5), (20, 20, 1)))
    api.add_cut((0, 0, 1.2), radius=0.3, frame=110)
    _, crown = api.simulate(tree).objects
    assert shown(crown, 110) == pytest.approx(shown(crown, 101), abs=2e-3)
    assert shown(crown, 200)[wood(crown), 2].min() == pytest.approx(0.5, abs=0.02)


def test_the_scenes_wind_and_an_effect_of_ones_own_move_a_plant():
    class Push:
        def act(self, world):
            world.force[:, 1] += 15 * world.mass

    tree = sapling(12, wind=8)
    bpy.data.objects["Wind"].rotation_euler.z = np.pi
    (body,) = api.simulate(tree, effects=[Push()]).objects
    x, y, _ = np.mean([shown(body, frame) - shown(body, 1) for frame in range(2, 13)], axis=(0, 1))
    assert x < -0.005 and y > 0.005


def test_mown_wheat_falls():
    bpy.context.scene.frame_end = 30
    plot = api.add_wheat(rows=1, columns=2, resolve=False)
    api.add_cut((0, 0, 0.15), radius=1, frame=1)
    stubble, *straws = api.simulate(plot).objects
    assert shown(stubble, 30)[:, 2].max() < 0.17 and len(caps(stubble))
    heights = [np.concatenate([shown(straw, frame)[:, 2] for straw in straws]) for frame in (1, 30)]
    assert heights[1].mean() < 0.5 * heights[0].mean()


def test_a_pruned_tree_stays_pruned_through_wind_regrowing_and_saving(tmp_path):
    tree = sapling(4, location=(2, 0, 0))
    api.prune(tree, height=2)
    api.prune(tree, box((3.3, 0, 1), (1, 3, 3)))
    api.add_wind(tree, 6)
    api.regrow(tree, seed=4)
    api.save(tmp_path / "pruned.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "pruned.blend"))
    tree = bpy.data.objects["Birch"]
    assert (meshes.positions(tree.data)[wood(tree)].max(axis=0)[::2] < (0.33, 2.03)).all()
    assert len(caps(tree)) and "Wind" in tree.modifiers
    assert len(caps(api.simulate(tree).objects[0])) == len(caps(tree))
    api.regrow(tree, pruning=None)
    assert api.report(tree)["height_m"] > 2.8


def test_a_reopened_bake_can_be_simulated_again_where_its_hidden_plant_stands(tmp_path):
    api.simulate(sapling(3, location=(7, 0, 0)))
    api.save(tmp_path / "baked.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert bpy.ops.plantsim.simulate() == {"FINISHED"}
    assert shown(bpy.data.objects["Birch Rooted"], 2)[:, 0].mean() == pytest.approx(7, abs=0.3)
    assert bpy.ops.plantsim.clear_simulation() == {"FINISHED"}
    assert (
        bpy.context.scene.objects.keys()
        == ["Birch"]
        == [o.name for o in bpy.context.selected_objects]
    )


def test_a_mesh_on_a_debris_event_is_thrown_in_place_of_a_stone_each_time(tmp_path):
    tree, event = sapling(6), api.add_debris((-3, 0, 1), (0, 0, 2), frame=2)
    box((0, 0, 0), (0.1, 0.1, 0.1)).parent = event
    api.simulate(tree)
    api.save(tmp_path / "thrown.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "thrown.blend"))
    thrown = api.simulate(bpy.data.objects["Birch"]).objects["Cube Thrown"]
    assert shown(thrown, 1).mean(axis=0) == pytest.approx((-3, 0, 1), abs=1e-4)
    assert shown(thrown, 6)[:, 0].mean() > -2 and bpy.data.objects["Cube"].hide_render
    api.clear_simulation()
    assert not bpy.data.objects["Cube"].hide_render and "Cube" in bpy.data.meshes


def test_a_felling_is_exported_as_it_plays_and_a_fire_is_refused(tmp_path):
    tree, path = sapling(60, leaves=False), tmp_path / "felling.glb"
    api.add_cut((0, 0, 0.2), radius=0.3, frame=1)
    crown = api.simulate(tree).objects[1]
    # A landing varies with rounding, and so does what a coarser fit would leave out of it.
    api.export_gltf(tree, path, texture_size=32, morph_tolerance=0.002)
    bpy.ops.import_scene.gltf(filepath=str(path))
    copy = bpy.data.objects["Birch Piece 1.001"]
    for frame in (1, 35, 60):
        assert gap(shown(crown, frame)[wood(crown)][::40], shown(copy, frame)) < 0.002
    api.add_ignition((0, 0, 1))
    api.simulate(tree)
    with pytest.raises(api.PlantSimError, match="cannot hold the fire"):
        api.export_gltf(tree, path)


@pytest.mark.parametrize("kind", ["cut", "tug", "ignition", "debris"])
def test_an_event_from_the_panel_acts_on_the_plant_as_it_is_placed(kind):
    sapling(40)
    bpy.ops.plantsim.add_event(kind=kind)
    bpy.ops.plantsim.simulate()
    report = api.report(bpy.data.collections["Simulation"])
    body = bpy.data.objects["Birch Rooted"]
    if kind == "ignition":
        assert meshes.read(body.data, "fire_lit").min() < 20
    else:
        assert report["cuts"] == 1 if kind == "cut" else report["keys"] > 0


def test_a_simulated_plant_is_not_labelled_as_if_nothing_showed():
    tree = sapling(2)
    api.simulate(tree)
    api.add_stage(tree)
    with pytest.raises(api.PlantSimError, match="'Birch' is simulated"):
        api.render_labels(tree)


def shrunken_ignition():
    api.add_ignition((0, 0, 1), frame=1).scale = (0, 0, 0)


def broken_obstacle():
    cube = box((2, 0, 0), (1, 1, 1))
    cube.data.vertices[0].co.x = np.nan
    api.add_obstacle(cube)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tree: api.simulate(box((0, 0, 0), (1, 1, 1))), "not a PlantSim plant"),
        (lambda tree: api.simulate(tree, frictoin=1), "did you mean 'friction'"),
        (lambda tree: api.add_cut((0, 0), frame=1), "three numbers"),
        (lambda tree: api.add_tug((0, 0, 1), radius=0), "radius"),
        (lambda tree: api.add_rain(rate=-1), "rate must be"),
        (lambda tree: api.add_obstacle(tree), "a mesh of your own"),
        (lambda tree: api.prune(tree), "either a mesh"),
        (lambda tree: api.report(bpy.data.collections.new("Mine")), "'Mine' is not the bake"),
        (lambda tree: (shrunken_ignition(), api.simulate(tree)), "'Ignition' has no size"),
        (lambda tree: (broken_obstacle(), api.simulate(tree)), "'Cube' has coordinates"),
        (
            lambda tree: (api.add_rain().__setitem__("rate", "wet"), api.simulate(tree)),
            "'Rain': rate",
        ),
        (
            lambda tree: (setattr(bpy.context.scene, "frame_end", 10**6), api.simulate(tree)),
            "shorten",
        ),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(api.PlantSimError, match=cause):
        call(sapling(2))
    assert "Simulation" not in bpy.data.collections


def test_events_happen_by_default_in_a_shot_that_starts_late():
    tree, scene = sapling(20, leaves=False), bpy.context.scene
    scene.frame_start, scene.frame_end = 1001, 1020
    api.add_rain()
    assert api.add_tug((0, 0, 1))["end_frame"] == 1048
    assert api.add_cut((0, 0, 0.2), radius=0.3)["frame"] == 1012
    report = api.report(api.simulate(tree))
    assert report["rain"]["most_mm_per_h"] > 0 and report["cuts"] == 1


def test_obstacles_and_exported_pieces_have_limits(tmp_path, monkeypatch):
    bpy.context.scene.frame_end = 3
    tree = api.add_tree("birch", height=2, detail=5000, leaves=False)
    api.add_cut((0, 0, 0.3), frame=1)
    api.simulate(tree)
    monkeypatch.setattr(bodies, "MOST_PIECES", 1)
    with pytest.raises(api.PlantSimError, match="pieces, and at most 1 can be exported"):
        api.export_gltf(tree, tmp_path / "a.glb")
    api.add_obstacle(box((2, 0, 0), (1, 1, 1)))
    objects = set(bpy.data.objects)
    monkeypatch.setattr(timeline, "MOST_OBSTACLE_VERTICES", 7)
    with pytest.raises(api.PlantSimError, match="'Cube' is too detailed"):
        api.simulate(tree)
    assert set(bpy.data.objects) == objects and not list(tmp_path.iterdir())
