import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim.core.foliage.parameters import LeafMaterial
from bl_ext.user_default.plantsim.core.io.picture import Picture
from bl_ext.user_default.plantsim.plantsim_addon.materials.library import material_for
from bl_ext.user_default.plantsim.plantsim_addon.scene import rendering


@pytest.fixture
def seen(tmp_path):
    """Renders a green square leaf from above: (rows, columns, RGB), with the midrib upright."""
    bpy.ops.mesh.primitive_plane_add()
    leaf = bpy.context.object
    colour = leaf.data.attributes.new("colour", "FLOAT_COLOR", "POINT")
    colour.data.foreach_set("color", [0.06, 0.12, 0.02, 1] * 4)
    leaf.data.materials.append(None)
    bpy.ops.object.light_add(type="SUN")
    sun = bpy.context.object
    sun.data.energy = 4
    bpy.ops.object.camera_add(location=(0, 0, 5), rotation=(0, 0, 0))
    camera = bpy.context.scene.camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale = "ORTHO", 2
    rendering.configure(Picture(picture_width=65, picture_height=65, samples=8))
    bpy.context.scene.view_settings.view_transform = "Standard"

    def render(material, *, backlit=False, underside=False):
        leaf.data.materials[0] = material_for(material)
        leaf.rotation_euler.y = np.pi * underside
        sun.rotation_euler = (2.1 if backlit else 1.0, 0, 0)
        rendering.render(tmp_path / "leaf.png")
        image = bpy.data.images.load(str(tmp_path / "leaf.png"))
        return np.reshape(image.pixels[:], (65, 65, 4))[..., :3]

    return render


def test_a_leaf_glows_green_when_lit_from_behind(seen):
    red, green, blue = seen(LeafMaterial(), backlit=True).mean(axis=(0, 1))
    assert green > 0.2 and green > red > blue
    assert seen(LeafMaterial(translucency=0), backlit=True).mean() < 0.02


def test_a_leaf_has_a_pale_midrib_and_a_paler_underside(seen):
    upper = seen(LeafMaterial())
    assert upper[:32, 32].mean() > 1.1 * upper.mean()
    assert seen(LeafMaterial(underside=1), underside=True).mean() > 1.2 * upper.mean()
