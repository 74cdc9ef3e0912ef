"""The calls of `api` that read a plant's parameters and measures."""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

import bpy

from ...core.base.errors import PlantSimError
from ...core.base.files import write_text
from ...core.grow.tree.species import preset_text
from ...core.pipeline.plants import SIGNATURE
from ..growing.plots import report_of as plot_report
from ..physics import bakes
from ..plant import plots, records
from . import collisions


def parameters(plant: bpy.types.Object) -> dict[str, Any]:
    """All of a plant's parameters, by name."""
    return records.recipe_of(plant).values()


def report(plant: bpy.types.Object | bpy.types.Collection) -> dict[str, Any]:
    """The measures of a plant as it was grown, of a plot or of a bake, which `--report` writes."""
    if isinstance(plant, bpy.types.Collection):
        return bakes.report_of(plant)
    if plots.is_plot(plant):
        return plot_report(plant)
    recipe, measures = records.recipe_of(plant), records.report_of(plant)
    measures.pop(SIGNATURE, None)
    if not recipe.is_stand and "collisions" not in measures:
        measures["collisions"] = collisions.count(plant)
    return measures


def save_preset(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a tree's parameters as a preset file, which `add_tree` takes in place of a species."""
    recipe = records.recipe_of(plant)
    if recipe.kind != "tree":
        raise PlantSimError(f"{plant.name!r} is not a grown tree, and only those have presets")
    write_text(
        Path(path),
        preset_text(cast(Any, recipe.plant.updated(neighbours=None, edits=None, terrain=None))),
    )
