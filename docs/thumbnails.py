"""Renders the species picker's pictures: `plantsim run docs/thumbnails.py`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.io.picture import Picture
from bl_ext.user_default.plantsim.core.mesh.assemble import placed
from bl_ext.user_default.plantsim.plantsim_addon.plant import storage
from bl_ext.user_default.plantsim.plantsim_addon.scene import rendering, stage

FOLDER = Path(__file__).parents[1] / "panels" / "pictures"
SIDE = 128  # px


def render(species: str) -> None:
    stage.clear()
    tree = api.add_tree(species, resolve=False)
    rendering.configure(Picture("cycles", SIDE, SIDE, 20))
    camera = stage.dress([tree])
    plant = storage.read(tree.data).plant
    some = np.arange(0, len(plant.organs), 1 + len(plant.organs) // 200, dtype=np.int32)
    points = np.concatenate([plant.skeleton.position, placed(plant, some)[0]])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    stage.frame(camera, centre + 0.93 * (points - centre))  # less margin than a shot has
    scene: Any = bpy.context.scene
    scene.cycles.filter_width = 1.0
    scene.render.dither_intensity = 0
    scene.render.image_settings.color_mode, scene.render.image_settings.compression = "RGB", 100
    api.render(FOLDER / f"{species}.png")


for name in sys.argv[sys.argv.index("--") + 1 :] or api.species_names():
    render(name)
