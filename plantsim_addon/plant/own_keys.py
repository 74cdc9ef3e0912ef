"""Tells the wind's shape keys from the user's own. Shoots have them, and so do format 1 plants."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats
from ..blender import meshes
from ..blender.drivers import drivers_of

PREFIX = "wind_"  # of the custom properties on the shape-key datablock
OWNED = "plantsim_wind"  # on the same: what was added, so that only that is removed


def has_wind_keys(plant: Any) -> bool:
    keys = plant.data.shape_keys if plant.type == "MESH" else None
    return keys is not None and OWNED in keys


def has_own_keys(plant: Any) -> bool:
    """Whether the user has shape keys, besides a basis, that are not the wind's."""
    keys = plant.data.shape_keys
    return keys is not None and len(keys.key_blocks) - 1 > len(wind_keys(plant))


def offsets(plant: Any) -> Floats:
    """(vertices, 3) by which the user's own shape keys now move the mesh."""
    playing = [key for key in wind_keys(plant) if not key.mute]
    for key in playing:
        key.mute = True
    active, mixed = plant.active_shape_key_index, plant.shape_key_add(from_mix=True)
    points = np.empty((len(mixed.points), 3), np.float32)
    mixed.points.foreach_get("co", points.ravel())
    plant.shape_key_remove(mixed)
    plant.active_shape_key_index = active
    for key in playing:
        key.mute = False
    return floats(points - meshes.positions(plant.data))


def wind_keys(plant: Any) -> list[Any]:
    """The wind's shape keys: known by name or, if the user has changed that, by driver."""
    if not has_wind_keys(plant):
        return []
    keys = plant.data.shape_keys
    expressions, paths = keys[OWNED]["keys"].to_dict(), property_paths(keys)
    driven = {
        curve.data_path
        for curve in drivers_of(keys)
        if curve.driver.expression in expressions.values()
        and all(variable.targets[0].data_path in paths for variable in curve.driver.variables)
    }
    return [
        key
        for key in keys.key_blocks[1:]
        if key.name in expressions or key.path_from_id("value") in driven
    ]


def step_path(step: str) -> str:
    return f'["{PREFIX}{step}"]'


def property_paths(keys: Any) -> set[str]:
    return {step_path(name) for name in keys[OWNED]["properties"].split()}
