"""Folded strips along arcs, which serve as straw, stalks and small leaves."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, floats, singles, starts
from ...plant.organs import Shapes
from ..wheat.grids import grid_shapes

_FOLD = 0.35  # the rise of each edge, for its distance from the midrib
_MIDRIB = (1, 1.2, 1)  # shades from edge to edge


def arcs(
    foot: Floats, heading: Floats, pitch: tuple[Floats, Floats], length: Floats, rows: int
) -> Floats:
    """(n, rows, 3). `heading` is (n, rows or 1), and `pitch` the rise at each end, in radians."""
    rise = np.linspace(*pitch, rows, axis=1)
    way = np.stack(
        [np.cos(rise) * np.cos(heading), np.cos(rise) * np.sin(heading), np.sin(rise)], -1
    )
    return floats(foot[:, None] + (way.cumsum(axis=1) - way) * (length / (rows - 1))[:, None, None])


def strips(
    foot: Floats,
    *,
    heading: Floats,
    curl: Floats,
    pitch: tuple[Floats, Floats],
    length: Floats,
    half_width: Floats,
    colour: Floats,
) -> Shapes:
    """Each turns sideways by `curl` radians. `half_width` is (n, rows) m, and `colour` (n, 3)."""
    count, rows = half_width.shape
    share = np.linspace(0, 1, rows)
    turn = heading[:, None] + np.outer(curl, share)
    side = np.stack([np.sin(turn), -np.cos(turn), 0 * turn], axis=-1)
    edges = side[:, :, None] * floats([-1, 0, 1])[:, None] + np.outer((_FOLD, 0, _FOLD), (0, 0, 1))
    points = arcs(foot, turn, pitch, length, rows)[:, :, None] + edges * half_width[..., None, None]
    shade = singles(np.repeat(colour, rows, axis=0)[:, None] * floats(_MIDRIB)[:, None])
    along = np.tile(share, count)
    start = starts(np.full(count, rows))
    return grid_shapes(start, points.reshape(-1, 3, 3), 0 * along, shade, along, tube=False)
