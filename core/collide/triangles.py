"""Whether two triangles meet, outside the zone where their organs grow together.

Möller's interval test settles two triangles in general position, and gives the segment that they
share. It has no answer for coplanar or degenerate ones, and knows nothing of clearance. Whatever
it does not accept, and no axis separates, is therefore settled by distances between edges and
faces, which need no special cases.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ..base.kernels import helper
from ..base.vectors import Vec, add_scaled, cross, dot, sub

TOUCH = 1e-9  # m. Nearer than this is contact: far above float64 rounding, far below float32's.
# Sine of the angle between two planes, times both triangles' aspect ratios. Under it, rounding
# moves the line where the planes meet by more than TOUCH.
WELL_POSED = 1e-5
_TINY = 1e-300  # Keeps 0/0 at 0 for an edge of no length.

Triangle = tuple[Vec, Vec, Vec]


class Zone(NamedTuple):
    """Where contact does not count: in a ball round the origin, or below a height."""

    radius: float  # 0 for no ball
    height: float  # -inf for none


@helper
def meet(a: Triangle, b: Triangle, gap: float, zone: Zone) -> bool:
    """Whether the triangles cross, or come within `gap` > 0, somewhere outside the zone."""
    edge_a, edge_b = sub(a[1], a[0]), sub(b[1], b[0])
    other_a, other_b = sub(a[2], a[0]), sub(b[2], b[0])
    normal_a, normal_b = cross(edge_a, other_a), cross(edge_b, other_b)
    if _separated(normal_a, a, b, gap) or _separated(normal_b, a, b, gap):
        return False

    line = cross(normal_a, normal_b)
    size_a = dot(edge_a, edge_a) + dot(other_a, other_a)
    size_b = dot(edge_b, edge_b) + dot(other_b, other_b)
    least = WELL_POSED * size_a * size_b
    if dot(line, line) > least * least:
        a_is_cut, a_from, a_to = _cut(a, normal_b, b[0], line)
        b_is_cut, b_from, b_to = _cut(b, normal_a, a[0], line)
        start = a_from if dot(a_from, line) > dot(b_from, line) else b_from
        end = a_to if dot(a_to, line) < dot(b_to, line) else b_to
        if a_is_cut and b_is_cut and dot(start, line) <= dot(end, line):
            return _outside_zone(start, zone) or _outside_zone(end, zone)

    for pair in range(9):
        if _separated(cross(sub(a[1], a[0]), sub(b[1], b[0])), a, b, gap):
            return False
        b = (b[1], b[2], b[0])
        if pair % 3 == 2:
            a = (a[1], a[2], a[0])

    for edge in range(6):
        if _edge_meets(a[0], a[1], b, gap, zone):
            return True
        a = (a[1], a[2], a[0])
        if edge == 2:
            a, b = b, a
    return False


@helper
def _outside_zone(point: Vec, zone: Zone) -> bool:
    return dot(point, point) >= zone.radius * zone.radius and point[2] >= zone.height


@helper
def _separated(axis: Vec, a: Triangle, b: Triangle, gap: float) -> bool:
    """Whether the projections on an axis lie over `gap` apart. Valid even for a null axis."""
    a0, a1, a2 = dot(axis, a[0]), dot(axis, a[1]), dot(axis, a[2])
    b0, b1, b2 = dot(axis, b[0]), dot(axis, b[1]), dot(axis, b[2])
    separation = max(min(a0, a1, a2) - max(b0, b1, b2), min(b0, b1, b2) - max(a0, a1, a2))
    return separation * abs(separation) > gap * gap * dot(axis, axis)


@helper
def _cut(t: Triangle, normal: Vec, on_plane: Vec, line: Vec) -> tuple[bool, Vec, Vec]:
    """Whether a plane cuts the triangle, and the ends of the cut in order along `line`."""
    p, q, r = t
    hp = dot(normal, sub(p, on_plane))
    hq = dot(normal, sub(q, on_plane))
    hr = dot(normal, sub(r, on_plane))
    # Make p the corner that is alone on its side.
    if (hp > 0) == (hq > 0):
        p, r, hp, hr = r, p, hr, hp
    elif (hp > 0) == (hr > 0):
        p, q, hp, hq = q, p, hq, hp
    first = add_scaled(p, sub(q, p), hp / (hp - hq))
    second = add_scaled(p, sub(r, p), hp / (hp - hr))
    if dot(first, line) > dot(second, line):
        first, second = second, first
    return (hp > 0) != (hq > 0), first, second


@helper
def _edge_meets(p: Vec, q: Vec, t: Triangle, gap: float, zone: Zone) -> bool:
    """Whether edge pq nears a side of the triangle or pierces it, or p lies just over it."""
    along = sub(q, p)
    normal = cross(sub(t[1], t[0]), sub(t[2], t[0]))
    doubled_area = math.sqrt(dot(normal, normal))
    hp, hq = dot(normal, sub(p, t[0])), dot(normal, sub(q, t[0]))
    over, pierces = abs(hp) <= gap * doubled_area, hp * hq < 0
    piercing = add_scaled(p, along, hp / (hp - hq))
    for _ in range(3):
        side = sub(t[1], t[0])
        nearest, distance_squared = _nearest(p, along, t[0], side)
        if distance_squared <= gap * gap and _outside_zone(nearest, zone):
            return True
        # The margin leaves a degenerate triangle no inside: its sides stand for all of it.
        inward = cross(normal, side)
        margin = 0.5 * TOUCH * doubled_area * math.sqrt(dot(side, side))
        over &= dot(inward, sub(p, t[0])) > margin
        pierces &= dot(inward, sub(piercing, t[0])) > margin
        t = (t[1], t[2], t[0])
    return (over and _outside_zone(p, zone)) or (pierces and _outside_zone(piercing, zone))


@helper
def _nearest(p: Vec, u: Vec, q: Vec, v: Vec) -> tuple[Vec, float]:
    """The point of segment p + s·u nearest to segment q + t·v, and their squared distance."""
    between, normal = sub(q, p), cross(u, v)
    s = _clamped(dot(cross(between, v), normal), dot(normal, normal))
    t = _clamped(s * dot(u, v) - dot(between, v), dot(v, v))
    target = add_scaled(q, v, t)
    nearest = add_scaled(p, u, _clamped(dot(sub(target, p), u), dot(u, u)))
    offset = sub(target, nearest)
    return nearest, dot(offset, offset)


@helper
def _clamped(numerator: float, denominator: float) -> float:
    return min(max(numerator / (denominator + _TINY), 0.0), 1.0)
