"""The calls of `api` that add plants and stands."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ...core.base.arrays import Floats
from ...core.base.progress import Watch, finish
from ...core.pipeline.recipe import NEW_FOREST, FieldRecipe, MeadowRecipe, Recipe, WheatRecipe
from . import planting, plants, scans, sources

Scan = str | Path | bpy.types.Object | Floats


def add_wheat(
    *,
    name: str = "Wheat",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a plot of wheat."""
    return _add(WheatRecipe(), name, location, progress, parameters)


def add_tree(
    species: str | Path | None = None,
    *,
    name: str | None = None,
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a tree from a species' name or a preset file, or from a `grammar`. By default an oak."""
    title, recipe = sources.tree(species, parameters.get("grammar"))
    return _add(recipe, name or title, location, progress, parameters)


def add_scan(
    source: Scan | Sequence[Scan],
    species: str | Path | None = None,
    *,
    name: str | None = None,
    location: Sequence[float] | None = None,
    labelled: str | Path | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Reconstruct trees from scan files, mesh or point cloud objects, or (n, 3) points.

    Returns the tree or, if there are several, their plot: a terrain whose children they are.
    `species` gives leaves, bark and wood. `up`, `unit`, `tolerance`, `content` and `tree_ids` say
    how to read the points, and `labelled` names a .las or .laz for them with their trees' numbers.
    What is made from an object stands in that object; anything else at the origin.
    """
    if location is not None:
        sources.standing_at(location)
    found = finish(scans.finding(source, species, parameters), progress)
    place = found.location if location is None else tuple(location)
    found = found._replace(name=name or found.name, location=place)
    adding = scans.adding_labelled(found, Path(labelled)) if labelled else scans.adding(found)
    made: bpy.types.Object = finish(adding, progress)
    return made


def add_forest(
    *,
    name: str = "Forest",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a forest. Its mesh has a vertex for each tree, and then for each shrub or log."""
    return _add(NEW_FOREST, name, location, progress, parameters)


def add_field(
    *,
    name: str = "Field",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Drill a field of wheat. Its mesh has a vertex for each tile of a few plants."""
    return _add(FieldRecipe(), name, location, progress, parameters)


def add_meadow(
    terrain: bpy.types.Object | None = None,
    *,
    name: str = "Meadow",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Cover a mesh, or else a plain, with long grass, lawn or ferns. Each vertex is a patch."""
    return _add(MeadowRecipe(), name, location, progress, {"terrain": terrain} | parameters)


def add_hedge(
    curve: bpy.types.Object,
    species: str | Path = "beech",
    *,
    name: str | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a hedge along a curve or, as topiary, in a closed mesh."""
    return _plant(planting.hedge(curve, species), name, progress, parameters)


def add_avenue(
    curve: bpy.types.Object,
    species: str | Path | Sequence[str] = "maple",
    *,
    name: str | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a row of trees along a curve. Its mesh has a vertex for each."""
    return _plant(planting.avenue(curve, species), name, progress, parameters)


def add_climber(
    mesh: bpy.types.Object,
    species: str | Path = "ivy",
    *,
    name: str | None = None,
    location: Sequence[float] | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a climber over a mesh, from `location` or else from the mesh's foot."""
    return _plant(planting.climber(mesh, species, location), name, progress, parameters)


def _add(
    recipe: Recipe, name: str, location: Sequence[float], progress: Watch, given: dict[str, Any]
) -> bpy.types.Object:
    recipe = plants.as_given(recipe, given, location)
    plant: bpy.types.Object = finish(plants.adding(recipe, name, location), progress)
    return plant


def _plant(
    found: planting.Planting, name: str | None, progress: Watch, given: dict[str, Any]
) -> bpy.types.Object:
    return _add(found.recipe, name or found.name, found.location, progress, found.given | given)
