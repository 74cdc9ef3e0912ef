"""Puts a wind bake on an object as shape keys and drivers, and takes it off again.

Weights over time are keyframes on the drivers' own curves. An action would be shared by copies,
could not be shifted in time for each, and would collide with the user's.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ...core.base.arrays import Ints, Singles
from ...core.base.errors import PlantSimError
from ..plant import foliage
from ..plant.own_keys import (
    OWNED,
    PREFIX,
    drivers_of,
    has_wind,
    property_paths,
    step_path,
    wind_keys,
)
from .drivers import drive, scene_inputs, shape_curve
from .formulas import Curve, Formulas, formulas_of, trembling

if TYPE_CHECKING:
    from ...core.encode.wind.baking import WindBake
    from ...core.encode.wind.branch_motion import BranchMotion


def require_relative(plant: Any) -> None:
    if plant.data.shape_keys and not plant.data.shape_keys.use_relative:
        raise PlantSimError(f"{plant.name} has absolute shape keys, to which wind cannot be added")


def apply_wind(
    plant: Any,
    bake: WindBake | BranchMotion,
    wind: Any,
    vertices: Ints | None = None,
    offsets: Sequence[Singles] = (),
) -> None:
    """Give the plant this wind in place of any other, steered by the `wind` object.

    If it holds only some of the baked `vertices`, those are their indices. The parts of one bake
    can share its `offsets`, which are otherwise computed here.
    """
    held = slice(None) if vertices is None else vertices
    if len(plant.data.vertices) != len(bake.binding.vertices[held]):
        raise PlantSimError(f"{plant.name} has gained or lost vertices since it was grown")
    require_relative(plant)
    clear_wind(plant)
    _add_keys(plant, formulas_of(bake), (key[held] for key in offsets or bake.offsets()), wind)
    shoots = _own_shoots(plant) if bake.trembles else []
    for number, frequency, shapes in bake.trembles:
        for shoot in shoots[number : number + 1]:
            # A shoot that the user has remodelled or keyed is theirs.
            intact = shoot.type == "MESH" and len(shoot.data.vertices) == shapes.shape[1]
            if intact and shoot.data.shape_keys is None:
                _add_keys(shoot, trembling(frequency), shapes, wind)


def _add_keys(plant: Any, formulas: Formulas, shapes: Iterable[Singles], wind: Any) -> None:
    made_basis = plant.data.shape_keys is None
    if made_basis:
        plant.shape_key_add(name="Basis", from_mix=False)
    keys = plant.data.shape_keys
    rest = np.empty((len(plant.data.vertices), 3), np.float32)
    keys.reference_key.points.foreach_get("co", rest.ravel())

    steps, values = formulas
    sources = scene_inputs(plant, wind)
    for name, step in steps.items():
        keys[PREFIX + name] = step if isinstance(step, float) else 0.0
        sources[name] = ("KEY", keys, step_path(name))
    for name, step in steps.items():
        if isinstance(step, str):
            drive(keys, step_path(name), step, sources)
        elif isinstance(step, Curve):
            shape_curve(drive(keys, step_path(name), step.of, sources), step)

    added = {}
    for (name, value), offsets in zip(values.items(), shapes, strict=True):
        key = plant.shape_key_add(name=f"Wind {name}", from_mix=False)
        key.points.foreach_set("co", (rest + offsets).ravel())
        key.slider_min, key.slider_max, key.value = -10, 10, 0
        drive(keys, key.path_from_id("value"), value, sources)
        added[key.name] = value
    keys[OWNED] = {"basis": made_basis, "properties": " ".join(steps), "keys": added}
    plant.data.update()


def clear_wind(plant: Any) -> bool:
    """Remove all that `apply_wind` added and nothing else. False if there was no wind."""
    if not has_wind(plant):
        return False
    keys = plant.data.shape_keys
    made_basis, blocks = keys[OWNED]["basis"], wind_keys(plant)
    release_wind(plant)

    active = plant.active_shape_key.name if plant.active_shape_key else ""
    for key in reversed(blocks):
        plant.shape_key_remove(key)
    animation = keys.animation_data
    if animation and not (animation.drivers or animation.action or animation.nla_tracks):
        keys.animation_data_clear()
    if made_basis and len(keys.key_blocks) == 1:
        identity = keys.session_uid
        plant.shape_key_clear()
        # Blender 4 overcounts the users of a copy's keys, and so leaves them behind.
        bpy.data.batch_remove(
            [left for left in bpy.data.shape_keys if left.session_uid == identity]
        )
    else:
        plant.active_shape_key_index = max(keys.key_blocks.find(active), 0)
    plant.data.update()
    return True


def release_wind(plant: Any) -> None:
    """Remove the wind's drivers and properties. Its keys stay, as the user's own."""
    keys = plant.data.shape_keys
    owned, blocks = keys[OWNED].to_dict(), wind_keys(plant)
    paths = property_paths(keys) | {key.path_from_id("value") for key in blocks}
    for curve in drivers_of(keys):
        if curve.data_path in paths:
            keys.animation_data.drivers.remove(curve)
    for name in owned["properties"].split():
        keys.pop(PREFIX + name, None)
    del keys[OWNED]
    shapes = foliage.shapes_of(plant)
    if shapes and any(has_wind(shoot) for shoot in shapes.objects):
        for shoot in _own_shoots(plant):
            clear_wind(shoot)


def _own_shoots(plant: Any) -> list[Any]:
    """The shapes that a plant instances, in order; copied first if another plant shares them."""
    shapes = foliage.shapes_of(plant)
    if shapes is None or shapes.library:
        return []
    objects: Any = bpy.data.objects
    users = [each for each in objects if foliage.shapes_of(each) == shapes]
    if any(each.data != plant.data for each in users):
        shapes = foliage.copied(shapes)
        for each in users:
            if each.data == plant.data:
                foliage.show(each, shapes)
    return sorted(shapes.objects, key=lambda shoot: str(shoot.name))
