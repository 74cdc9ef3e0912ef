"""Wheat, judged by Blender's own intersection test and renderer."""

import runpy
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import rotations
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.io.picture import Picture
from bl_ext.user_default.plantsim.core.mesh.assemble import assemble
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object, storage
from bl_ext.user_default.plantsim.plantsim_addon.scene import rendering, stage
from mathutils.bvhtree import BVHTree

oracle = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "collisions_oracle.py"))


def grow(**values):
    return finish(grow_wheat(WheatParameters().updated(**values), 3))


def crossings(plant):
    """The two organs of each pair of crossing triangles, and the height that both reach."""
    surface = assemble(plant, Surface.none())
    triangles = surface.corners.reshape(-1, 3)
    tree = BVHTree.FromPolygons(surface.vertices.tolist(), triangles.tolist())
    pairs = np.array(tree.overlap(tree), dtype=int).reshape(-1, 2)
    pairs = pairs[np.diff(surface["organ_id"][pairs])[:, 0] != 0]
    return surface["organ_id"][pairs], surface.vertices[triangles[pairs], 2].max(2).min(1)


@pytest.mark.parametrize(
    "values",
    [
        *({"thermal_time": time} for time in (200, 470, 900, 1160, 1230, 1429, 2100)),
        {"cultivar": "soissons", "thermal_time": 1260},
        {"cultivar": "soissons", "stage": "ripe"},
        {"tolerance": 0.01},
    ],
    ids=str,
)
def test_no_organ_crosses_its_own_shoots_column_however_blades_are_turned(values):
    plant = grow(rows=3, columns=3, tillers=3, **values)
    organs = plant.organs
    blade = organs.kind == OrganKind.LEAF
    turn = rotations([0, 0, 1], np.random.default_rng(0).uniform(0, 2 * np.pi, len(organs)) * blade)
    pairs, _ = crossings(replace(plant, organs=replace(organs, rotation=organs.rotation @ turn)))
    same_shoot = np.diff(organs.tiller_id[pairs])[:, 0] == 0
    assert not (same_shoot & ~blade[pairs].all(axis=1)).any()


@pytest.mark.parametrize(
    "values", [{"tillers": 8}, {"tillers": 4, "cultivar": "soissons"}], ids=str
)
def test_shoots_have_parted_above_the_crown(values):
    plant = grow(rows=2, columns=2, spacing=0.6, **values)
    pairs, height = crossings(plant)
    columns = plant.organs.nested[pairs].all(axis=1)
    assert len(pairs)
    assert height[columns].max(initial=0) < plant.fused_below


def test_light_passes_through_blades(tmp_path):
    def brightness_from_behind(translucency):
        stage.clear()
        plant = grow(rows=1, columns=1, stage="tillering", translucency=translucency)
        made = plant_object.create("Wheat", plant, assemble(plant, Surface.none()))
        rendering.configure(Picture(picture_width=96, picture_height=96, samples=4))
        stage.add_daylight()
        bpy.context.scene.world = None
        bpy.data.objects["Sun"].rotation_euler = (-np.pi / 2, 0, 0)
        stage.frame(stage.add_camera(), stage.points_of([made]))
        rendering.render(tmp_path / "blades.png")
        pixels = np.array(bpy.data.images.load(str(tmp_path / "blades.png")).pixels)
        return pixels.reshape(-1, 4)[:, 1].mean()

    assert brightness_from_behind(0.35) > 2 * brightness_from_behind(0)


def test_a_lodged_plot_is_clear_by_bvhtree_and_still_sways():
    sown = {"rows": 3, "columns": 8, "spacing": 0.035, "row_spacing": 0.125, "tolerance": 0.004}
    plot = api.add_wheat(**sown, lodging=0.7, wind=8, loop=24, wind_keys=20)
    plant = finish(storage.reading(plot)).plant
    assert api.report(plot)["collisions"]["before"] > 50
    assert oracle["by_bvhtree"](plant, plot) == set()

    shapes = []
    for frame in (1, 7, 13):
        bpy.context.scene.frame_set(frame)
        shapes.append(
            meshes.positions(plot.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
        )
    assert 0.003 < np.ptp(shapes, axis=0).max() < 0.3
    assert np.min(shapes, axis=(0, 1))[2] > -0.01


def test_a_lodged_field_draws_low_tiles_and_makes_them_real():
    sown = {"width": 4, "length": 4, "plant_density": 16, "tillers": 1, "tolerance": 0.01}
    field = api.add_field(
        **sown, lodging=0.5, row_direction=30, lodging_direction=90, thinning="never"
    )
    api.add_wind(field, 5, loop=24, wind_keys=20)
    tops = [
        meshes.positions(each.object.data, each.matrix_world)[:, 2].max()
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.object.type == "MESH"
    ]
    assert np.mean(np.less(tops, 0.45)) == pytest.approx(0.5, abs=0.1)
    real = api.make_real(field, int(meshes.read(field.data, "prototype").argmax()))
    bpy.context.view_layer.update()
    reach = meshes.positions(real.data, real.matrix_world).mean(axis=0) - real.location
    assert reach[1] > max(0.2, abs(reach[0]))


def test_disease_browns_a_canopy_and_bloom_turns_it_blue(tmp_path):
    def hue(**look):
        api.clear_scene()
        plot = api.add_wheat(rows=1, columns=1, tillers=3, thermal_time=1100, **look)
        api.add_stage(plot, picture_width=64, picture_height=64, samples=2)
        api.render(tmp_path / "a.png")
        blades = rendering.pixels_of(tmp_path / "a.png")[api.render_labels(plot).organ_kind == 1]
        red, green, blue, _ = blades.mean(axis=0)
        return red / green, blue / green

    red, blue = hue()
    assert hue(leaf_spots=1)[0] > red + 0.02 and hue(rust=1)[0] > red + 0.01
    assert hue(bloom=1)[1] > blue + 0.05
