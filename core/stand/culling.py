"""View-frustum culling on the ground plane.

A stand is wide and low, so little is lost by ignoring height. The frustum's eight corners are
projected onto the ground, Melkman's algorithm finds their convex hull, and each plant's
footprint is tested against its few edges. Whatever the camera sees lies over that polygon.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from ..base.arrays import Flags, Floats, Singles, floats, singles
from ..base.kernels import kernel

# Corners are rounded to whole numbers of this, so that every turn's sign is exact.
_GRID = 1e-6  # m. The near plane may be millimetres wide, and its edges need true directions.
_TOLERANCE = 1e-3  # m, for float32's rounding of places within a few kilometres of the origin
_AIM = 5e-6  # rad, for its rounding of the camera's rotation

Point = tuple[int, int]


def ground_hull(corners: Floats) -> Floats:
    """(n, 2) the convex hull of the corners' X and Y, anticlockwise.

    Melkman's method needs a polyline that does not cross itself. Sorted points are one.
    """
    points = sorted({(round(x / _GRID), round(y / _GRID)) for x, y in corners[:, :2].tolist()})
    bend = next((k for k in range(2, len(points)) if _turn(points[0], points[1], points[k])), None)
    if bend is None:
        return floats([points[0], points[-1]]) * _GRID
    a, b, c = points[0], points[bend - 1], points[bend]
    hull = deque([c, a, b, c] if _turn(a, b, c) > 0 else [c, b, a, c])
    for point in points[bend + 1 :]:  # Each lies beyond all earlier ones, so none is inside.
        while _turn(hull[-2], hull[-1], point) <= 0:
            hull.pop()
        hull.append(point)
        while _turn(point, hull[0], hull[1]) <= 0:
            hull.popleft()
        hull.appendleft(point)
    hull.pop()
    return floats(hull) * _GRID


def _turn(a: Point, b: Point, c: Point) -> int:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def in_view(corners: Floats, x: Singles, y: Singles, reach: Singles) -> Flags:
    """Which square footprints, `reach` to each side of (x, y), the frustum (8, 3) may see."""
    hull = ground_hull(corners)
    edge = np.roll(hull, -1, axis=0) - hull
    # Normals of length 1 in the taxicab norm make a square's reach the same toward every edge.
    outward = edge[:, ::-1] * (1, -1) / np.maximum(np.abs(edge).sum(axis=1, keepdims=True), _GRID)
    limit = (outward @ corners[:, :2].T).max(axis=1) + _TOLERANCE + _AIM * np.ptp(corners)
    seen = np.ones(len(x), np.bool_)
    _keep_inside(singles(np.column_stack([outward, limit])), x, y, reach, seen)
    return seen


@kernel
def _keep_inside(edges: Singles, x: Singles, y: Singles, reach: Singles, seen: Flags) -> None:
    for edge in range(len(edges)):
        east, north, limit = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        for plant in range(len(seen)):
            seen[plant] &= east * x[plant] + north * y[plant] - reach[plant] <= limit
