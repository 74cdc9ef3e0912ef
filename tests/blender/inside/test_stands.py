"""Parkland, fields and meadows, measured on the evaluated scene."""

import math

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from bl_ext.user_default.plantsim.plantsim_addon.stand import modifier
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

PARK = {"structure": "parkland"}
WOOD = PARK | {
    "species": "birch",
    "variants": 1,
    "tree_size": 0.4,
    "trees": 400,
    "wind": 8,
    "loop": 480,
    "resolve": False,
}


def instances(stand, frame=1):
    """The world matrix of each plant that is drawn, and the vertex count of what it shows."""
    bpy.context.scene.frame_set(frame)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    own = [
        (np.array(each.matrix_world), len(each.object.data.vertices))
        for each in every
        if each.is_instance
        and each.parent.original == stand
        and len(each.object.data.vertices) > 50
    ]
    return np.array([matrix for matrix, _ in own]), [shown for _, shown in own]


def tops(stand, frames):
    """(frames, instances, 3) in the world: the mean of the vertices that are highest at rest."""
    found, highest = [], {}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([])
        means = {}
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            is_own = each.is_instance and each.parent.original == stand
            if is_own and len((data := each.object.data).vertices) > 50:
                if data.as_pointer() not in means:
                    points = meshes.positions(data)
                    high = highest.setdefault(len(points), top_of(stand, len(points)))
                    means[data.as_pointer()] = Vector(points[high].mean(axis=0))
                found[-1].append(each.matrix_world @ means[data.as_pointer()])
    return np.array(found)


def top_of(stand, vertices):
    shown = (each.data for each in modifier.pool_of(stand).objects)
    height = meshes.positions(next(d for d in shown if len(d.vertices) == vertices))[:, 2]
    return height > 0.75 * height.max()


def blow(speed):
    bpy.data.objects["Wind"]["speed"] = float(speed)
    bpy.data.objects["Wind"].update_tag()


def leans(stand, frames):
    """(frames, instances, 2) m, the level travel of each top."""
    moved, speed = tops(stand, frames), bpy.data.objects["Wind"]["speed"]
    blow(0)
    rest = tops(stand, [1])
    blow(speed)
    return (moved - rest)[..., :2]


def edges_and_middle(stand):
    x, y, _ = meshes.positions(stand.data).T
    lane = np.flatnonzero(np.abs(y) < 0.3 * y.max())
    order = lane[np.argsort(x[lane])]
    return order[:4], order[-4:], np.argsort(np.hypot(x, y))[:30]


def turn_wind(degrees):
    bpy.data.objects["Wind"].rotation_euler.z = math.radians(degrees)


def test_the_windward_edge_takes_the_wind_and_turning_it_swaps_the_edges():
    wood = api.add_forest(**WOOD)
    west, east, middle = edges_and_middle(wood)
    for degrees, windward, leeward in ((0, west, east), (180, east, west)):
        turn_wind(degrees)
        lean = leans(wood, range(1, 480, 16))
        for travel in (np.linalg.norm(lean.mean(axis=0), axis=1), lean[..., 0].std(axis=0)):
            assert travel[windward].mean() > 2 * travel[middle].mean()
            assert travel[windward].mean() > 2 * travel[leeward].mean()


def test_crowns_lean_downwind_however_they_and_the_stand_are_turned_and_feet_stay():
    wood = api.add_forest(**WOOD)
    wood.rotation_euler.z, wood.location = 1.0, (30, 5, 2)
    turn_wind(70)
    mean = leans(wood, range(1, 480, 8)).mean(axis=0)
    assert np.degrees(np.arctan2(mean[:, 1], mean[:, 0])) == pytest.approx(70, abs=8)
    first, later = instances(wood, 1)[0], instances(wood, 77)[0]
    assert np.array_equal(first[:, :, [0, 1, 3]], later[:, :, [0, 1, 3]])
    assert instances(wood, 77 + 480)[0] == pytest.approx(later, abs=1e-5)
    blow(0)
    assert not instances(wood, 30)[0][:, :2, 2].any()


def test_twigs_move_less_in_shelter():
    wood = api.add_forest(**WOOD)
    west, _, middle = edges_and_middle(wood)

    def twig_motion(index):
        poses, foot = [], wood.data.vertices[index].co
        for frame in range(1, 100, 9):
            bpy.context.scene.frame_set(frame)
            every = bpy.context.evaluated_depsgraph_get().object_instances
            poses += [
                meshes.positions(e.object.data) for e in every if e.matrix_world.translation == foot
            ]
        return np.std(poses, axis=0).mean()

    assert twig_motion(west[0]) > 2 * twig_motion(middle[0]) > 0


