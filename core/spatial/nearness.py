"""Nearest points of segments and triangles. A segment is a start and a vector from it."""

from __future__ import annotations

from ..base.kernels import helper
from ..base.vectors import Vec, add_scaled, cross, dot, sub

_TINY = 1e-30


@helper
def _clamped(x: float) -> float:
    return min(max(x, 0.0), 1.0)


@helper
def nearest_on_segments(a: Vec, u: Vec, b: Vec, v: Vec) -> tuple[float, float, Vec]:
    """The parameters of their closest points, and the vector from the second to the first."""
    w = sub(a, b)
    uu, uv, vv, uw, vw = dot(u, u) + _TINY, dot(u, v), dot(v, v) + _TINY, dot(u, w), dot(v, w)
    s = _clamped((uv * vw - vv * uw) / max(uu * vv - uv * uv, 1e-12 * uu * vv))
    t = _clamped((uv * s + vw) / vv)
    s = _clamped((uv * t - uw) / uu)
    return s, t, add_scaled(add_scaled(w, u, s), v, -t)


@helper
def over_triangle(point: Vec, first: Vec, second: Vec) -> tuple[float, float, bool]:
    """For a triangle with a corner at the origin: the weights of its other two corners at the
    foot of `point`, and whether that lies in it.
    """
    normal = cross(first, second)
    area = dot(normal, normal)
    b, c = dot(cross(point, second), normal) / area, dot(cross(first, point), normal) / area
    return b, c, b >= 0 and c >= 0 and b + c <= 1


@helper
def crossing(start: Vec, along: Vec, first: Vec, second: Vec) -> float:
    """How far along a segment it passes through such a triangle, or -1."""
    normal = cross(first, second)
    s = -dot(start, normal) / dot(along, normal)
    return s if 0 <= s <= 1 and over_triangle(add_scaled(start, along, s), first, second)[2] else -1


@helper
def nearest_on_triangle(
    start: Vec, along: Vec, first: Vec, second: Vec
) -> tuple[float, float, float, Vec]:
    """For a segment that does not cross such a triangle: how far along it they come nearest, the
    corners' weights there, and the vector from the triangle to the segment.
    """
    origin = (0.0, 0.0, 0.0)
    s, t, offset = nearest_on_segments(start, along, origin, first)
    best = (s, t, 0.0, offset)
    s, t, offset = nearest_on_segments(start, along, origin, second)
    if dot(offset, offset) < dot(best[3], best[3]):
        best = (s, 0.0, t, offset)
    s, t, offset = nearest_on_segments(start, along, first, sub(second, first))
    if dot(offset, offset) < dot(best[3], best[3]):
        best = (s, 1 - t, t, offset)
    for s in (0.0, 1.0):
        end = add_scaled(start, along, s)
        b, c, inside = over_triangle(end, first, second)
        offset = add_scaled(add_scaled(end, first, -b), second, -c)
        if inside and dot(offset, offset) < dot(best[3], best[3]):
            best = (s, b, c, offset)
    return best
