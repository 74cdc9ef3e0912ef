"""What the tools draw over the viewport: a stroke, a limb, a held point and its target."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, floats
from ..blender import current
from .pointing import View

_STROKE, _GRIP, _OUTLINE = (1.0, 0.25, 0.15, 1.0), (1.0, 0.8, 0.15, 1.0), (0.0, 0.0, 0.0, 0.7)
_TURNS = np.linspace(0, 2 * np.pi, 21)
_RING = 8 * np.c_[np.cos(_TURNS), np.sin(_TURNS)]  # pixels


def view_of(region: Any) -> View:
    """In metres, as simulations are."""
    size, to_units = floats([region.width, region.height]), [*[1 / current.metres()] * 3, 1]
    view = current.in_metres(region.data.view_matrix) * to_units
    return View(view, floats(region.data.window_matrix) * to_units, size)


def spot_of(region: Any, event: Any) -> Floats:
    return floats([event.mouse_x - region.x, event.mouse_y - region.y])


class Marks:
    def __init__(self) -> None:
        self.region: Any = None  # that the stroke is in
        self.stroke: list[Floats] = []
        self.shows_stroke = True
        self.line: Floats | None = None  # a limb, in the world
        self.point: Floats | None = None  # in the world
        self.target: Floats | None = None
        self._handler = bpy.types.SpaceView3D.draw_handler_add(
            self._draw, (), "WINDOW", "POST_PIXEL"
        )

    def remove(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")

    def _draw(self) -> None:
        region = bpy.context.region
        if self.line is not None:
            spots, _, scale = view_of(region).project(self.line)
            if scale.all():
                _line(spots, _GRIP)
        if len(self.stroke) > 1 and region == self.region and self.shows_stroke:
            _line(floats(self.stroke), _STROKE)
        if self.point is not None:
            ends = [self.point] if self.target is None else [self.point, self.target]
            spots, _, scale = view_of(region).project(floats(ends))
            if scale.all():
                _line(spots[0] + _RING, _GRIP)
                _line(spots[[0, -1]], _GRIP)


def _line(spots: Floats, colour: tuple[float, ...]) -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    points = np.c_[spots, np.zeros(len(spots))].tolist()
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": points})
    region: Any = bpy.context.region
    size = region.width, region.height
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("viewportSize", size)
    for width, shade in ((5.0, _OUTLINE), (2.5, colour)):
        shader.uniform_float("lineWidth", width)
        shader.uniform_float("color", shade)
        batch.draw(shader)
    gpu.state.blend_set("NONE")
