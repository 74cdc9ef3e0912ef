"""Shape keys for wind on real meshes: the trembling of shoots, and all that format 1 baked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bpy

from ..blender.drivers import FRAME_RATE, SECONDS, drive, undrive
from ..plant import foliage, skeletons
from ..plant.own_keys import OWNED, PREFIX, has_wind_keys, property_paths, wind_keys
from . import control

if TYPE_CHECKING:
    from ...core.encode.wind.trembling import Tremble


def add_trembling(plant: Any, trembles: Sequence[Tremble], wind: Any) -> None:
    from ...core.encode.wind.flutter import HALF_SPEED

    shoots = foliage.own_shoots(plant) if trembles else []
    for number, frequency, shapes in trembles:
        for shoot in shoots[number : number + 1]:
            # A shoot that the user has remodelled or keyed is theirs.
            intact = shoot.type == "MESH" and len(shoot.data.vertices) == shapes.shape[1]
            if not intact or shoot.data.shape_keys:
                continue
            added = {}
            for wave, offsets in zip(("cos", "sin"), shapes, strict=True):
                key = skeletons.add_key(shoot, f"Wind {wave}", offsets)
                size = f"max(speed,0)/(max(speed,0)+{HALF_SPEED})"
                added[key.name] = value = f"{size}*{wave}({math.tau * frequency:.12g}*{SECONDS})"
                sources = FRAME_RATE | {"speed": control.speed_of(wind)}
                drive(key.id_data, key.path_from_id("value"), value, **sources)
            shoot.data.shape_keys[OWNED] = {"basis": True, "properties": "", "keys": added}


def clear(plant: Any) -> None:
    """Remove the wind's keys, drivers and properties from a plant and its shoots, and no others."""
    shapes = foliage.shapes_of(plant)
    if shapes and any(has_wind_keys(shoot) for shoot in shapes.objects):
        for shoot in foliage.own_shoots(plant):
            clear(shoot)
    if not has_wind_keys(plant):
        return
    keys = plant.data.shape_keys
    owned, blocks = keys[OWNED].to_dict(), wind_keys(plant)
    undrive(keys, *property_paths(keys), *(key.path_from_id("value") for key in blocks))
    for name in owned["properties"].split():
        keys.pop(PREFIX + name, None)
    del keys[OWNED]
    active = plant.active_shape_key.name if plant.active_shape_key else ""
    for key in reversed(blocks):
        plant.shape_key_remove(key)
    if owned["basis"] and len(keys.key_blocks) == 1:
        identity = keys.session_uid
        plant.shape_key_clear()
        # Blender 4 overcounts the users of a copy's keys, and so leaves them behind.
        bpy.data.batch_remove(
            [left for left in bpy.data.shape_keys if left.session_uid == identity]
        )
    else:
        plant.active_shape_key_index = max(keys.key_blocks.find(active), 0)
    plant.data.update()
