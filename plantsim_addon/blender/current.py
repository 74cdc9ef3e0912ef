"""The parts of Blender's context that always exist where PlantSim runs."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats


def scene() -> bpy.types.Scene:
    assert bpy.context.scene is not None
    return bpy.context.scene


def view_layer() -> bpy.types.ViewLayer:
    assert bpy.context.view_layer is not None
    return bpy.context.view_layer


def collection() -> bpy.types.Collection:
    """Where new objects go."""
    assert bpy.context.collection is not None
    return bpy.context.collection


def fps() -> float:
    render = scene().render
    return render.fps / render.fps_base


def metres() -> float:
    """The length of the scene's unit. Meshes are in metres, and objects are scaled to suit."""
    units = scene().unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def in_metres(matrix_world: Any) -> Floats:
    """(4, 4) an object's matrix, into a world that is measured in metres."""
    return floats(np.diag([*[metres()] * 3, 1]) @ np.array(matrix_world, float))
