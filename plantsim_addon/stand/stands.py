"""Adding and regrowing stands. A stand's mesh has a vertex for each instance, and no faces."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import bpy
import numpy as np

from ...core.air.shelter import DIRECTIONS
from ...core.base.arrays import Singles, floats, ints, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps, finish, within
from ...core.mesh.plant_mesh import PlantMesh
from ...core.pipeline.format_1 import Remains, recover
from ...core.pipeline.recipe import Recipe, from_json
from ...core.pipeline.stands import PLANTERS, Pool, Stand, build_stand, lee_of
from ...core.plant.organs import Shapes
from ...core.stand.drilling import Tiling
from ...core.stand.parameters import Display
from ...core.stand.prototypes import for_viewport
from ...core.stand.wind import Planted, StandWind, bake_pool, stand_wind
from ..blender import current, meshes
from ..blender.provisional import provisionally
from ..materials import library
from ..plant import edits, plant_object, records, storage
from ..plant.frames import REST
from ..plant.storage import Stored
from ..wind import control
from . import floor, modifier, pool

RECIPES = "plantsim_prototypes"  # on the mesh: the recipe that makes each prototype real
MADE_REAL = "plantsim_made_real"  # on the mesh: the places of those that were, flattened

_IN_WOOD = 0.4  # of the room that a park tree needs

_latest: Pool | None = None  # so that moving the plants need not grow them again


class Draft(NamedTuple):
    """A stand's Blender data, before any object uses it."""

    materials: list[Any]
    tree: Any  # the node group of its modifier, which holds its pool
    is_seasonal: bool


def adding(recipe: Recipe, name: str, location: Sequence[float]) -> Steps[Any]:
    stand = yield from building(recipe)
    draft = yield from provisionally(drafting(stand, []))
    made: Any = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    made.location, made.scale = location, [1 / current.metres()] * 3
    write(made, stand, draft)
    current.collection().objects.link(made)
    return made


def redisplayed(target: Any, recipe: Recipe) -> bool:
    """Apply a change of display, if that is all. It keeps any plants that were moved by hand."""
    edits.require_editable(target)
    stored = records.recipe_of(target)
    if stored == recipe or _undisplayed(stored) != _undisplayed(recipe) or not modifier.of(target):
        return False
    for copy in plant_object.users_of(target.data):
        if modifier.of(copy):
            modifier.configure(copy, _display(recipe))
    records.store(target, recipe, records.report_of(target))
    return True


def _display(recipe: Recipe) -> Display:
    display: Display = cast(Any, recipe.plant).display
    return display


def _undisplayed(recipe: Recipe) -> Recipe:
    plant: Any = recipe.plant
    return replace(recipe, plant=replace(plant, display=type(plant.display)()))


def building(recipe: Recipe) -> Steps[Stand]:
    global _latest
    stand = yield from build_stand(recipe, current.fps(), _latest)
    _latest = stand.pool
    plant_object.prepare()
    yield Progress("Writing", 1)
    return stand


def drafting(stand: Stand, earlier_materials: list[Any]) -> Steps[Draft]:
    members = yield from pool.making_members(stand.pool, earlier_materials)
    materials = list(dict.fromkeys(m for member in members for m in member.data.materials))
    yield Progress("Writing", 1)
    sheet = None
    if stand.floor and stand.layers is not None:
        sheet = floor.new_sheet(stand.floor, stand.layers, earlier_materials)
        materials.append(sheet.materials[0])
    sources = [pool.Source(each.plant, each.mesh, each.light) for each in stand.pool.prototypes]
    written = pool.write(members, sources, stand.wind.pool, sheet)
    tree = yield from modifier.building_group(stand.wind, written)
    yield Progress("Writing", 1)
    return Draft(materials, tree, written.is_seasonal)


