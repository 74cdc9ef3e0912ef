"""Where the rings go, how many sides each has, and the cell that each branch grows out of.

All follows from one tolerance, so that trunk and twig look equally fine. The bark of an axis is a
grid: band k lies between rings k and k + 1, and has one cell for each side of ring k. Every lateral
is seated on a cell of its own, and where two need the same cell a ring is put between them. So
welding cannot fail, however crowded a node is.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...base.kernels import helper, kernel
from .axes import ZERO, Axes, Table, golden

RING = np.dtype(
    [
        ("arc", "f8"),  # m along the axis
        ("sides", "i8"),  # 1 for the point that closes an end
        ("vertex", "i8"),  # its first; cells share the index of their lower left vertex
        ("radius", "f8"),  # m
        ("branch", "i8"),  # of the band below it
    ]
)

TUBE = np.dtype(
    [
        ("first", "i8"),  # rings; none if the axis is dropped
        ("end", "i8"),
        ("welded", "i8"),  # 1 if the first ring lies on the parent's surface
        ("collar", "i8"),  # rings that round the fork, after the first
        # The patch of the parent's cells that it replaces: between two rings and two columns.
        ("bottom", "i8"),
        ("top", "i8"),
        ("left", "i8"),
        ("right", "i8"),
    ]
)

MOST_SIDES = 64  # a band's seats are the bits of one integer
_COLLAR_SIDES = 6  # one ring rounds the fork for each this many sides
_BEND_SLACK = 3.0  # A ring saved on a bend shows less than a flat side, so bends allow more error.
_TIP_RADIUS = 0.4  # tolerances. Thinner tips run out to a point, with no ring.
_CELL_LENGTH = 2.2  # cell widths between the rings of a trunk, for wind and for its lumps
_TWIG_LENGTH = 600.0  # tolerances × sides that rings may lie further apart
_SINK = 0.6  # radii that a foot reaches into the ground, so that it may stand on a slope


class Rings(NamedTuple):
    rings: Table  # RING
    tubes: Table  # TUBE, one for each axis


@helper
def column_above(column: int, sides: int, fewer: int) -> int:
    """Where a column arrives in a ring of `fewer` sides. Cells that close up are triangles."""
    return column if sides == fewer else (column * fewer + sides // 2) // sides


@kernel
def lay_rings(
    wood: Axes, out: Rings, tolerance: float, least_size: float, welded: bool, limit: int
) -> int:
    """Lay out the axes of at least `least_size`, and return the number of vertices.

    `tolerance` is the gap in metres between a round stem and its flat sides. Counting stops past
    `limit`, and rings that overflow their table are counted but lost.
    """
    points, axes, laterals = wood
    tubes = out.tubes
    ring, vertices, lateral = ZERO, ZERO, ZERO
    for index in range(len(axes)):
        axis, tube = axes[index], tubes[index]
        tube.first = tube.end = ring
        tube.welded = welded and axis.parent >= 0 and axis.size >= least_size
        tube.collar = 0
        if tube.welded:
            sides = _sides(points[axis.first].sizing_radius, _jitter_tolerance(tolerance, index))
            tube.collar = sides // _COLLAR_SIDES

    for index in range(len(axes)):
        first = lateral
        while lateral < len(laterals) and axes[laterals[lateral]].parent == index:
            lateral += 1
        if axes[index].size >= least_size and vertices <= limit:
            tubes[index].first = ring
            own = _jitter_tolerance(tolerance, index)
            ring, vertices = _lay_axis(wood, out, index, first, lateral, own, ring, vertices, limit)
            tubes[index].end = ring
    return int(vertices)


@helper
def _jitter_tolerance(tolerance: float, index: int) -> float:
    """Equal twigs must not all gain a ring at once, or no tolerance would fit the budget."""
    return tolerance * (0.8 + 0.4 * golden(index))


@helper
def _sides(radius: float, tolerance: float) -> int:
    return int(max(3.0, min(math.pi * math.sqrt(0.5 * radius / tolerance) + 0.5, 1.0 * MOST_SIDES)))


@helper
def _add(rings: Table, ring: int, vertices: int, arc: float, sides: int) -> tuple[int, int]:
    if ring < len(rings):
        rings[ring].arc, rings[ring].sides, rings[ring].vertex = arc, sides, vertices
    return ring + 1, vertices + sides


@helper
def _lay_axis(
    wood: Axes,
    out: Rings,
    index: int,
    lateral: int,
    laterals_end: int,
    tolerance: float,
    ring: int,
    vertices: int,
    limit: int,
) -> tuple[int, int]:
    """Sweep from base to tip, adding rings and seating the laterals met on the way."""
    points, axes, laterals = wood
    rings, tubes = out
    axis, tube, one = axes[index], tubes[index], ZERO + 1
    base = points[axis.first]
    arc, end, sides = 0.0, points[axis.last].arc, _sides(base.sizing_radius, tolerance)
    if tube.welded:
        shaded = sides > 3  # A ring close by keeps the parent's normals from smearing along it.
        sides = 4 * ((sides + 2) // 4)  # a quarter of the ring for each side of the patch
        arc, end = axis.exit, max(end, axis.clear + 0.5 * axis.r_child)
        if shaded:
            for _ in range(tube.collar + 1):
                ring, vertices = _add(rings, ring, vertices, arc, sides)
            arc = axis.clear
    elif axis.parent < 0:
        sunk = -_SINK * base.radius if axis.bole > 0 else 0.0
        ring, vertices = _add(rings, ring, vertices, sunk, one)
        if sunk < 0:
            ring, vertices = _add(rings, ring, vertices, sunk, sides)
    ring, vertices = _add(rings, ring, vertices, arc, sides)

    here = bend = axis.first + 1
    collared, fork_top = lateral, -math.inf
    while vertices <= limit:
        while here < axis.last and points[here].arc <= arc:
            here += 1
        width = 2 * math.pi * points[here].radius / sides
        nearest = arc + 0.4 * width
        while bend < axis.last and (
            points[bend].arc < nearest or points[bend].error < _BEND_SLACK * tolerance
        ):
            bend += 1
        span = (points[bend].arc if bend < axis.last else end) - arc
        spacing = _CELL_LENGTH * width + _TWIG_LENGTH * tolerance / sides
        target = arc + span / max(math.ceil(span / spacing), 1)

        # A collared fork gets a ring under its footprint, and short, even cells across it.
        while collared < laterals_end:
            fork = axes[laterals[collared]]
            if tubes[laterals[collared]].collar:
                under = fork.middle - 1.2 * fork.reach
                if under > nearest:
                    target = min(target, under)
                    break
                fork_top = max(fork_top, fork.middle + 1.2 * fork.reach)
            collared += 1
        fewer = sides
        if fork_top > nearest:
            span = fork_top - arc
            target = min(target, arc + span / math.ceil(span / (_CELL_LENGTH * width)))
        else:
            wanted = _sides(points[here - (arc < axis.flare_top)].sizing_radius, tolerance)
            if 5 * wanted <= 4 * sides:
                fewer = max(wanted, (2 * sides + 2) // 3)  # so that no two triangles touch
        target = max(target, nearest)

        seats, last_middle = 0, arc
        while lateral < laterals_end:
            fork, seat = axes[laterals[lateral]], tubes[laterals[lateral]]
            if seat.welded:
                if fork.middle >= target:
                    break
                column = _seat(fork, sides, fewer)
                if seats >> column & 1:
                    between = max(0.5 * (last_middle + fork.middle), last_middle + fork.r_child)
                    target = max(min(target, between), nearest)
                    break
                seats |= 1 << column
                last_middle = max(fork.middle, arc)
                seat.bottom, seat.top, seat.left, seat.right = ring - 1, ring, column, column + 1
            lateral += 1

        arc, sides = target, fewer
        if arc > end - 0.1 * width and lateral == laterals_end:
            tip = points[axis.last].radius
            if seats or tip > _TIP_RADIUS * tolerance or axis.parent < 0:
                ring, vertices = _add(rings, ring, vertices, arc, sides)
                arc += 0.5 * tip
            break
        ring, vertices = _add(rings, ring, vertices, arc, sides)
    return _add(rings, ring, vertices, arc, one)


@helper
def _seat(fork: Any, sides: int, fewer: int) -> int:
    """The column of the quad nearest to the fork."""
    column = min(int(fork.turn * sides), sides - 1)
    if column_above(column, sides, fewer) == column_above(column + 1, sides, fewer):
        column = (column + (1 if fork.turn * sides - column > 0.5 else sides - 1)) % sides
    return column
