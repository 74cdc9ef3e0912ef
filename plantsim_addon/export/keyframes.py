"""Wind as plain keyframes, for exporters that drop drivers and modifiers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, finish, within
from ...core.encode.gltf.morphs import Clip
from ..blender import current
from ..blender.curves import keyframe
from ..growing import winds
from ..plant import edits, own_keys, plant_object, records, skeletons
from ..wind import modifier
from . import clips
from .frames import shot_frames

_TOLERANCE = 0.03  # of the RMS sway


def converting(objects: Sequence[Any]) -> Steps[None]:
    """Replace the wind with shape keys on the mesh, with a keyframe on each of the scene's frames.

    The keys are then the user's own: the Wind object no longer steers them. Linked copies that
    face another way lean differently, and so get a mesh of their own.
    """
    windy: list[Any] = [each for each in objects if _has_wind(each)]
    if not windy:
        raise PlantSimError("none of these objects has wind to convert")
    current.view_layer().update()
    copies: dict[tuple[Any, int], list[Any]] = {}
    for plant in dict.fromkeys(copy for each in windy for copy in plant_object.users_of(each.data)):
        records.recipe_of(plant)  # refuses a newer format
        edits.require_editable(plant)
        if plant.data.shape_keys and not plant.data.shape_keys.use_relative:
            raise PlantSimError(f"{plant.name!r} has absolute shape keys, so none can be added")
        copies.setdefault((plant.data, modifier.facing(plant)), []).append(plant)
    frames, found = shot_frames(), []
    for done, (plant, *_) in enumerate(copies.values()):
        steps = clips.reading(plant, frames, _TOLERANCE, own_shape_keys=False)
        found.append((yield from within(steps, done / len(copies), (done + 1) / len(copies))))
    finish(winds.clearing(*windy))
    for same, clip in zip(copies.values(), found, strict=True):
        if len(plant_object.users_of(same[0].data)) > len(same):
            data = same[0].data.copy()
            for each in same:
                each.data = data
        if clip:
            _add_keys(same[0], clip, frames[0])


def _add_keys(plant: Any, clip: Clip, first_frame: int) -> None:
    for index, offsets in enumerate(clip.keys):
        key = skeletons.add_key(plant, f"Wind {index + 1}", offsets)
        animation = key.id_data.animation_data
        if animation and animation.action and animation.action.users > 1:
            animation.action = animation.action.copy()
        keyframe(key.id_data, key.path_from_id("value"), 0, first_frame, clip.weights[:, index])


def _has_wind(plant: Any) -> bool:
    return records.is_plant(plant) and bool(modifier.of(plant) or own_keys.has_wind_keys(plant))