@pytest.mark.parametrize("change", ["speed", "direction"])
def test_trees_far_from_the_origin_do_not_jitter_while_the_wind_changes(change):
    def travel():
        return np.linalg.norm(np.diff(tops(wood, range(100, 160)), axis=0), axis=2).mean()

    wood = lone_plants([(100, 20 * k, 0) for k in range(-5, 5)] + [(900, 0, 0)], np.ones(11))
    wind = bpy.data.objects["Wind"]
    blow(6 if change == "speed" else 8)
    steady = travel()
    for frame, speed, degrees in ((1, 2.0, 0), (200, 8.0, 90)):
        if change == "speed":
            wind["speed"] = speed
            wind.keyframe_insert('["speed"]', frame=frame)
        else:
            turn_wind(degrees)
            wind.keyframe_insert("rotation_euler", frame=frame)
    assert travel() < 1.4 * steady


@pytest.mark.parametrize("speed", [5, 28])
def test_an_instance_moves_as_it_does_when_made_real_and_its_trunk_bends(speed):
    def real_top(frame):
        bpy.context.scene.frame_set(frame)
        points = meshes.positions(
            tree.evaluated_get(bpy.context.evaluated_depsgraph_get()).data, tree.matrix_world
        )
        return points[high, 0].mean()

    wood = api.add_forest(
        **PARK, species="beech", variants=1, trees=1, wind=5, loop=480, resolve=False
    )
    blow(speed)
    frames = range(1, 481, 7)
    shown = leans(wood, frames)[:, 0, 0]
    shear = np.mean([instances(wood, frame)[0][0, 0, 2] for frame in frames])
    tree = api.make_real(wood, 0)
    rest = meshes.positions(tree.data, tree.matrix_world)
    high = (rest[:, 2] > 0.75 * rest[:, 2].max()) & (meshes.read(tree.data, "anchor") > 0)
    real = np.array([real_top(frame) for frame in frames]) - rest[high, 0].mean()
    assert (shown.mean(), shown.std()) == pytest.approx((real.mean(), real.std()), rel=0.2)
    assert speed < 28 or shown.min() > 0
    assert abs(shear) * rest[high, 2].mean() < 0.5 * shown.mean()


@pytest.mark.parametrize("add", [api.add_forest, api.add_field])
def test_applying_a_transform_changes_nothing_that_is_seen(add):
    given = (
        WOOD | {"trees": 30}
        if add == api.add_forest
        else {"width": 2, "length": 2, "plant_density": 30, "wind": 8}
    )
    stand = add(**given)
    stand.location, stand.rotation_euler.z, stand.scale = (9, -4, 1), 2.0, (1.5, 1.5, 2.5)
    before, shares = tops(stand, [7]), api.shelter(stand, 30)
    stand.select_set(True)
    bpy.context.view_layer.objects.active = stand
    bpy.ops.object.transform_apply()
    assert tops(stand, [7]) == pytest.approx(before, abs=0.02)
    assert api.shelter(stand, 30) == pytest.approx(shares, abs=1e-3)
    foot = stand.data.vertices[3].co[:]
    real = api.make_real(stand, 3)
    assert real.location[:] == pytest.approx(foot, abs=1e-3)
    assert real.scale.z == pytest.approx(2.5 * meshes.read(stand.data, "scale")[3, 2], rel=0.01)


def test_a_linked_copy_of_a_stand_that_is_turned_round_leans_downwind():
    wood = api.add_forest(**WOOD | {"trees": 30})
    copy = wood.copy()
    bpy.context.scene.collection.objects.link(copy)
    copy.rotation_euler.z = math.pi
    bpy.data.objects.remove(wood)
    assert (leans(copy, range(1, 480, 16)).mean(axis=0)[:, 0] > 0).all()


def lone_plants(places, frequencies):
    """A stand whose only plants are at these places, unsheltered."""
    wood = api.add_forest(**WOOD | {"trees": len(places)})
    meshes.write(wood.data, "position", "FLOAT_VECTOR", "POINT", places)
    meshes.write(wood.data, "frequency", "FLOAT", "POINT", frequencies)
    for direction in range(16):
        meshes.write(wood.data, f"shelter_{direction}", "FLOAT", "POINT", np.ones(len(places)))
    wood.data.update()
    return wood


