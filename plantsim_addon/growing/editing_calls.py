"""The calls of `api` that change a whole plant."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.base.progress import Watch, finish
from ..plant import own_bark, records
from ..plant.plots import Plants, listed
from . import ageing, plants, pruning, timelapses, winds


def regrow(
    plant: bpy.types.Object,
    *,
    discard_edits: bool = False,
    new_individual: bool = False,
    progress: Watch = None,
    **changes: Any,
) -> None:
    """Change a plant's parameters. Its transform, modifiers, materials and wind stay.

    `wind` and `wind_direction` steer the Wind object too. If this version would grow the plant
    into another individual, that takes `new_individual`.
    """
    recipe = plants.changed(plant, records.recipe_of(plant), changes, reread=True)
    consent = {"discard_edits": discard_edits, "new_individual": new_individual}
    finish(plants.regrowing(plant, recipe, **consent), progress)
    winds.steer_to(plant, changes)


def grow(
    trees: Plants,
    years: float,
    *,
    discard_edits: bool = False,
    new_individual: bool = False,
    progress: Watch = None,
) -> None:
    """Let trees grow on from what they are, sharing the light with the scene's other trees."""
    consent = {"discard_edits": discard_edits, "new_individual": new_individual}
    finish(ageing.growing_on(listed(trees), years, **consent), progress)


def add_timelapse(tree: bpy.types.Object, *, progress: Watch = None) -> None:
    """Give a tree the custom property `age`, which takes it back through its own growth."""
    finish(timelapses.adding(tree), progress)


def prune(
    plant: bpy.types.Object,
    cutter: bpy.types.Object | None = None,
    *,
    height: float | None = None,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Cut off for good what grows through a mesh's surface, or through a height of the plant's."""
    surface = pruning.surface_for(plant, cutter, height)
    finish(pruning.pruning(plant, surface, discard_edits=discard_edits), progress)


def use_bark_textures(
    plants: Plants, path: str | Path, *, size: float = 1.0, depth: float = 0.02
) -> bpy.types.Material:
    """Give plants bark from a set of pictures: its folder, or any one of its files.

    The pictures span `size` metres of bark across, and their height map `depth` metres.
    """
    material: bpy.types.Material = own_bark.use(listed(plants), Path(path).absolute(), size, depth)
    return material