def regrowing(target: Any, recipe: Recipe, *, discard_edits: bool) -> Steps[None]:
    stand = yield from building(recipe)

    def drafting_for_it() -> Steps[Draft]:
        draft = yield from drafting(stand, list(target.data.materials))
        edits.require_replaceable(target, discard_edits=discard_edits)  # the user may have gone on
        return draft

    write(target, stand, (yield from provisionally(drafting_for_it())))


def write(target: Any, stand: Stand, draft: Draft) -> None:
    previous = list(target.data.materials)
    data = _points(stand, np.reshape(target.data.get(MADE_REAL, []), (-1, 3)))
    for material in draft.materials:
        data.materials.append(material)  # so that the user can find and edit them
    plant_object.swap_mesh(target.data, data)
    _write_wind(target, stand.recipe, draft.tree, draft.is_seasonal, stand.wind, stand.report)
    edits.mark_as_grown(data)
    previous = floor.release(previous)
    library.release(previous)


def real_recipes(target: Any) -> list[tuple[str, Recipe]]:
    """For each prototype, the name and recipe of an instance that is made real."""
    return [(name, from_json(stored)) for name, stored in json.loads(target.data[RECIPES])]


def shelter_of(target: Any) -> Singles:
    """(DIRECTIONS, instances) their shares of the wind."""
    return singles([meshes.read(target.data, f"shelter_{k}") for k in range(DIRECTIONS)])


def reading(target: Any) -> Steps[list[tuple[pool.Member, Stored]]]:
    """Its prototypes, as they are in the file."""
    real = real_recipes(target)
    members = pool.members_of(modifier.pool_of(target), len(real))
    if not records.is_stored(members[0].data):
        return list(zip(members, (yield from _recovering(target, members, real)), strict=True))
    found: list[tuple[pool.Member, Stored]] = []
    for member in members:
        shared = None if records.is_stored(member.data) else found[-1][1].plant
        found.append((member, storage.read(member.data, shared)))
    return found


def _recovering(
    target: Any, members: list[pool.Member], real: list[tuple[str, Recipe]]
) -> Steps[list[Stored]]:
    """From format 1. A field's tiles are put together again as the plot that they were cut from."""
    recipe, parts = records.recipe_of(target), [storage.mesh_of(each.data) for each in members]
    found = []
    if recipe.kind == "forest":
        for member, mesh, (_, own) in zip(members, parts, real, strict=True):
            remains = Remains(own, storage.shoots_of(member.leaves))
            found.append(Stored(*(yield from recover(mesh, remains)), np.eye(4)))
        return found
    centres = Tiling.of(cast(Any, recipe.plant)).centre(ints(np.arange(len(parts))))
    tiles = [
        replace(m, vertices=singles(m.vertices + c)) for m, c in zip(parts, centres, strict=True)
    ]
    plant, plot = yield from recover(PlantMesh.joined(tiles), Remains(real[0][1], Shapes.none()))
    places = np.split(plot.place, np.cumsum([len(tile.place) for tile in tiles[:-1]]))
    return [
        Stored(plant, replace(t, place=p), np.eye(4)) for t, p in zip(tiles, places, strict=True)
    ]


