"""Wind as plain keyframes, for exporters that drop drivers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, finish, within
from ..blender import versions
from ..blender.curves import set_keys
from ..blender.sampling import key_values
from ..growing import winds
from ..plant import edits, own_keys, records
from ..wind import keys
from .frames import shot_frames


def converting(objects: Sequence[Any]) -> Steps[None]:
    """Replace the wind's drivers with a keyframe on each of the scene's frames.

    The keys are then the user's own: the Wind object no longer steers them.
    """
    windy = {plant.data: plant for plant in objects if own_keys.has_wind(plant)}.values()
    if not windy:
        raise PlantSimError("none of these objects has wind to convert")
    for plant in windy:
        records.recipe_of(plant)  # refuses a newer format
        edits.require_editable(plant)
    frames = shot_frames()
    sampled = [(plant, own_keys.wind_keys(plant)) for plant in windy]
    values = []
    for index, (_, blocks) in enumerate(sampled):
        share = (index / len(sampled), (index + 1) / len(sampled))
        values.append((yield from within(key_values(blocks, frames), *share)))

    for (plant, blocks), table in zip(sampled, values, strict=True):
        keys.release_wind(plant)
        finish(winds.clearing(plant))
        owner = plant.data.shape_keys
        animation = owner.animation_data
        if animation and animation.action and animation.action.users > 1:
            animation.action = animation.action.copy()
        for block, column in zip(blocks, table.T, strict=True):
            block.keyframe_insert("value", frame=frames[0])
            set_keys(versions.action_curve(owner, block.path_from_id("value")), frames, column)
