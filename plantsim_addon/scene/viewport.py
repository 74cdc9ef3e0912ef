"""Showing a new user their first results, which the default view and a stopped clock would hide."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

from ..blender import current
from ..plant import records

_MARGIN = 1.15
_NEARLY_LEVEL, _FROM_ABOVE = math.radians(83), math.radians(64)


def show_if_first(plant: Any) -> None:
    """Fit the view to a scene's first plant: a tree is far larger than the default view.

    It stays active but not selected, since an outline around every shoot would hide its looks.
    """
    from . import stage

    if any(records.is_plant(each) and each != plant for each in current.scene().objects):
        return
    plant.select_set(False)
    points = stage.points_of([plant])
    low, high = points.min(axis=0), points.max(axis=0)
    radius = _MARGIN * float(np.linalg.norm(points - (low + high) / 2, axis=1).max())
    context: Any = bpy.context
    for area in context.screen.areas:
        space = area.spaces.active
        if area.type == "VIEW_3D" and space.region_3d.view_perspective != "CAMERA":
            narrowest = min(area.width, area.height) / max(area.width, area.height)
            half_angle = math.atan(36 * narrowest / space.lens)  # The view's sensor is 72 mm.
            space.region_3d.view_location = (low + high) / 2
            space.region_3d.view_distance = radius / math.sin(half_angle)
            turn = space.region_3d.view_rotation.to_euler()
            # Seen from above, a crown hides its trunk.
            turn.x, turn.y = _NEARLY_LEVEL if high[2] - low[2] > radius else _FROM_ABOVE, 0
            space.region_3d.view_rotation = turn.to_quaternion()
            space.clip_end = max(space.clip_end, space.region_3d.view_distance + 2 * radius)


def play() -> None:
    context: Any = bpy.context
    if not context.screen.is_animation_playing:
        bpy.ops.screen.animation_play()
