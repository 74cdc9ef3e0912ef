"""Lines, boxes and lettering on an array of pixels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..base.arrays import Floats, Singles, floats, singles

Colour = tuple[float, float, float]
Font = Callable[[str], Floats]  # a text's (triangles, 3, 2) in ems, up from its baseline
_SUPERSAMPLING = 4  # samples across a pixel of lettering


class Canvas:
    """Places are in pixels from the top left."""

    def __init__(self, width: int, height: int, font: Font) -> None:
        self.pixels: Singles = np.ones((height, width, 3), np.float32)
        self._font = font

    def blend(self, left: int, top: int, cover: Floats, colour: Colour) -> None:
        skipped = cover[max(-top, 0) :, max(-left, 0) :]
        region = self.pixels[max(top, 0) :, max(left, 0) :][: len(skipped), : skipped.shape[1]]
        region += singles(skipped[: len(region), : region.shape[1], None] * (colour - region))

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.pixels[round(top) : round(bottom) + 1, round(left) : round(right) + 1] = colour

    def curve(self, x: Floats, y: Floats, colour: Colour, thickness: float = 1.5) -> None:
        """Through points from left to right, however many fall on a column. NaN leaves a gap."""
        if not np.isfinite(y).any():
            return
        left = int(x[0])
        edges = np.arange(left, int(x[-1]) + 2)
        at_edges = np.interp(edges, x, y)
        low, high = np.fmin(at_edges[:-1], at_edges[1:]), np.fmax(at_edges[:-1], at_edges[1:])
        column = x.astype(int) - left
        np.fmin.at(low, column, y)
        np.fmax.at(high, column, y)
        top = int(np.nanmin(low) - thickness)
        rows = np.arange(top, int(np.nanmax(high) + thickness) + 1)[:, None]
        cover = np.minimum(rows + 1, high + thickness / 2) - np.maximum(rows, low - thickness / 2)
        self.blend(left, top, floats(np.clip(np.nan_to_num(cover), 0, 1)), colour)

    def text(
        self,
        words: str,
        x: float,
        baseline: float,
        colour: Colour,
        size: float = 17,
        *,
        align: float = 0,
        room: float = np.inf,
    ) -> float:
        """`align` is 0 to start at x, 1 to end there. Shrinks to fit `room`; returns its width."""
        corners = self._font(words)
        if not len(corners):
            return 0.0
        corners = corners * (1, -1) * min(size, room / corners[..., 0].max())
        width = float(corners[..., 0].max())
        corners += (x - align * width, round(baseline))
        origin = np.floor(corners.min(axis=(0, 1)))
        self.blend(int(origin[0]), int(origin[1]), _rasterize(corners - origin), colour)
        return width


def _rasterize(triangles: Floats) -> Floats:
    """(rows, columns) the share of each pixel that the triangles cover."""
    columns, rows = (triangles.max(axis=(0, 1)) + 1).astype(int)
    start, end = _SUPERSAMPLING * triangles, _SUPERSAMPLING * np.roll(triangles, 1, axis=1)
    y = np.arange(_SUPERSAMPLING * rows)[:, None, None] + 0.5
    crosses = (start[..., 1] <= y) != (end[..., 1] <= y)
    row, triangle, edge = np.nonzero(crosses)
    a, b = start[triangle, edge], end[triangle, edge]
    x = a[:, 0] + (row + 0.5 - a[:, 1]) / (b[:, 1] - a[:, 1]) * (b[:, 0] - a[:, 0])
    spans = np.rint(np.sort(x.reshape(-1, 2), axis=1)).astype(int)  # A row crosses two edges.
    steps = np.zeros((_SUPERSAMPLING * rows, _SUPERSAMPLING * columns + 1))
    np.add.at(steps, (row[::2, None], spans), (1, -1))
    inside = np.cumsum(steps, axis=1)[:, :-1] > 0
    return floats(inside.reshape(rows, _SUPERSAMPLING, columns, _SUPERSAMPLING).mean(axis=(1, 3)))
