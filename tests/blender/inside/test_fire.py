"""Fire, rain and debris as Blender evaluates and renders them."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes, versions
from bl_ext.user_default.plantsim.plantsim_addon.materials import library


@pytest.fixture
def sapling():
    bpy.context.scene.frame_end = 96
    return api.add_tree(height=2.5, wind=0, resolve=False, detail=6000)


def named(bake, ending):
    return next(each for each in bake.objects if each.name.endswith(ending))


def instances(owner, frame):
    """(n, 4, 4) in the world."""
    bpy.context.scene.frame_set(frame)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    own = [np.array(i.matrix_world) for i in every if i.is_instance and i.parent.original == owner]
    return np.array(own).reshape(-1, 4, 4)


def evaluated(body, frame):
    bpy.context.scene.frame_set(frame)
    return body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def picture(frame, path):
    bpy.context.scene.frame_set(frame)
    api.render(path)
    image = bpy.data.images.load(str(path))
    return np.array(image.pixels).reshape(-1, 4)[:, :3]


def test_shoots_burn_away_and_wood_chars_at_any_frame_in_any_order(sapling):
    api.add_ignition((0, 0, 1.5), radius=5, frame=12)
    bake = api.simulate(sapling, fire_speed=3)
    body, flames = named(bake, "Rooted"), named(bake, "Flames")
    assert len(instances(body, 96)) == 0 < len(instances(body, 1))
    assert len(instances(flames, 1)) == 0 < len(instances(flames, 24))
    first, _, again = (instances(flames, frame) for frame in (24, 70, 24))
    assert np.array_equal(first, again)
    before, during, after = (meshes.read(evaluated(body, f), "weathering") for f in (1, 40, 900))
    assert not before.any() and during[:, 1].max() > 0.9
    assert after[:, 0].min() > 0.9 and after[:, 1].max() < 0.01
    for name in ("Smoke", "Sparks"):
        assert len(instances(named(bake, name), 1)) == 0 < len(instances(named(bake, name), 30))


def test_flames_follow_a_falling_tree_and_lean_with_the_wind(sapling):
    api.add_wind(sapling, speed=4, direction=90)
    api.add_ignition((0, 0, 2.3), radius=0.7, frame=1)
    api.add_cut((0, 0, 0.2), radius=0.2, frame=14, direction=0)
    flames = named(api.simulate(sapling), "Piece 1 Flames")
    standing, fallen = (instances(flames, frame) for frame in (12, 72))
    assert np.median(standing[:, 2, 3]) > 1.7 and abs(np.median(standing[:, 0, 3])) < 0.4
    assert np.median(np.hypot(*fallen[:, :2, 3].T)) > 1.2
    up = standing[:, :3, 2].mean(axis=0)
    assert up[2] > 0 and up[1] > 0.2 * up[2] and up[1] > 2 * abs(up[0])


def test_wheat_blades_crumble_and_its_stems_stay():
    bpy.context.scene.frame_end = 60
    wheat = api.add_wheat(rows=1, columns=1, wind=0)
    api.add_ignition((0, 0, 0.3), radius=2, frame=1)
    body = named(api.simulate(wheat, fire_speed=3), "Rooted")
    kinds, left = (meshes.read(evaluated(body, frame), "organ_kind") for frame in (1, 60))
    assert (kinds == 1).any() and np.array_equal(left, kinds[kinds != 1])


def test_only_copies_of_materials_are_changed_and_clearing_leaves_nothing(sapling):
    own = sapling.data.materials[0] = library.shaded(
        "Own", lambda g: g.node("ShaderNodeBsdfDiffuse")[0]
    )
    far = api.add_tree(height=2, location=(30, 0, 0), wind=0, resolve=False, detail=6000)
    api.add_ignition((0, 0, 1.5), radius=1, frame=1)
    api.add_debris((0, -3, 1), (0, 0, 1), frame=1)
    bpy.context.scene.frame_end = 12
    kinds = ("objects", "meshes", "materials", "node_groups", "lights", "actions")
    before = [set(getattr(bpy.data, kind).keys()) for kind in kinds]
    nodes = {material: len(material.node_tree.nodes) for material in bpy.data.materials}
    bake = api.simulate([sapling, far])
    worn = [m.name for m in evaluated(named(bake, f"{sapling.name} Rooted"), 9).materials]
    assert "Own Weathered" in worn and own.name not in worn
    unburnt = named(bake, f"{far.name} Rooted")
    assert unburnt.modifiers.keys() == ["Foliage", "Bark Relief"]
    assert nodes == {material: len(material.node_tree.nodes) for material in nodes}
    api.clear_simulation()
    assert before == [set(getattr(bpy.data, kind).keys()) for kind in kinds]


def test_cycles_passes_more_clear_layers_only_while_a_bake_needs_that(sapling):
    scene, far = bpy.context.scene, api.add_tree(height=2, resolve=False, detail=6000)
    scene.frame_end, scene.cycles.transparent_max_bounces = 3, 12
    api.add_rain()
    api.add_ignition((0, 0, 1.5), radius=1, frame=1)

    def bounces():
        return scene.cycles.transparent_max_bounces, scene.cycles.min_transparent_bounces

    def cancel(_):
        if "Smoke" in bpy.data.objects:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.simulate(sapling, progress=cancel)
    assert bounces() == (12, 0)
    for plant in (sapling, sapling, far):
        api.simulate(plant)
    api.clear_simulation(sapling)
    assert bounces() == (256, 8)
    scene.cycles.min_transparent_bounces = 20
    api.clear_simulation()
    assert bounces() == (12, 20)


def test_rain_starts_stops_slants_and_wets(sapling):
    api.add_wind(sapling, speed=4, direction=0)
    api.add_rain(start_frame=10, end_frame=60)
    bake = api.simulate(sapling, rain_drying=1.5)
    rainfall, body = named(bake, "Rainfall"), named(bake, "Rooted")
    assert len(instances(rainfall, 1)) == len(instances(rainfall, 90)) == 0
    streaks = instances(rainfall, 40)
    assert len(streaks) > 1000 and streaks[:, 0, 2] / streaks[:, 2, 2] == pytest.approx(-0.5, 1e-3)
    dry, wet, drying = (meshes.read(evaluated(body, f), "weathering")[:, 2] for f in (5, 60, 96))
    assert not dry.any() and wet.min() > 0.1 and (drying < wet / 2).all()


def test_a_thrown_model_keeps_its_place_in_its_ball(sapling):
    throw = api.add_debris((5, 0, 3), (9, 0, 0.2), frame=5, radius=0.2, speed=8)
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=(0.05, 0, 0))
    model = bpy.context.object
    model.parent = throw
    bpy.context.view_layer.update()
    start = np.array(model.matrix_world)
    bake = api.simulate(sapling)
    thrown = named(bake, "Thrown")
    bpy.context.scene.frame_set(1)
    assert thrown.data == model.data
    assert np.array(thrown.matrix_world) == pytest.approx(start, abs=1e-5)
    bpy.context.scene.frame_set(96)
    end = api.report(bake)["debris"]["end_m"][0]
    assert np.linalg.norm(np.subtract(thrown.location, end)) == pytest.approx(0.05, abs=1e-4)


def test_flames_show_in_a_render_and_light_the_ground(sapling, tmp_path):
    scene = bpy.context.scene
    scene.frame_end = 30
    api.add_stage(sapling, picture_width=48, picture_height=48, samples=2)
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    scene.world = bpy.data.worlds.new("Night")
    versions.node_tree(scene.world).nodes.clear()
    api.add_ignition((0, 0, 1.5), radius=0.8, frame=10)
    api.simulate(sapling)
    dark, burning = (picture(frame, tmp_path / f"{frame}.png") for frame in (1, 30))
    red, green, blue = burning.T
    assert dark.max() < 0.02
    assert ((red > 0.9) & (green > 0.3) & (blue < green)).mean() > 0.03
    assert red[:48].mean() > 0.03
