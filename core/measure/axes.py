"""A chart's frame on a canvas: its scales, grid and titles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, floats
from .canvas import Canvas, Colour

INK, FAINT, _GRID = (0.08, 0.08, 0.08), (0.35, 0.35, 0.35), (0.89, 0.89, 0.89)
DATA, FIT, _SHADE = (0.1, 0.36, 0.66), (0.88, 0.36, 0.05), (1.0, 0.95, 0.87)
_LABEL_ROOM = 88  # px


@dataclass(frozen=True)
class Axes:
    canvas: Canvas
    left: int
    right: int
    top: int
    bottom: int
    across: tuple[float, float]
    up: tuple[float, float]

    def x(self, values: Floats | float) -> Floats:
        return floats(np.interp(values, self.across, (self.left, self.right)))

    def y(self, values: Floats | float) -> Floats:
        return floats(np.interp(values, self.up, (self.bottom, self.top)))

    def shade(self, start: float, end: float) -> None:
        self.canvas.box(self.x(start)[0], self.top, self.x(end)[0], self.bottom, _SHADE)

    def rule(self, across: str, up: str, ticks: int = 10) -> None:
        canvas = self.canvas
        for value, label in _ticks(*self.across, ticks):
            x = self.x(value)[0]
            canvas.box(x, self.top, x, self.bottom, _GRID)
            canvas.text(label, x, self.bottom + 22, INK, align=0.5)
        for value, label in _ticks(*self.up, 6):
            y = self.y(value)[0]
            canvas.box(self.left, y, self.right, y, _GRID)
            canvas.text(label, self.left - 8, y + 6, INK, align=1, room=_LABEL_ROOM)
        canvas.box(self.left, self.top, self.left, self.bottom, INK)
        canvas.box(self.left, self.bottom, self.right, self.bottom, INK)
        canvas.text(across, (self.left + self.right) / 2, self.bottom + 48, INK, 19, align=0.5)
        canvas.text(up, self.left, self.top - 12, INK, 19, room=420)

    def plot(self, x: Floats, y: Floats, colour: Colour, thickness: float = 1.8) -> None:
        self.canvas.curve(self.x(x), self.y(y), colour, thickness)


def _ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    decade = 10 ** np.floor(np.log10((high - low) / most))
    step = next(m * decade for m in (1, 2, 5, 10) if (high - low) / (m * decade) <= most)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    return [(value, f"{value:.10g}") for value in values.tolist()]
