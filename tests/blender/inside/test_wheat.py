"""Wheat as grown, before untangling, judged by Blender's own intersection test and renderer."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim.core.base.arrays import rotations
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.io.picture import Picture
from bl_ext.user_default.plantsim.core.mesh.assemble import assemble
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object
from bl_ext.user_default.plantsim.plantsim_addon.scene import rendering, stage
from mathutils.bvhtree import BVHTree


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
