"""Follows docs/tutorial.md in a Blender that has PlantSim, and takes its pictures:

    xvfb-run -s "-screen 0 1280x900x24 -fbdir /tmp" blender --enable-event-simulate \
        -p 0 0 1280 900 --python docs/tutorial/pictures.py -- /tmp/Xvfb_screen0
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.operators import live
from bl_ext.user_default.plantsim.operators.job import Status
from bpy_extras.view3d_utils import location_3d_to_region_2d

FOLDER = Path(__file__).parent
LIMB = (0.4, 2.3), (-0.8, 2.8), (-2, 2.8), (-3.4, 2.6), (-4.8, 2.7), (-6, 3.1), (-6.8, 3.8)  # x, z
context: Any = bpy.context
operators: Any = bpy.ops
window = context.window_manager.windows[0]
area = next(each for each in window.screen.areas if each.type == "VIEW_3D")
sidebar, main = (next(r for r in area.regions if r.type == kind) for kind in ("UI", "WINDOW"))
space = area.spaces.active


def settled(seconds: float = 1) -> Iterator[None]:
    end = time.monotonic() + seconds
    for _ in range(8):  # Each is a chance to redraw.
        yield
    while time.monotonic() < end or Status.job or any(map(live.pending_for, bpy.data.objects)):
        yield


def picture(name: str, seconds: float = 1) -> Iterator[None]:
    """From Xvfb's own memory, since Blender's screenshots are black there."""
    yield from settled()
    yield from settled(seconds)
    screen = np.fromfile(sys.argv[-1], np.uint8)[-900 * 1280 * 4 :].reshape(900, 1280, 4)[::-1]
    pixels = screen[area.y :, area.x :][: area.height, : area.width, [2, 1, 0, 3]] / 255
    pixels[:, :, 3] = 1
    image: Any = bpy.data.images.new(name, area.width, area.height)
    image.pixels, image.file_format = pixels.ravel(), "JPEG"
    image.save(filepath=str(FOLDER / f"{name}.jpg"), quality=72)


def mouse(x: float, y: float, *values: str) -> Iterator[None]:
    window.event_simulate("MOUSEMOVE", "NOTHING", x=round(x), y=round(y))
    for value in values:
        yield
        window.event_simulate("LEFTMOUSE", value, x=round(x), y=round(y))
    yield


def press(operator: Any, **options: Any) -> Iterator[None]:
    operator("INVOKE_DEFAULT", True, **options)
    yield from settled()


def look(height: float, distance: float) -> None:
    view = space.region_3d
    view.view_rotation, view.view_perspective = (0.5**0.5, 0.5**0.5, 0, 0), "ORTHO"
    view.view_location, view.view_distance = (0.11 * distance, 0, height), distance


def render() -> None:
    scene = context.scene
    operators.plantsim.wind_preset(preset="gentle breeze")
    api.add_meadow(width=80, length=80)
    nodes, sky = scene.world.node_tree, scene.world.node_tree.nodes.new("ShaderNodeTexSky")
    sky.sun_rotation = math.radians(120)
    nodes.links.new(sky.outputs[0], nodes.nodes["Background"].inputs["Color"])
    nodes.nodes["Background"].inputs["Strength"].default_value = 0.1
    api.aim_camera((-3, -36, 1.4), (0, 0, 7.4), lens=35)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.render.image_settings.quality = 80
    api.render(FOLDER / "render.jpg")


def tutorial() -> Iterator[None]:
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Cube", "Light")])
    space.show_region_ui = True
    yield from settled(5)
    sidebar.active_panel_category = "PlantSim"
    sidebar.tag_redraw()
    yield from picture("species")
    yield from press(operators.plantsim.add_tree, species="oak")

    fields = context.window_manager.plantsim_tree
    fields.age = 22
    yield from settled()
    fields.lean, fields.season = math.radians(10), 0.75
    look(5.5, 17)
    yield from settled()
    context.scene.eevee.taa_samples, space.shading.type = 4, "MATERIAL"
    yield from picture("changed", 60)

    space.shading.type, fields.leaves = "SOLID", False
    yield from settled()
    yield from press(operators.plantsim.shape, mode="DRAW")
    spots: Any = [location_3d_to_region_2d(main, space.region_3d, (x, 0, z)) for x, z in LIMB]
    for index, (x, y) in enumerate(spots):
        yield from mouse(main.x + x, main.y + y, *["PRESS"] * (index == 0))
    yield from picture("draw")
    yield from mouse(main.x + x, main.y + y, "RELEASE")
    yield from settled()
    yield from press(operators.plantsim.shape, mode="DRAW")  # puts it down

    yield from mouse(830, 585, "PRESS", "RELEASE")  # closes Shape
    yield from mouse(300, 700)
    for _ in range(2):
        yield from press(operators.plantsim.grow, years=5)
    look(7.5, 23)
    yield from picture("grown")

    fields.leaves = True
    yield from settled()
    operators.plantsim.add_wind()
    operators.plantsim.wind_preset(preset="gale")
    context.scene.frame_set(60)
    space.shading.type = "MATERIAL"
    yield from picture("wind", 30)
    render()
    api.clear_scene()  # Without a GPU, drawing the meadow would hold up quitting.


def advance() -> float | None:
    with context.temp_override(window=window, area=area, region=main):
        if next(STEPS, True):
            operators.wm.quit_blender()
            return None
    return 0.1


preferences = context.preferences
preferences.use_preferences_save = preferences.view.show_splash = False
preferences.view.use_save_prompt = False
STEPS = tutorial()
bpy.app.timers.register(advance, first_interval=1)