def rebaking(target: Any, recipe: Recipe) -> Steps[Callable[[], None]]:
    """Another wind for the same plants in the same places. Returns what writes it."""
    if not len(target.data.vertices):
        raise PlantSimError(f"{target.name!r} has no plants left; regrow it")
    found = yield from within(reading(target), 0, 0.2)
    sources, fps = list[pool.Source](), current.fps()
    for _, (plant, mesh, _) in found:
        yield Progress("Thinning leaves", 0.2)
        sources.append(pool.Source(plant, mesh, for_viewport(plant, mesh)))
    plants, lee = [each.plant for each in sources], lee_of(real_recipes(target))
    motion = yield from within(bake_pool(plants, lee, recipe.motion, recipe.seed, fps), 0.2, 1)
    prototype, scale, turn, height = (
        meshes.read(target.data, name) for name in ("prototype", "scale", "turn", "height")
    )
    size = floats(scale[:, 2]).clip(1e-3)
    prototype = prototype % len(found)
    leading = float(height[lee[prototype] == lee[prototype].min()].mean())
    planted = Planted(
        prototype, size, floats(turn), singles(shelter_of(target).T), leading, lee[prototype]
    )
    wind = stand_wind(motion, planted, PLANTERS[recipe.kind].turns, recipe.motion, recipe.seed, fps)
    plant_object.prepare()

    def write_wind() -> None:
        members, as_grown = [pool.copied(each) for each, _ in found], edits.is_as_grown(target.data)
        for k, (plant, mesh, _) in enumerate(() if records.is_stored(members[0].data) else sources):
            storage.store(members[k].data, plant, mesh, with_plant=plant not in plants[:k])
        if REST not in target.data.attributes:
            meshes.write(target.data, REST, "FLOAT_VECTOR", "POINT", meshes.positions(target.data))
        report = {k: v for k, v in records.report_of(target).items() if k != "wind"}
        written = pool.write(members, sources, wind.pool, pool.floor_in(modifier.pool_of(target)))
        tree = finish(modifier.building_group(wind, written))
        _write_wind(target, recipe, tree, written.is_seasonal, wind, report | wind.report)
        if as_grown:
            edits.mark_as_grown(target.data)

    return write_wind


def _write_wind(
    target: Any,
    recipe: Recipe,
    tree: Any,
    is_seasonal: bool,
    baked: StandWind,
    report: dict[str, Any],
) -> None:
    motion, wind = recipe.motion, control.find_wind(current.scene())
    if motion.wind:
        wind = control.ensure_wind(current.scene(), motion.wind, motion.wind_direction)
    for name, values in baked.attributes.items():
        meshes.write(target.data, name, "FLOAT", "POINT", values)
    season = recipe.value("season") if is_seasonal else None
    for copy in plant_object.users_of(target.data):
        modifier.attach(copy, tree, wind, _display(recipe), season)
    records.store(target, recipe, report)


def _points(stand: Stand, made_real: Any) -> Any:
    layout, count = stand.layout, len(stand.layout.position)
    data = meshes.new_mesh("Stand", layout.position, ints([0]), ints([]))
    numbers: dict[str, Any] = {
        "turn": layout.turn,
        "height": stand.builds.height,
        "reach": stand.builds.reach,
    }
    for direction, shares in enumerate(stand.shelter.T):
        numbers[f"shelter_{direction}"] = shares
    for name, values in numbers.items():
        meshes.write(data, name, "FLOAT", "POINT", values)
    meshes.write(data, REST, "FLOAT_VECTOR", "POINT", layout.position)
    meshes.write(data, "prototype", "INT", "POINT", layout.prototype)
    meshes.write(data, "scale", "FLOAT_VECTOR", "POINT", layout.scale)
    meshes.write(data, "slope", "FLOAT_VECTOR", "POINT", np.pad(layout.slope, ((0, 0), (0, 1))))
    meshes.write(
        data, "tint", "FLOAT_COLOR", "POINT", np.column_stack([layout.tint, np.ones(count)])
    )
    if stand.layers is not None and layout.lean is not None:
        meshes.write(data, "layer", "INT", "POINT", stand.layers[layout.prototype])
    if layout.lean is not None:
        meshes.write(data, "tilt", "FLOAT_VECTOR", "POINT", np.pad(layout.lean, ((0, 0), (0, 1))))
    taken = np.zeros(count, bool)
    # In a new layout, whatever would crowd a plant that was made real gives way to it.
    room = stand.builds.radius * 2 * stand.recipe.values().get("crown_spacing", 0.5)
    room *= 1 if stand.layers is None else _IN_WOOD
    for place in made_real:
        distance = np.linalg.norm((layout.position - place)[:, :2], axis=1)
        taken |= distance < (1e-3 if distance.min() < 1e-3 else room)
    meshes.write(data, "made_real", "BOOLEAN", "POINT", taken)
    data[RECIPES] = json.dumps([(name, recipe.to_json()) for name, recipe in stand.pool.real])
    return data
