"""Untangling plants as they stand in the scene, and trees that have just grown together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...core.base.arrays import floats, ints
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, in_turn, within
from ...core.collide.gathering import is_even
from ...core.mesh.plant_mesh import PlantMesh
from ...core.mesh.pruning import Pruned
from ...core.pipeline.plants import Built
from ...core.plant.plant import Plant
from ...core.shaping.untangling import Neighbour, Untangled, untangled_together
from ..blender import checks, current
from ..plant import edits, foliage, records, seasons, storage
from .reshaping import preparing, require_reshapable


def untangling(targets: Sequence[Any], *, discard_edits: bool = False) -> Steps[int]:
    """Returns how many organs moved. Hedges and climbers are obstacles only."""
    plants = list(dict.fromkeys(targets))
    current.view_layer().update()
    movable = _movable(plants, discard_edits=discard_edits)
    stored, neighbours = [], []
    for plant in plants:
        yield Progress("Untangling", 0)
        stored.append(own := (yield from within(storage.reading(plant), 0, 0)))
        shoots, to_world = storage.shoots_of(_all_leaves(plant)), floats(plant.matrix_world)
        neighbours.append(
            Neighbour(own.plant, own.mesh, shoots, to_world @ own.applied, plant in movable)
        )
    results, jobs = (yield from within(untangled_together(neighbours), 0, 0.8)), []
    for index, result in results.items():
        plant, change = plants[index], partial(_change, result)
        recipe = records.recipe_of(plant)
        jobs.append(preparing(plant, recipe, stored[index], change, discard_edits=discard_edits))
    writers = yield from in_turn(jobs, 0.8, 1)
    for writer in writers:
        writer.check()
    for writer in writers:
        writer.write()
    return sum(len(each.moved) for each in results.values())


def as_grown_together(trees: Sequence[Any], grown: Sequence[Built]) -> Steps[list[Built]]:
    """What is about to replace each tree, with its leaves clear of the others'."""
    neighbours, parted = {}, list(grown)
    for index, (tree, built) in enumerate(zip(trees, grown, strict=True)):
        plant, to_world = built.plant, floats(tree.matrix_world)
        shoots = plant.year.shapes if plant.year else plant.shapes
        # Stretched shoots may be too many to test, which must not keep a tree from growing.
        if is_even(to_world):
            neighbours[index] = Neighbour(plant, built.mesh, shoots, to_world, built.recipe.resolve)
    if len(neighbours) > 1:
        for number, result in (yield from untangled_together([*neighbours.values()])).items():
            index = [*neighbours][number]
            mesh = result.carried(grown[index].mesh)
            parted[index] = replace(grown[index], plant=result.plant, mesh=mesh)
    return parted


def _movable(plants: list[Any], *, discard_edits: bool) -> list[Any]:
    movable: dict[Any, Any] = {}
    for plant in plants:
        recipe = records.recipe_of(plant)
        if recipe.is_stand:
            raise PlantSimError(f"{plant.name!r} is a stand; make some of its plants real first")
        checks.require_size(plant)
        if type(recipe).resolve:  # The others would be pushed out of their shape.
            require_reshapable(plant, discard_edits=discard_edits)
            if (first := movable.setdefault(plant.data, plant)) != plant:
                raise PlantSimError(
                    f"{first.name!r} and {plant.name!r} share one mesh, so their leaves cannot "
                    "differ; use Object > Relations > Make Single User first"
                )
    if not movable:
        raise PlantSimError("only trees and wheat can be untangled, and none is given")
    return list(movable.values())


def _all_leaves(plant: Any) -> Any:
    """Its shoots with all that they bear in any season, unless the user has remodelled them."""
    shoots = foliage.shapes_of(plant)
    year = shoots and shoots.get(seasons.YEAR)
    return year if year and not edits.has_edited_shoots(plant) else shoots


def _change(result: Untangled, _: Plant, mesh: PlantMesh, __: int) -> Steps[Pruned]:
    yield Progress("Untangling", 0)
    return Pruned(result.plant, result.carried(mesh), ints(np.arange(len(mesh.place))))
