"""The parts of Blender's context that always exist where PlantSim runs."""

from __future__ import annotations

import bpy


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