@pytest.mark.parametrize("speed", [8, 16])
def test_a_gust_takes_distance_over_speed_and_each_plant_rings_at_its_own_frequency(speed):
    main = api.report(api.add_forest(**WOOD | {"trees": 2}))["frequency_hz"]
    stage.clear()
    wood = lone_plants([(0, 0, 0), (40, 0, 0)], [0.9 * main, 1.15 * main])
    blow(speed)
    lean = leans(wood, range(1, 481, 3))[..., 0]
    spectrum = np.fft.rfft(lean - lean.mean(axis=0), axis=0)
    frequency = np.fft.rfftfreq(len(lean), 3 / 24)
    # Lines travel within an eighth of the wind's speed, so small eddies do not last the distance.
    shared = spectrum[:, 0].conj() * spectrum[:, 1] * (frequency < 0.5)
    assert np.fft.irfft(shared).argmax() * 3 / 24 == pytest.approx(40 / speed, rel=0.2)
    ringing = frequency[(np.abs(spectrum) * frequency[:, None]).argmax(axis=0)]
    assert ringing == pytest.approx([0.9 * main, 1.15 * main], rel=0.1)


def random_camera(random, camera):
    scene, lens = bpy.context.scene, camera.data
    camera.location = (*random.uniform(-40, 40, 2), random.uniform(0.5, 40))
    camera.rotation_euler = random.uniform(-3, 3, 3) * (random.random() < 0.75)  # or straight down
    camera.scale = [random.uniform(0.2, 5)] * 3
    lens.type, lens.sensor_fit = (
        random.choice(options)
        for options in (["PERSP", "ORTHO"], ["AUTO", "HORIZONTAL", "VERTICAL"])
    )
    lens.lens, lens.ortho_scale = random.uniform(12, 150), random.uniform(3, 40)
    lens.shift_x, lens.shift_y = random.uniform(-0.5, 0.5, 2)
    lens.clip_end = 10 ** random.uniform(1.3, 3)
    scene.render.resolution_x, scene.render.resolution_y = random.integers(100, 900, 2)
    scene.render.pixel_aspect_x = random.choice([1, 2])


def test_the_viewport_keeps_every_tree_in_view_of_any_camera_and_drops_the_rest():
    wood = api.add_forest(**WOOD)
    wood.rotation_euler.z, wood.location = 0.7, (6, -4, 1)
    assert len(instances(wood)[0]) == 400  # no camera yet
    camera, random = stage.add_camera(), np.random.default_rng(1)
    feet = meshes.positions(wood.data, wood.matrix_world)
    tops = feet + np.outer(meshes.read(wood.data, "height"), (0, 0, 1))
    dropped = 0
    for _ in range(40):
        random_camera(random, camera)
        drawn = instances(wood)[0].reshape(-1, 4, 4)[:, :3, 3]
        kept = (np.linalg.norm(feet[:, None] - drawn, axis=2) < 1e-3).any(axis=1)
        for points in (feet, tops):
            seen = np.array(
                [world_to_camera_view(bpy.context.scene, camera, Vector(p)) for p in points]
            )
            inside = ((seen >= (0, 0, 0.02)) & (seen <= (1, 1, camera.data.clip_end))).all(axis=1)
            assert kept[inside].all()
        by_melkman = np.isin(np.arange(400), api.in_view(wood))
        assert by_melkman[kept].all() and (by_melkman != kept).mean() < 0.05
        dropped += (~kept).sum()
    assert dropped > 0.4 * 40 * 400


def test_thinning_follows_a_keyframed_camera_and_spares_the_render(tmp_path):
    wood = api.add_forest(**WOOD, far_distance=30)
    camera = stage.add_camera()
    camera.rotation_euler.x = math.pi / 2
    for frame, y in ((1, -40), (2, 500)):
        camera.location = (0, y, 2)
        camera.keyframe_insert("location", frame=frame)
    matrices, shown = instances(wood, 1)
    far = np.linalg.norm(matrices[:, :3, 3] - (0, -40, 2), axis=1) > 30
    assert far.any() and ((np.array(shown) < 2500) == far).all()
    assert len(instances(wood, 2)[0]) == 0

    rendered = []

    class Counter(bpy.types.RenderEngine):
        bl_idname, bl_label = "COUNTER", "Counter"

        def render(self, graph):
            rendered.append(sum(each.is_instance for each in graph.object_instances))

    bpy.utils.register_class(Counter)
    try:
        bpy.context.scene.render.engine = "COUNTER"
        bpy.ops.render.render()
        api.regrow(wood, thinning="always")
        bpy.ops.render.render()
        api.regrow(wood, thinning="viewport", near_distance=1000)
        bpy.ops.render.render()
    finally:
        bpy.context.scene.render.engine = "CYCLES"
        bpy.utils.unregister_class(Counter)
    assert rendered[:2] == [400, 0] and rendered[2] > 100 * 400  # real leaves are instances too


