"""A stand's single instances: finding them, and making one real."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ...core.base.arrays import Floats, Ints, floats, ints, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.grow.tree.species import title_of
from ...core.pipeline.forests import at_pool_detail
from ...core.pipeline.individuals import regrows_alike
from ...core.pipeline.plants import SIGNATURE, Built, grow, in_wind, measure
from ...core.pipeline.recipe import Recipe
from ...core.stand.culling import in_view
from ...core.stand.prototypes import is_flake
from ...core.stand.wind import matching_response, share_toward
from ..blender import checks, current, meshes
from ..plant import edits, foliage, plant_object, records, seasons, storage
from ..plant.storage import Stored
from ..stand import stands
from ..stand.pool import LINKS, Member
from ..stand.stands import MADE_REAL, RECIPES
from ..wind import control
from ..wind.modifier import clear_wind
from . import plants, winds


def shelter(stand: Any, direction: float) -> Floats:
    """The share of a wind toward `direction` (degrees in the world) that reaches each instance."""
    _require_stand(stand)
    if not (isinstance(direction, Real) and np.isfinite(direction)):
        raise PlantSimError(f"direction must be a number of degrees, not {direction!r}")
    return share_toward(stands.shelter_of(stand), control.own_direction(stand, direction))


def seen_by(stand: Any, camera: Any) -> Ints:
    """The instances that a camera may see."""
    _require_stand(stand)
    if checks.type_of(camera) != "CAMERA":
        raise PlantSimError("there is no camera to look through")
    current.view_layer().update()
    position, lens = _positions(stand), camera.data
    if lens.type not in ("PERSP", "ORTHO"):
        return ints(np.arange(len(position)))
    frame = floats(lens.view_frame(scene=current.scene()))
    rings = []
    for depth in (lens.clip_start, lens.clip_end):
        ring = frame * (depth / -frame[0, 2] if lens.type == "PERSP" else 1)
        rings.append(np.column_stack([ring[:, :2], np.full(4, -depth), np.ones(4)]))
    into_stand = np.linalg.pinv(control.to_world(stand)) @ floats(camera.matrix_world.normalized())
    corners = floats(np.concatenate(rings) @ into_stand[:3].T)
    x, y = (singles(position[:, axis]) for axis in (0, 1))
    return ints(np.flatnonzero(in_view(corners, x, y, meshes.read(stand.data, "reach"))))


def nearest(stand: Any, point: Sequence[float]) -> int:
    """The instance whose axis passes nearest to a point in the world, among those still there."""
    _require_stand(stand)
    offset = floats(point) - meshes.positions(stand.data, stand.matrix_world)
    height = meshes.read(stand.data, "height") * abs(control.to_world(stand)[2, 2])
    offset[:, 2] -= np.clip(offset[:, 2], 0, height)
    distance = np.linalg.norm(offset, axis=1)
    return int(np.where(meshes.read(stand.data, "made_real"), np.inf, distance).argmin())


def making_real(stand: Any, index: int) -> Steps[Any]:
    """Put an ordinary plant at full detail in an instance's place."""
    _require_stand(stand)
    edits.require_editable(stand)
    data = stand.data
    if not (isinstance(index, Integral) and 0 <= index < len(data.vertices)):
        raise PlantSimError(f"index must be from 0 to {len(data.vertices) - 1}, not {index!r}")
    if meshes.read(data, "made_real")[index]:
        raise PlantSimError(f"instance {index} of {stand.name!r} is already real")
    prototype, place = meshes.read(data, "prototype")[index], _positions(stand)[index]
    current.view_layer().update()
    (matrix,) = _matrices(stand, [index])
    name, recipe = stands.real_recipes(stand)[prototype]
    whole, motion = records.recipe_of(stand), records.recipe_of(stand).motion
    if motion.wind and (wind := control.find_wind(current.scene())):
        direction = control.speed_and_direction(wind)[1]
        exposure = np.clip(motion.wind_exposure * shelter(stand, direction)[index], 0.01, 1)
        own = control.turned(direction, np.linalg.pinv(floats(matrix)))
        motion = motion.updated(wind_direction=own, wind_exposure=float(exposure))
        recipe = recipe.updated(**motion.values())

    # A tile always becomes new individuals, but a tree must stay the one that was seen.
    if not recipe.has_species:
        plant = yield from plants.adding(recipe, title_of(name), place)
    elif (yield from regrows_alike(whole, records.report_of(stand))):
        plant = yield from _growing(stand, prototype, recipe, title_of(name))
    else:
        found = (yield from within(stands.reading(stand), 0, 0))[prototype]
        plant = yield from _copying(*found, at_pool_detail(recipe), title_of(name))
    plant.matrix_world = matrix
    if seasons.SEASON in plant and seasons.SEASON in stand:
        plant[seasons.SEASON] = stand[seasons.SEASON]
    was_edited = edits.hand_edits(stand)
    stand.data.attributes["made_real"].data[index].value = True
    stand.data[MADE_REAL] = [*stand.data.get(MADE_REAL, []), *place.tolist()]
    stand.data.update()
    if not was_edited:
        edits.mark_as_grown(stand.data)
    return plant


