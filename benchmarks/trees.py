"""How fast each species reaches the scene, and how fast space colonization is."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable
from functools import partial

import numpy as np
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.base.randomness import key
from bl_ext.user_default.plantsim.core.grow.colonization.growth import NodeGraph, Rules, colonize
from bl_ext.user_default.plantsim.core.grow.colonization.points import PROFILES, in_shape
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species, species_names
from bl_ext.user_default.plantsim.core.spatial.voxels import Voxels
from bl_ext.user_default.plantsim.plantsim_addon import api
from bl_ext.user_default.plantsim.plantsim_addon.growing import plants
from bl_ext.user_default.plantsim.plantsim_addon.plant import records
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from measure import once, peak_memory, seconds, show


def speed(species: str) -> None:
    # Each run takes a new seed, because the add-on would reuse a tree that it has just grown.
    seeds = itertools.count()

    def add(resolve: bool) -> None:
        api.add_tree(species, seed=next(seeds), resolve=resolve, wind=0)

    is_yearly = load_species(species).growth == "yearly"
    for resolve, target in ((False, 1.5 if is_yearly else 0.25), (True, 2)):
        stage.clear()
        # The median leaves out a run that loads kernels.
        taken = statistics.median(once(partial(add, resolve)) for _ in range(3))
        show(f"{species}: into the scene{', untangled' * resolve}", taken, "s", at_most=target)


def growing() -> None:
    """An oak, as the sidebar's buttons and sliders change it."""
    stage.clear()
    tree = api.add_tree("oak", resolve=False)
    year = statistics.median(once(partial(api.grow, tree, 1)) for _ in range(3))
    show("oak: a further year, into the scene", year, "s", at_most=0.2)
    recipe = records.recipe_of(tree)
    for name, values in (("age", (26, 27, 28)), ("limb_angle", (50, 55, 60))):
        drafts = (plants.regrowing(tree, recipe.updated(**{name: v}), draft=True) for v in values)
        taken = statistics.median(once(partial(finish, each)) for each in drafts)
        show(f"oak: a draft for the slider {name}", taken, "s", at_most=0.3)
    api.regrow(tree, age=28)
    show("oak: adding a time-lapse", once(partial(api.add_timelapse, tree)), "s")
    old = partial(api.add_tree, "oak", height=0, age=300)
    show("oak of 300 years: into the scene, untangled", once(old), "s", at_most=15)
    show("oak of 300 years: peak memory", peak_memory(), "GB", at_most=2)


def colonizing(count: int) -> Callable[[], NodeGraph]:
    """Filling a crown that holds `count` points, at one density whatever their number."""
    size = np.array([7, 7, 12]) * (count / 100_000) ** (1 / 3)
    points = in_shape(np.array(PROFILES["round"]), count, 0, 0) * size + [0, 0, 0.5]
    rules = Rules(step=0.15, influence=0.9, kill=0.2, view_cosine=-0.3)
    seedling = NodeGraph.seedling(np.zeros(3))
    return partial(colonize, seedling, points, rules, Voxels.none(), key(0, "cloud"), 4 * count)


if __name__ == "__main__":
    show("Colonize 100,000 points", seconds(colonizing(100_000), 3), "s", at_most=1)
    growing()
    for name in species_names():
        speed(name)
