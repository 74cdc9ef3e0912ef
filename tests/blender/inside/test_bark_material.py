import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.io.picture import Picture
from bl_ext.user_default.plantsim.core.io.png import png
from bl_ext.user_default.plantsim.core.mesh.assemble import assemble
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from bl_ext.user_default.plantsim.core.mesh.parameters import BARK_PATTERNS, BarkMaterial
from bl_ext.user_default.plantsim.core.plant.plant import Plant
from bl_ext.user_default.plantsim.core.plant.skeleton import Skeleton
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object
from bl_ext.user_default.plantsim.plantsim_addon.scene import rendering, stage


def stem(surface_material, radius):
    skeleton = Skeleton.of([[0, 0, 0], [0, 0, 3]], [-1, 0], [radius] * 2, [0, 2])
    plant = Plant(skeleton, surface_materials=(surface_material,))
    return plant_object.create("Stem", plant, assemble(plant, mesh_bark(skeleton, 2000)))


def seen(folder, width, centre=(0, 0, 2)):
    """Pixels of a square of the stem, under even white light."""
    scene = bpy.context.scene
    if scene.camera is None:
        rendering.configure(Picture(picture_width=48, picture_height=48, samples=4))
        stage.add_camera().data.type = "ORTHO"
        scene.world = bpy.data.worlds.new("White")
        scene.world.use_nodes = True
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.camera.data.ortho_scale = width
    scene.camera.location = np.add(centre, (0, -2, 0))
    scene.camera.rotation_euler = (np.pi / 2, 0, 0)
    rendering.render(folder / "stem.png")
    return np.array(bpy.data.images.load(str(folder / "stem.png")).pixels).reshape(-1, 4)[:, :3]


@pytest.mark.parametrize("pattern", BARK_PATTERNS)
def test_every_pattern_shows_both_surface_and_furrow(tmp_path, pattern):
    colours = {"bark_colour": (0.6, 0, 0), "bark_furrow_colour": (0, 0, 0.6)}
    stem(BarkMaterial(bark_pattern=pattern, bark_size=0.1, bark_lichen=0, **colours), 0.3)
    red, _, blue = seen(tmp_path, 0.4).T
    assert (red > blue).mean() > 0.4
    assert np.ptp(red - blue) > 0.15


def test_twigs_have_their_own_colour(tmp_path):
    stem(BarkMaterial(bark_twig_colour=(0, 0.5, 0)), 0.004)
    red, green, _ = seen(tmp_path, 0.004).mean(axis=0)
    assert green > 1.5 * red


def test_the_pattern_stays_on_the_wood_when_keys_move_it(tmp_path):
    trunk = stem(BarkMaterial(), 0.3)
    at_rest = seen(tmp_path, 0.4)
    trunk.shape_key_add()
    key = trunk.shape_key_add()
    for point in key.data:
        point.co.x += 0.37
    key.value = 1
    moved = seen(tmp_path, 0.4, (0.37, 0, 2))
    assert np.corrcoef(at_rest[:, 0], moved[:, 0])[0, 1] > 0.9


def outline(folder):
    """m from the axis to the edge of a stem, in each row of a close picture."""
    scene = bpy.context.scene
    seen(folder, 0.2, (0.3, 0, 2))
    scene.render.film_transparent, scene.cycles.samples = True, 32
    rendering.render(folder / "edge.png")
    alpha = rendering.pixels_of(folder / "edge.png")[..., 3]
    return 0.2 + 0.2 * alpha.mean(axis=1)


def test_furrows_show_in_the_outline(tmp_path):
    trunk = stem(BarkMaterial(bark_depth=0.03), 0.3)
    raised = outline(tmp_path)
    trunk.modifiers["Bark Relief"].show_render = False
    smooth = outline(tmp_path)
    assert np.ptp(raised - smooth) > 0.004 and abs(np.mean(raised - smooth)) < 0.02


def test_moss_grows_on_the_north(tmp_path):
    stem(BarkMaterial(bark_lichen=0.7), 0.3)
    south = seen(tmp_path, 0.3).mean(axis=0)
    bpy.context.scene.camera.location.y, bpy.context.scene.camera.rotation_euler.z = 2, np.pi
    rendering.render(tmp_path / "north.png")
    north = rendering.pixels_of(tmp_path / "north.png").mean(axis=(0, 1))
    assert north[1] / north[2] > 1.1 * south[1] / south[2]


def test_a_texture_set_is_shown_at_its_size_packed_and_kept(tmp_path):
    stripes = np.zeros((8, 8, 3), np.uint8)
    stripes[:4, :, 0] = stripes[4:, :, 2] = 255
    (tmp_path / "oak_color.png").write_bytes(png(stripes))
    trunk = stem(BarkMaterial(), 0.3)
    tree = api.add_tree("birch", height=1, detail=5000, location=(9, 0, 0))
    material = api.use_bark_textures([trunk, tree], tmp_path / "oak_color.png", size=0.1)
    (tmp_path / "oak_color.png").unlink()
    red, _, blue = seen(tmp_path, 0.4).reshape(48, 48, 3)[:, 24].T
    assert np.count_nonzero(np.diff(red > blue)) in (7, 8)
    api.regrow(tree, height=1.2)
    assert tree.data.materials[0] == material

    (tmp_path / "oak_color.png").write_text("no picture")
    images = len(bpy.data.images)
    with pytest.raises(api.PlantSimError, match=r"oak_color\.png is not a readable picture"):
        api.use_bark_textures(tree, tmp_path / "oak_color.png")
    assert tree.data.materials[0] == material and len(bpy.data.images) == images


def test_a_tree_whose_material_slots_were_removed_takes_a_texture_set(tmp_path):
    (tmp_path / "oak_color.png").write_bytes(png(np.zeros((2, 2, 3), np.uint8)))
    tree = api.add_tree("birch", height=1, detail=5000)
    tree.data.materials.clear()
    material = api.use_bark_textures(tree, tmp_path)
    assert tree.data.materials[:] == [material]
