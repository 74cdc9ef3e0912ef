"""Draws the boxes of one level of the collision hierarchies in the viewport.

Boxes are built once, in each object's own frame, and drawn through its matrix, so they follow it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

_EDGES = [(k, k | bit) for k in range(8) for bit in (1, 2, 4) if not k & bit]
_COLOURS = {
    "population": (0.25, 0.65, 1.0, 1.0),
    "tiller": (1.0, 0.85, 0.2, 1.0),
    "organ": (1.0, 0.4, 0.1, 1.0),
}
_MOST_BOXES = 200_000  # for one object. More than this only paints the screen.
_handlers: list[Any] = []


def is_shown() -> bool:
    return bool(_handlers)


def hide() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def show(objects: Sequence[Any], tier: str, level: int) -> None:
    """Show the boxes `level` steps below the roots of a tier: population, tiller or organ."""
    from . import collisions

    # Undo and loading a file replace the objects, so they are remembered by number.
    lines = {}
    for target in objects:
        corners = collisions.boxes(target, tier, level, _MOST_BOXES)
        lines[target.session_uid] = corners.astype("f")[:, _EDGES].reshape(-1, 3)
    hide()
    arguments: Any = (lines, {}, _COLOURS[tier])
    _handlers.append(
        bpy.types.SpaceView3D.draw_handler_add(_draw, arguments, "WINDOW", "POST_VIEW")
    )


def _draw(lines: dict[int, Any], batches: dict[int, Any], colour: tuple[float, ...]) -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    context: Any = bpy.context
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    matrices: Any = gpu.matrix
    gpu.state.depth_test_set("LESS_EQUAL")
    for target in context.visible_objects:
        key = target.session_uid
        if len(lines.get(key, ())):
            if key not in batches:
                batches[key] = batch_for_shader(shader, "LINES", {"pos": lines[key]})
            with matrices.push_pop():
                matrices.multiply_matrix(target.matrix_world)
                shader.uniform_float("color", colour)
                batches[key].draw(shader)
    gpu.state.depth_test_set("NONE")
