"""How quickly the shaping tools answer, and how fast a hedge is built."""

from __future__ import annotations

import statistics
from functools import partial
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim.core.base.attachments import Geometry
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.pipeline.recipe import HedgeRecipe
from bl_ext.user_default.plantsim.plantsim_addon import api
from bl_ext.user_default.plantsim.plantsim_addon.growing import limbs, plants
from bl_ext.user_default.plantsim.plantsim_addon.physics.pointing import View
from bl_ext.user_default.plantsim.plantsim_addon.scene import limb_tools, stage
from measure import once, show

# From the front, with 40 pixels to a metre
FRONT = View(
    np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, -50], [0, 0, 0, 1]]),
    np.diag([0.05, 0.05, -0.01, 1]),
    np.full(2, 1600.0),
)


def evaluated(work: Any) -> None:
    work()
    bpy.context.evaluated_depsgraph_get()


def tools(wind: float) -> None:
    stage.clear()
    oak, title = api.add_tree("oak", wind=wind), " in wind" * bool(wind)
    held = finish(limbs.holding(oak))
    skeleton = held.plant.skeleton
    stoutest = 1 + skeleton.radius[skeleton.branch_start[1:-1]].argmax()
    drag = limb_tools.Drag(
        "BEND", held, skeleton.branch_start[stoutest + 1] - 1, FRONT, np.zeros(2)
    )
    moves = (partial(drag.move, np.array([k, -k], float)) for k in range(0, 120, 3))
    frame = statistics.mean(once(partial(evaluated, move)) for move in moves)
    show(f"bending the stoutest limb of the oak{title}", 1 / frame, "frames/s", at_least=24)
    drag.cancel()
    lines = (
        [(0, 0, 2), (3 * x, 3 * y, 2.8), (7 * x, 7 * y, 2.4)] for x, y in ((1, 0), (0, 1), (-1, 0))
    )
    taken = [once(partial(evaluated, partial(api.draw_limb, oak, line))) for line in lines]
    show(f"drawing a limb of 7 m{title}", statistics.median(taken), "s", at_most=0.3)


def hedge() -> None:
    x = np.linspace(0, 97, 200)
    path = Geometry.of_lines("Path", [np.c_[x, 3.5 * np.sin(x / 10), 0 * x]])
    recipe, taken = HedgeRecipe().as_species(load_species("beech")).updated(path=path), []
    for seed in range(3):
        stage.clear()
        adding = plants.adding(recipe.updated(seed=seed), "Hedge", (0, 0, 0))
        taken.append(once(partial(evaluated, partial(finish, adding))))
    show("100 m of hedge, into the scene", statistics.median(taken), "s", at_most=5)


if __name__ == "__main__":
    tools(0)
    tools(6)
    hedge()
