"""Drivers that Blender runs without Python."""

from __future__ import annotations

from typing import Any, NamedTuple


class Source(NamedTuple):
    """What a driver's variable reads."""

    owner: Any  # an object, or None for the scene
    path: str
    fallback: float = 0.0  # where the path leads nowhere


# The time as nodes count it, and the variables that this needs.
SECONDS = "frame*fps_base/fps"
FRAME_RATE = {name: Source(None, f"render.{name}", 1.0) for name in ("fps", "fps_base")}


def drive(owner: Any, path: str, expression: str, **sources: Source) -> None:
    """Replaces any driver on that path of a datablock."""
    undrive(owner, path)
    curve = (owner.animation_data or owner.animation_data_create()).drivers.new(path)
    curve.keyframe_points.clear()
    for name, source in sources.items():
        variable = curve.driver.variables.new()
        variable.name = name
        if source.owner is None:
            # Naming the scene itself would drag it along when the plant is appended.
            variable.type = "CONTEXT_PROP"
            variable.targets[0].context_property = "ACTIVE_SCENE"
        else:
            variable.targets[0].id = source.owner
        target = variable.targets[0]
        target.data_path = source.path
        target.use_fallback_value, target.fallback_value = True, source.fallback
    curve.driver.type, curve.driver.expression = "SCRIPTED", expression


def drivers_of(owner: Any) -> list[Any]:
    return list(owner.animation_data.drivers) if owner.animation_data else []


def undrive(owner: Any, *paths: str) -> None:
    for curve in drivers_of(owner):
        if curve.data_path in paths:
            owner.animation_data.drivers.remove(curve)
    animation = owner.animation_data
    if animation and not (animation.drivers or animation.action or animation.nla_tracks):
        owner.animation_data_clear()
