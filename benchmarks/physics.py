"""A tree of about 5,000 nodes, simulated."""

from __future__ import annotations

from functools import partial

import numpy as np
from bl_ext.user_default.plantsim.core.arrays import floats
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.physics.effects.air import Wind
from bl_ext.user_default.plantsim.core.physics.effects.fire import Fire, crown_foot
from bl_ext.user_default.plantsim.core.physics.effects.rain import Rain
from bl_ext.user_default.plantsim.core.physics.events import Saw, Tug
from bl_ext.user_default.plantsim.core.physics.take import run
from bl_ext.user_default.plantsim.core.physics.wood import Specimen, Wood
from bl_ext.user_default.plantsim.core.physics.world import Effect, World
from bl_ext.user_default.plantsim.core.progress import finish
from bl_ext.user_default.plantsim.core.warmup import rehearsals
from measure import once, show

SPECIES, HEIGHT, FRAMES = "maple", 11.0, 192


def solver() -> None:
    tree = [Specimen(finish(grow_tree(load_species(SPECIES).updated(height=HEIGHT), 0)))]
    wood = Wood.of(tree)
    show("nodes of the tree", len(wood), at_least=5000)
    top = int(wood.rest[:, 2].argmax())
    path = wood.rest[top] + np.outer(np.sin(np.arange(FRAMES) / 12), (2, 1, -1))
    blade = floats([[[-1, -1, 0.8], [1, -1, 0.8], [0, 2, 0.8]]])
    wind = Wind(floats([8]), floats([0]))
    rain = Rain(floats(30.0 * (np.arange(FRAMES) > 120)), wind=wind)
    scenes: dict[str, list[Effect]] = {
        "pulled and let go": [Tug(top, path, np.arange(FRAMES) < FRAMES / 2)],
        "felled": [Saw(0, blade)],
        "in wind, fire and rain": [wind, rain, Fire([crown_foot(wood, 0)], rain=rain)],
    }
    rehearsals.physics()
    for name, effects in scenes.items():
        steps = run(World(tree, effects=effects), FRAMES)
        show(
            f"simulating it, {name}", FRAMES / once(partial(finish, steps)), "frames/s", at_least=60
        )


solver()