def _growing(stand: Any, prototype: int, recipe: Recipe, name: str) -> Steps[Any]:
    """A prototype grown again at full detail, and moving as it did."""
    built = yield from within(grow(recipe, current.fps()), 0, 0.7)
    if recipe.motion.wind:
        _, stored = (yield from within(stands.reading(stand), 0.7, 0.7))[prototype]
        matching = matching_response(stored.plant, built.plant, recipe.motion, current.fps())
        response = yield from within(matching, 0.7, 0.7)
        built = replace(built, recipe=built.recipe.updated(wind_response=response))
    built = yield from within(in_wind(built, current.fps()), 0.7, 1)
    plant_object.prepare()
    made = plant_object.create(name, built.plant, built.mesh)
    winds.write(made, built)
    return made


def _copying(member: Member, stored: Stored, recipe: Recipe, name: str) -> Steps[Any]:
    """A prototype as an ordinary plant, at the pool's detail."""
    plant, mesh, _ = stored
    mesh = mesh.part(~is_flake(mesh))
    mesh = replace(mesh, layers={k: v for k, v in mesh.layers.items() if k not in LINKS})
    measures: dict[str, Any] = measure(recipe, plant, mesh, {}) | {SIGNATURE: []}
    built = yield from in_wind(Built(recipe, plant, mesh, measures), current.fps())
    plant_object.prepare()
    data = plant_object.editable_data(name, plant, mesh, member.data.materials[:])
    made = plant_object.linked(data, member.leaves and foliage.copied(member.leaves), name)
    winds.write(made, built)
    return made


def stand_ins(
    stand: Any, prototype: int, found: tuple[Member, Stored], loop: int
) -> Steps[tuple[Any, list[Any]]]:
    """A prototype as a plant where its first instance stands, and the matrices of them all."""
    own, is_real = (meshes.read(stand.data, name) for name in ("prototype", "made_real"))
    rows = np.flatnonzero((own == prototype) & ~is_real)
    if not len(rows):
        return None, []
    name, recipe = stands.real_recipes(stand)[prototype]
    motion = records.recipe_of(stand).motion.updated(loop=loop)
    if motion.wind and (wind := control.find_wind(current.scene())):
        share = shelter(stand, control.speed_and_direction(wind)[1])[rows].mean()
        motion = motion.updated(wind_exposure=np.clip(motion.wind_exposure * share, 0.01, 1))
    plant = yield from _copying(
        *found, at_pool_detail(recipe).updated(**motion.values()), title_of(name)
    )
    # A tile is centred on itself in the pool, and is sheared to lie on its slope.
    centred, matrices = (
        Matrix(found[1].applied.tolist()),
        _matrices(stand, rows.tolist(), sheared=True),
    )
    plant.matrix_world = matrices[0] @ centred
    return plant, [each @ centred for each in matrices]


def remove_stand_in(plant: Any) -> None:
    clear_wind(plant)
    foliage.show(plant, None)
    bpy.data.batch_remove([plant, plant.data])


def _matrices(stand: Any, rows: Sequence[int], *, sheared: bool = False) -> list[Matrix]:
    """In the world. An object cannot be sheared, so one that leans is turned."""
    data, places = stand.data, _positions(stand)
    turn, scale = meshes.read(data, "turn"), meshes.read(data, "scale")
    up = (meshes.read(data, "tilt") if "tilt" in data.attributes else 0 * places) + floats(
        [0, 0, 1]
    )
    world, upright = Matrix(control.to_world(stand).tolist()), Vector((0, 0, 1))
    turns = (upright.rotation_difference(up[k]) @ Quaternion(upright, turn[k]) for k in rows)
    slope, matrices = meshes.read(data, "slope") * sheared, []
    for k, turned in zip(rows, turns, strict=True):
        placed = Matrix.Translation(places[k])
        placed[2][:2] = slope[k, :2]
        matrices.append(world @ placed @ Matrix.LocRotScale(None, turned, scale[k]))
    return matrices


def _positions(stand: Any) -> Floats:
    """In the frame in which it was planted."""
    return meshes.positions(stand.data, np.linalg.inv(storage.applied_to(stand.data)))


def _require_stand(candidate: Any) -> None:
    records.recipe_of(candidate)
    if RECIPES not in candidate.data:
        raise PlantSimError(f"{candidate.name!r} is not a forest, a field or a meadow")
    checks.require_object_mode(candidate)
    if not candidate.data.vertices:
        raise PlantSimError(f"{candidate.name!r} has no plants left; regrow it")
