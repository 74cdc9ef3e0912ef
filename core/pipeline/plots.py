"""The trees of a scanned plot as plants, each in the shelter of the others."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..air.shelter import Crowns, attenuation
from ..base.arrays import Floats, floats
from ..base.progress import Steps, within
from ..grow.plot.plots import Plot
from ..mechanics.loads import loads_of
from ..plant.plant import Plant
from ..spatial.extents import ground_area
from ..stand.wind import share_toward
from .plants import Built, grow, in_wind
from .recipe import Recipe

VERTICES = 3_000_000  # that the trees share, unless the user gives their detail
LEAST_DETAIL = 15_000  # With less, a tree's few sprays grow so large that nothing is saved.
_LEAF_OUTLINE = 0.3  # of their area. Leaves face every way, and hide each other in clumps.


class Sheltered(NamedTuple):
    built: Built
    shelter: Floats  # (DIRECTIONS,) its share of the wind


def plot_defaults(recipe: Recipe, trees: int) -> dict[str, object]:
    """Settings that keep a scene of so many trees light."""
    return {
        "detail": int(np.clip(VERTICES // trees, LEAST_DETAIL, recipe.value("detail"))),
        "resolve": False,
    }


def build_plot(plot: Plot, recipe: Recipe, name: str, fps: float) -> Steps[list[Sheltered]]:
    count, split = len(plot.trees), 0.4 if recipe.motion.wind else 0.99
    grown, crowns = [], []
    for done, tree in enumerate(plot.trees):
        own = recipe.updated(wood=tree.wood.packed(name), seed=(recipe.seed + done) % 2**31)
        span = split * done / count, split * (done + 1) / count
        grown.append((yield from within(grow(own, fps), *span, "Growing the trees")))
        crowns.append(_crown(grown[-1].plant))
    places = floats([tree.place for tree in plot.trees])
    shelter = floats(
        (yield from within(attenuation(Crowns(places, *floats(crowns).T)), split, split))
    )
    trees = []
    for done, (built, shares) in enumerate(zip(grown, shelter, strict=True)):
        exposure = recipe.motion.wind_exposure * share_of_wind(shares, recipe.motion.wind_direction)
        own = built.recipe.updated(wind_exposure=max(exposure, 0.01))
        span = split + (1 - split) * done / count, split + (1 - split) * (done + 1) / count
        baking = within(in_wind(replace(built, recipe=own), fps), *span, "Baking the wind")
        trees.append(Sheltered((yield from baking), shares))
    return trees


def share_of_wind(shelter: Floats, direction: float) -> float:
    """Of a wind that blows toward so many degrees."""
    return float(np.clip(share_toward(shelter, direction), 0.01, 1))


def _crown(plant: Plant) -> tuple[float, float, float, float]:
    """Its radius, height, porosity and centre of drag, as `Crowns` has them."""
    position, loads = plant.skeleton.position, loads_of(plant)
    outline, height = loads.solid_area + _LEAF_OUTLINE * loads.leaf_area, position[:, 2].max()
    radius = max(math.sqrt(ground_area(position) / math.pi), plant.skeleton.radius.max())
    porosity = math.exp(-min(outline.sum() / (2 * radius * height), 20))
    return radius, height, porosity, float(np.average(position[:, 2], weights=outline))
