"""The options with which each plant or stand is exported, and the limits that go with them."""

from __future__ import annotations

from typing import Any

from ...core.base.errors import PlantSimError
from ...core.encode.gltf.parameters import PLANT_LODS, STAND_LODS, ExportParameters
from ..physics import bakes
from ..plant import records

MOST_INSTANCES = 200_000  # of a stand, each of which is a node
MOST_RIGGED = 300  # of them, since each then needs bones of its own
_STAND_BONES = 48
_STAND_TEXTURES = 0.5  # of the texture size


def decided(target: Any, options: ExportParameters, for_games: bool) -> ExportParameters:
    """With the motion and levels that suit this object."""
    if bakes.is_made(target):
        if for_games or options.lods or options.motion == "shader":
            raise PlantSimError(
                f"{target.name!r} is simulated, which only morph targets can show; export it to "
                ".glb without lods, or clear the simulation"
            )
        return options if options.motion == "none" else options.updated(motion="morphs")
    recipe = records.recipe_of(target)
    is_crowd = recipe.is_stand and recipe.kind != "avenue"
    lods, motion = options.budgets(), options.motion
    if is_crowd or for_games or motion == "shader":
        lods = lods or (STAND_LODS if is_crowd else PLANT_LODS)
    if motion == "auto":
        motion = "morphs" if not lods else "shader" if recipe.is_stand else "rig"
    if lods and motion == "morphs":
        raise PlantSimError(
            f"{target.name!r} gets levels of detail, which move by a rig or a shader, not by morphs"
        )
    if is_crowd:
        size, bones = (
            max(options.texture_size * _STAND_TEXTURES, 32) // 1,
            min(options.bones, _STAND_BONES),
        )
        options = options.updated(texture_size=size, bones=bones)
    return options.updated(lods=lods, motion=motion)


def require_few(stand: Any, options: ExportParameters) -> None:
    count, is_rigged = len(stand.data.vertices), options.motion == "rig"
    if count > MOST_INSTANCES or (is_rigged and count > MOST_RIGGED):
        limit = f"{MOST_RIGGED} with a rig" if is_rigged else f"{MOST_INSTANCES:,}"
        raise PlantSimError(
            f"{stand.name!r} has {count:,} instances, and an export takes at most {limit}"
        )
