"""The calls of `api` that bake and clear wind."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.base.progress import Watch, finish
from ..blender import current
from ..plant.plots import Plants, listed
from ..wind import control
from . import winds


def add_wind(
    targets: Plants,
    speed: float | None = None,
    direction: float | None = None,
    *,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Bake or rebake plants for the scene's wind, and return the Wind object.

    `speed` (m/s) and `direction` (degrees from +X) steer that object first.
    """
    finish(winds.baking(listed(targets), speed, direction, **parameters), progress)
    wind: bpy.types.Object = control.find_wind(current.scene())
    return wind


def clear_wind(targets: Plants) -> None:
    """Restore the rest shape. The user's own shape keys and drivers stay."""
    finish(winds.clearing(*listed(targets)))
