"""Adding and regrowing stands. A stand's mesh has a vertex for each instance, and no faces."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import ints
from ...core.base.progress import Progress, Steps
from ...core.pipeline.recipe import Recipe, StandRecipe
from ...core.pipeline.stands import Pool, Stand, build_stand
from ..blender import current, meshes
from ..materials import library
from ..plant import edits, plant_object, records
from ..wind import control
from . import modifier, pool

RECIPES = "plantsim_prototypes"  # on the mesh: the recipe that makes each prototype real
MADE_REAL = "plantsim_made_real"  # on the mesh: the places of those that were, flattened

_latest: Pool | None = None  # so that moving the plants need not grow them again


def adding(recipe: StandRecipe, name: str, location: Sequence[float]) -> Steps[Any]:
    stand = yield from building(recipe)
    made: Any = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    made.location = location
    write(made, stand)
    current.collection().objects.link(made)
    return made


def regrowing(target: Any, recipe: StandRecipe, *, discard_edits: bool) -> Steps[None]:
    """A change of display alone keeps the stand, and any plants that were moved by hand."""
    edits.require_editable(target)
    stored = records.recipe_of(target)
    if stored != recipe and _undisplayed(stored) == _undisplayed(recipe) and modifier.of(target):
        for copy in plant_object.users_of(target.data):
            if modifier.of(copy):
                modifier.configure(copy, recipe.plant.display)
        records.store(target, recipe, records.report_of(target))
        return
    edits.require_replaceable(target, discard_edits=discard_edits)
    stand = yield from building(recipe)
    edits.require_replaceable(target, discard_edits=discard_edits)
    write(target, stand)


def _undisplayed(recipe: Recipe) -> Recipe:
    plant: Any = recipe.plant
    return replace(recipe, plant=replace(plant, display=type(plant.display)()))


def building(recipe: StandRecipe) -> Steps[Stand]:
    global _latest
    stand = yield from build_stand(recipe, current.fps(), _latest)
    _latest = stand.pool
    plant_object.prepare()
    yield Progress("Writing", 1)
    return stand


def write(target: Any, stand: Stand) -> None:
    motion, previous = stand.recipe.motion, list(target.data.materials)
    wind = control.find_wind(current.scene())
    if motion.wind:
        wind = control.ensure_wind(current.scene(), motion.wind, motion.wind_direction)
    written = pool.write(stand, wind, previous)
    data = _points(stand, np.reshape(target.data.get(MADE_REAL, []), (-1, 3)))
    for material in written.materials:  # so that the user can find and edit them
        data.materials.append(material)
    plant_object.swap_mesh(target.data, data)
    tree = modifier.new_group(stand, written)
    for copy in plant_object.users_of(data):
        modifier.attach(copy, tree, wind, stand.recipe.plant.display)
    library.release(previous)
    records.store(target, stand.recipe, stand.report)


def _points(stand: Stand, made_real: Any) -> Any:
    layout, count = stand.layout, len(stand.layout.position)
    data = meshes.new_mesh("Stand", layout.position, ints([0]), ints([]))
    numbers = {"turn": layout.turn}
    for name in ("height", "reach", "frequency", "damping", "lean", "drag_power"):
        numbers[name] = getattr(stand.builds, name)
    for direction, shares in enumerate(stand.shelter.T):
        numbers[f"shelter_{direction}"] = shares
    for name, values in numbers.items():
        meshes.write(data, name, "FLOAT", "POINT", values)
    meshes.write(data, "prototype", "INT", "POINT", layout.prototype)
    meshes.write(data, "scale", "FLOAT_VECTOR", "POINT", layout.scale)
    meshes.write(data, "slope", "FLOAT_VECTOR", "POINT", np.pad(layout.slope, ((0, 0), (0, 1))))
    meshes.write(
        data, "tint", "FLOAT_COLOR", "POINT", np.column_stack([layout.tint, np.ones(count)])
    )
    taken = np.zeros(count, bool)
    for place in made_real:
        taken |= np.abs(layout.position - place).max(axis=1) < 1e-3
    meshes.write(data, "made_real", "BOOLEAN", "POINT", taken)
    data[RECIPES] = json.dumps([(p.name, p.recipe.to_json()) for p in stand.pool.prototypes])
    edits.mark_as_grown(data)
    return data
