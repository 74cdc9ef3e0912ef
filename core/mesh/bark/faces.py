"""The bark's faces and their UVs.

Each patch is a disc of the parent's cells, and is replaced by another disc with the same rim: a
skirt from the rim to the lateral's first ring, and then the lateral. That keeps the surface closed
and manifold whatever its shape, even where patches share an edge.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Ints, Singles
from ...base.kernels import helper, inlined_helper, kernel
from ...base.vectors import Vec, cross, dot, load, sub
from ..surface import Surface
from .axes import ZERO, Axes, Table, golden
from .rings import Rings, column_above
from .shape import ARC, GIRTH, GRAIN, Draft, footprint_at, oval

Corner = tuple[int, float, float]  # a vertex of the draft, u and v

_MOST_NUDGES = 32  # passes; one is nearly always enough


class _Faces(NamedTuple):
    renumbered: Ints  # (draft vertices,)
    start: Ints
    corners: Ints
    uv: Singles
    branch: Ints


def join_faces(wood: Axes, layout: Rings, draft: Draft, nudge: float) -> Surface:
    """The finished surface. A face without area is jittered by about `nudge` metres."""
    room = len(draft.place)
    # A closed surface has under two triangles for each vertex.
    faces = _Faces(
        np.empty(room, np.int32),
        np.zeros(2 * room + 1, np.int32),
        np.empty(6 * room, np.int32),
        np.empty((6 * room, 2), np.float32),
        np.empty(2 * room, np.int32),
    )
    vertices, grain = np.empty((2, room, 3), np.float32)
    girth = np.empty(room, np.float32)
    kept, count = _join(wood, layout, draft, faces, vertices, grain, girth)
    start = faces.start[: count + 1]
    for attempt in range(_MOST_NUDGES):
        if not _nudge_flat_faces(
            vertices, start, faces.corners.view(np.uint32), nudge * (1 + attempt)
        ):
            break
    return Surface(
        vertices=vertices[:kept],
        place=draft.place[:kept],
        colour=np.ones((kept, 3), np.float32),
        face_start=start,
        corners=faces.corners[: start[-1]],
        uv=faces.uv[: start[-1]],
        face_organ=faces.branch[:count],
        face_slot=np.zeros(count, np.int32),
        grain=grain[:kept],
        girth=girth[:kept],
        fork=draft.fork.compress(~draft.buried, axis=0),
    )


@kernel
def _join(
    wood: Axes,
    layout: Rings,
    draft: Draft,
    faces: _Faces,
    vertices: Singles,
    grain: Singles,
    girth: Singles,
) -> tuple[int, int]:
    """Drop the buried vertices and write the faces; returns how many of each there are."""
    kept = 0
    for vertex in range(len(draft.place)):
        faces.renumbered[vertex] = kept
        if not draft.buried[vertex]:
            for k in range(3):
                vertices[kept, k] = draft.values[vertex, k]
                grain[kept, k] = draft.values[vertex, GRAIN + k]
            girth[kept], draft.place[kept] = draft.values[vertex, GIRTH], draft.place[vertex]
            kept += 1

    rings, tubes = layout
    count = ZERO
    for index in range(len(tubes)):
        axis, tube = wood.axes[index], tubes[index]
        if tube.welded:
            count = _skirt(axis, wood.axes[axis.parent], tube, rings, draft.values, faces, count)
        for band in range(tube.first, tube.end - 1):
            count = _band(rings[band], rings[band + 1], axis.grain_lift, draft, faces, count)
    return kept, int(count)


@helper
def _corner(ring: Any, column: int, lift: float, values: Singles) -> Corner:
    """U is metres around from the line opposite the seam, so that taper shears it least."""
    vertex = ring.vertex + (column if column < ring.sides else column % ring.sides)
    u = (column / ring.sides - 0.5) * 2 * math.pi * ring.radius
    return vertex, u, lift + values[vertex, ARC]


@inlined_helper
def _put(faces: _Faces, index: int, corner: Corner) -> int:
    vertex, faces.uv[index, 0], faces.uv[index, 1] = corner
    faces.corners[index] = faces.renumbered[vertex]
    return index + 1


@inlined_helper
def _face(
    faces: _Faces, count: int, branch: int, a: Corner, b: Corner, c: Corner, d: Corner
) -> int:
    """A quad, or a triangle if a is b or c is d."""
    end = _put(faces, ZERO + faces.start[count], a)
    if b[0] != a[0]:
        end = _put(faces, end, b)
    if c[0] != d[0]:
        end = _put(faces, end, c)
    faces.start[count + 1], faces.branch[count] = _put(faces, end, d), branch
    return count + 1


@helper
def _band(low: Any, high: Any, lift: float, draft: Draft, faces: _Faces, count: int) -> int:
    cells = max(low.sides, high.sides)
    a, d = _corner(low, ZERO, lift, draft.values), _corner(high, ZERO, lift, draft.values)
    for cell in range(cells):
        b = _corner(low, column_above(cell + 1, cells, low.sides), lift, draft.values)
        c = _corner(high, column_above(cell + 1, cells, high.sides), lift, draft.values)
        if low.sides == 1:
            a = b = (a[0], 0.5 * (c[1] + d[1]), c[2] - high.radius)
        elif high.sides == 1:
            c = d = (d[0], 0.5 * (a[1] + b[1]), max(c[2], b[2] + low.radius))
        if low.sides == 1 or not draft.covered[low.vertex + cell]:
            count = _face(faces, count, high.branch, a, b, c, d)
        a, d = b, c
    return count


@helper
def _skirt(
    axis: Any, parent: Any, tube: Any, rings: Table, values: Singles, faces: _Faces, count: int
) -> int:
    """The parent's bark between the rim of a patch and the footprint, anticlockwise."""
    base, bottom, top = rings[tube.first], rings[tube.bottom], rings[tube.top]
    quarter, rows, lift = base.sides // 4, tube.top - tube.bottom, parent.grain_lift
    top_left = column_above(tube.left, bottom.sides, top.sides)
    top_right = column_above(tube.right, bottom.sides, top.sides)
    x, wide, y, long, skew = footprint_at(axis, tube, rings)
    a = d = (ZERO, 0.0, 0.0)
    for side in range(4):
        edges = rows if side & 1 else (top_right - top_left if side else tube.right - tube.left)
        steps = max(edges, quarter)
        for step in range(side > 0, steps + 1):
            walked = column_above(step, steps, edges)
            if side == 0:
                ring, column = tube.bottom, tube.left + walked
            elif side == 1:
                ring, column = tube.bottom + walked, top_right if walked == rows else tube.right
            elif side == 2:
                ring, column = tube.top, top_right - walked
            else:
                ring, column = tube.top - walked, tube.left if walked else top_left
            b = _corner(rings[ring], column, lift, values)

            column = (side * quarter + column_above(step, steps, quarter)) % base.sides
            out = oval(base.sides, column, skew)
            turn = (tube.left + (x + wide * out.real) * (tube.right - tube.left)) / bottom.sides
            u = (turn - 0.5) * 2 * math.pi * values[base.vertex + column, GIRTH]
            c = (base.vertex + column, u, lift + y + long * out.imag)
            if step:
                count = _face(faces, count, top.branch, a, b, c, d)
            a, d = b, c
    return count


@kernel
def _nudge_flat_faces(vertices: Singles, start: Ints, corners: Table, nudge: float) -> bool:
    """Jitter each face that has a fan triangle without area in float32; whether there was one.

    It takes a skeleton that runs back over itself, or forks crowded to the limit of precision.
    """
    found = False
    for face in range(len(start) - 1):
        first = start[face]
        origin = load(vertices, corners[first])
        one = sub(load(vertices, corners[first + 1]), origin)
        diagonal = sub(load(vertices, corners[first + 2]), origin)
        other = sub(load(vertices, corners[start[face + 1] - 1]), origin)
        if _aligned(one, diagonal) or (start[face + 1] - first == 4 and _aligned(diagonal, other)):
            found = True
            for corner in range(first, start[face + 1]):
                for k in range(3):
                    vertices[corners[corner], k] += nudge * (golden(corner * (k + 1) ** 2) - 0.5)
    return found


@helper
def _aligned(a: Vec, b: Vec) -> bool:
    doubled = cross(a, b)
    return dot(doubled, doubled) <= 1e-12 * dot(a, a) * dot(b, b)
