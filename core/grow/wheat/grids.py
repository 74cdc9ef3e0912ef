"""Shapes made of rows of vertices: blades and tubes."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, owners, singles, starts
from ...plant.organs import Shapes

BLADE_SLOT, STRAW_SLOT, EAR_SLOT = range(3)


def grid_shapes(
    row_start: Ints,
    points: Floats,
    along: Floats,
    colour: Singles,
    v: Floats,
    *,
    tube: bool,
) -> Shapes:
    """One shape for each run of rows, with its triangles in order from its base.

    `points` and `colour` are (rows, columns, 3); `along` and the texture's `v` are (rows,). A
    tube's rows are rings. A blade's are open, and its last row is a single vertex.
    """
    columns = points.shape[1]
    strips = columns if tube else columns - 1
    shape = owners(row_start)
    last = np.zeros(len(shape), dtype=bool)
    last[row_start[1:] - 1] = True

    # A strip's two triangles, as the column and the row (0 or 1) of each corner.
    column = (np.arange(strips)[:, None, None] + [[0, 1, 0], [1, 1, 0]]).reshape(-1, 3)
    upper = np.tile([[0, 0, 1], [0, 1, 1]], (strips, 1))
    lower_row = np.flatnonzero(~last)
    first_vertex = ints((lower_row - row_start[shape[lower_row]]) * columns)
    triangles = first_vertex[:, None, None] + ints(upper * columns + column % columns)
    uv = np.empty((*triangles.shape, 2), np.float32)
    uv[..., 0] = column / strips
    uv[..., 1] = singles(np.stack([v[lower_row], v[lower_row + 1]], axis=1))[:, upper]

    kept_vertex = np.ones(points.shape[:2], dtype=bool)
    kept_triangle = np.ones(triangles.shape[:2], dtype=bool)
    if not tube:
        at_tip = last[lower_row + 1]
        kept_vertex[last, 1:] = False
        kept_triangle[at_tip, 1::2] = False
        tip = first_vertex[at_tip, None, None] + columns
        triangles[at_tip] = np.minimum(triangles[at_tip], tip)
        uv[at_tip, :, 2, 0] = 0.5
    vertex, triangle = np.flatnonzero(kept_vertex), np.flatnonzero(kept_triangle)
    lost = 0 if tube else 1
    rows = np.diff(row_start)
    return Shapes(
        vertex_start=starts(rows * columns - lost * strips),
        triangle_start=starts((2 * (rows - 1) - lost) * strips),
        instanced=np.zeros(len(rows), dtype=bool),
        vertices=floats(points.reshape(-1, 3).take(vertex, axis=0)),
        along=floats(along[vertex // columns]),
        colour=singles(colour.reshape(-1, 3).take(vertex, axis=0)),
        triangles=triangles.reshape(-1, 3).take(triangle, axis=0),
        uv=uv.reshape(-1, 3, 2).take(triangle, axis=0),
        slot=np.full(len(triangle), STRAW_SLOT if tube else BLADE_SLOT, np.int32),
        part=np.zeros(len(vertex), np.int32),
    )