def test_shelter_shows_as_colour():
    wood = api.add_forest(**WOOD, show_shelter=True)
    share = dict(
        zip(map(tuple, meshes.read(wood.data, "position")), api.shelter(wood, 0), strict=True)
    )
    colours = [
        (share[each.matrix_world.translation[:]], each.object.data.materials[-1].diffuse_color[:])
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance
    ]
    (_, calmest), (_, windiest) = min(colours), max(colours)
    assert len(colours) == 400 and calmest[2] > calmest[0] and windiest[0] > windiest[2]


def test_a_stand_is_editable_after_reopening_and_a_real_tree_keeps_its_place(tmp_path):
    bpy.ops.mesh.primitive_grid_add(size=60, rotation=(0.1, 0, 0))
    hill = bpy.context.object
    hill.vertex_groups.new(name="Density").add(
        [v.index for v in hill.data.vertices if v.co.x > 1], 1, "ADD"
    )
    wood = api.add_forest(**WOOD | {"trees": 30}, terrain=hill)
    feet = meshes.positions(wood.data)
    assert feet[:, 0].min() > 0 and feet[:, 2] == pytest.approx(
        feet[:, 1] * math.tan(0.1), abs=0.05
    )
    bpy.data.objects.remove(hill)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "wood.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "wood.blend"))

    wood = bpy.context.view_layer.objects.active = bpy.data.objects["Forest"]
    bpy.context.scene.cursor.location = feet[7] + (0.1, 0, 2)
    height = meshes.read(wood.data, "height")[7]
    assert bpy.ops.plantsim.make_real() == {"FINISHED"}
    tree = bpy.context.object
    assert tree.location[:] == pytest.approx(feet[7], abs=1e-4) and "Wind" in tree.modifiers
    assert api.report(tree)["height_m"] * tree.scale.z == pytest.approx(height, rel=0.1)

    api.regrow(wood, slope_limit=50)
    counts = [
        len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "collections", "node_groups")
    ]
    api.regrow(wood, slope_limit=60)
    assert counts == [
        len(getattr(bpy.data, k)) for k in ("objects", "meshes", "collections", "node_groups")
    ]
    assert len(instances(wood)[0]) == 29


def test_wheat_stands_upright_on_a_slope_with_its_feet_on_it():
    bpy.ops.mesh.primitive_plane_add(size=2, rotation=(0, -0.3, 0))
    field = api.add_field(terrain=bpy.context.object, plant_density=40, stage="tillering")
    matrices = instances(field)[0]
    assert not matrices[:, :2, 2].any()
    for column, sunk in ((0, 0), (1, 0), (3, 0.001)):  # Feet are 0 to 2 mm in the ground.
        x, _, z = matrices[:, :3, column].T
        assert z + sunk == pytest.approx(x * math.tan(0.3), abs=sunk + 1e-5)


def test_a_regrown_forest_leaves_room_for_a_tree_that_was_made_real():
    wood = api.add_forest(**WOOD | {"trees": 30, "wind": 0})
    feet = meshes.positions(wood.data)
    closest = np.sort(np.linalg.norm(feet[:, None] - feet, axis=2))[:, 1].min()
    tree = api.make_real(wood, int(np.linalg.norm(feet, axis=1).argmin()))
    for trees in range(31, 37):
        api.regrow(wood, trees=trees)
        shown = instances(wood)[0][:, :3, 3]
        assert np.linalg.norm(shown - tree.location, axis=1).min() > 0.75 * closest
        assert len(shown) > trees - 5


def test_a_meadow_stands_on_its_terrain_leans_downwind_and_waves():
    bpy.ops.mesh.primitive_plane_add(size=8, location=(3, 0, 2), rotation=(0, 0.2, 0))
    meadow = api.add_meadow(bpy.context.object, wind=8, wind_direction=90, loop=96)
    feet = instances(meadow)[0][:, :3, 3]
    assert len(feet) > 100 and np.allclose(
        feet[:, 2], 2 - (feet[:, 0] - 3) * math.tan(0.2), atol=0.01
    )
    blown = tops(meadow, range(1, 96, 8))
    api.add_wind(meadow, 0.1)
    lean = (blown - tops(meadow, [1]))[..., 1]
    assert lean.mean() > 0.05 and lean.std(axis=0).mean() > 0.01
    assert api.parameters(api.make_real(meadow, 5))["cover"] == "meadow"
