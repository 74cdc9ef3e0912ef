"""A tree of about 5,000 nodes: simulated, pulled with the tool, and baked."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import floats
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.motion.effects.air import Wind
from bl_ext.user_default.plantsim.core.motion.effects.events import Saw, Tug
from bl_ext.user_default.plantsim.core.motion.effects.fire import Fire, crown_foot
from bl_ext.user_default.plantsim.core.motion.effects.rain import Rain
from bl_ext.user_default.plantsim.core.motion.physics.take import run
from bl_ext.user_default.plantsim.core.motion.physics.wood import Specimen, Wood
from bl_ext.user_default.plantsim.core.motion.physics.world import Effect, World
from bl_ext.user_default.plantsim.core.pipeline.simulation import SimulationParameters
from bl_ext.user_default.plantsim.core.warmup import jobs
from bl_ext.user_default.plantsim.plantsim_addon.blender import current
from bl_ext.user_default.plantsim.plantsim_addon.physics.pointing import View
from bl_ext.user_default.plantsim.plantsim_addon.physics.sessions import Handling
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
    jobs.physics()
    for name, effects in scenes.items():
        steps = run(World(tree, effects=effects), FRAMES)
        show(
            f"simulating it, {name}", FRAMES / once(partial(finish, steps)), "frames/s", at_least=60
        )


def pull_tool() -> None:
    """All that the tool does in a frame, and Blender's evaluation of it, but not the drawing."""
    api.clear_scene()
    tree: Any = api.add_tree(SPECIES, height=HEIGHT, resolve=False)
    session = finish(Handling.starting([tree], SimulationParameters()))
    session.open()
    view_matrix = np.array([[1, 0, 0, 0], [0, 0, 1, -HEIGHT / 2], [0, -1, 0, -30], [0, 0, 0, 1]])
    view = View(view_matrix, np.diag([2 / HEIGHT, 2 / HEIGHT, -0.01, 1]), floats([1000, 1000]))
    spot = floats([500, 800])
    assert session.grab(view, spot)

    def drag() -> None:
        for frame in range(FRAMES // 2):
            session.drag(view, spot + 150 * np.sin(frame / 12))
            session.step()
            current.view_layer().update()

    what = (
        f"pull tool, with its mesh of {len(tree.data.vertices):,} vertices and its foliage updated"
    )
    show(what, FRAMES // 2 / once(drag), "frames/s", at_least=24)
    session.release()
    stroke = [floats([400, 80]), floats([600, 80])]
    show(
        "cut tool, from a stroke to its first frame",
        once(lambda: (session.stroke(view, stroke), session.step())),
        "s",
        at_most=1,
    )
    for _ in range(FRAMES // 2):
        session.step()
    session.close()
    show(
        f"baking that take of {len(session.take)} frames",
        once(lambda: finish(session.keeping())),
        "s",
    )


solver()
pull_tool()
