"""The closest point on a surface."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats, unit
from ..base.errors import PlantSimError
from ..base.kernels import helper, kernel
from ..base.vectors import Vec, add, add_scaled, cross, dot, load, normalized, store, sub
from .boxes import after, box_tree
from .morton import morton_order
from .nearness import over_triangle

_TIE = 1e-7  # share by which two squared distances may differ and be the same


class Closest(NamedTuple):
    point: Floats  # (queries, 3)
    normal: Floats  # (queries, 3) unit; at an edge, the mean of the faces that meet there

    def height_of(self, queries: Floats) -> Floats:
        """m above the surface; below 0 behind it."""
        offset = queries - self.point
        return floats(np.linalg.norm(offset, axis=1) * np.sign((offset * self.normal).sum(axis=1)))


class Faces(NamedTuple):
    corners: Floats  # (triangles, 3, 3), along a Z curve
    boxes: Floats

    @classmethod
    def of(cls, name: str, corners: Floats) -> Faces:
        doubled = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        corners = corners[np.linalg.norm(doubled, axis=1) > 1e-12]
        if not len(corners):
            raise PlantSimError(f"mesh {name!r} has no area")
        corners = floats(corners[morton_order(corners.mean(axis=1))])
        return cls(corners, box_tree(np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)))

    def closest(self, queries: Floats) -> Closest:
        """Quickest if each of the (n, 3) queries is near the one before."""
        found = Closest(np.empty((len(queries), 3)), np.empty((len(queries), 3)))
        _search(self, floats(queries), found)
        return found._replace(normal=unit(found.normal))


@kernel
def _search(faces: Faces, queries: Floats, found: Closest) -> None:
    leaves, latest = len(faces.boxes) // 2, 0
    for query in range(len(queries)):
        point = load(queries, query)
        best, _ = _on_triangle(faces.corners[latest], point)
        least, normal, box = dot(sub(best, point), sub(best, point)), (0.0, 0.0, 0.0), 1
        while box:
            gap, slack = 0.0, _TIE * least + 1e-18
            for axis in range(3):
                low, high = faces.boxes[box, 0, axis], faces.boxes[box, 1, axis]
                gap += max(low - point[axis], point[axis] - high, 0.0) ** 2
            if gap <= least + slack and box < leaves:
                box *= 2
                continue
            if gap <= least + slack:
                near, facing = _on_triangle(faces.corners[box - leaves], point)
                squared = dot(sub(near, point), sub(near, point))
                if squared < least - slack:
                    least, best, normal, latest = squared, near, facing, box - leaves
                elif squared <= least + slack:
                    normal = add(normal, facing)
            box = after(box)
        store(found.point, query, best)
        store(found.normal, query, normal)


@helper
def _on_triangle(corners: Floats, point: Vec) -> tuple[Vec, Vec]:
    """Its closest point, and its normal."""
    origin = load(corners, 0)
    first, second = sub(load(corners, 1), origin), sub(load(corners, 2), origin)
    b, c, is_over = over_triangle(sub(point, origin), first, second)
    best, least = add_scaled(add_scaled(origin, first, b), second, c), math.inf
    for edge in range(0 if is_over else 3):
        start = load(corners, edge)
        along = sub(load(corners, (edge + 1) % 3), start)
        share = min(max(dot(sub(point, start), along) / dot(along, along), 0.0), 1.0)
        near = add_scaled(start, along, share)
        if dot(sub(near, point), sub(near, point)) < least:
            best, least = near, dot(sub(near, point), sub(near, point))
    return best, normalized(cross(first, second))
