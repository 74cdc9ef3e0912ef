"""The ground that a stand grows on, as triangles seen from above."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats
from ..base.attachments import Geometry
from ..base.errors import PlantSimError
from ..base.kernels import kernel
from .crossings import crossings
from .morton import morton_order

_EDGE = 1e-9  # of a triangle's size: a point on a shared edge must not fall between two triangles


class Land(NamedTuple):
    corners: Floats  # (triangles, 3, 3) m
    density: Floats  # (triangles, 3) painted, from 0 to 1
    area: Floats  # (triangles,) m², seen from above
    slope: Floats  # (triangles, 2) rise for each metre along X and Y

    @classmethod
    def of(cls, corners: Floats, density: Floats | float = 1.0) -> Land:
        """Upright triangles are dropped. So are undersides, if the mesh has an upper side too."""
        normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        facing = normal[:, 2] * (1 if normal[:, 2].max() > 0 else -1)
        kept = facing > 1e-6 * np.linalg.norm(normal, axis=1)
        normal = normal[kept]
        painted = np.clip(np.broadcast_to(density, corners.shape[:2]), 0, 1)
        slope = floats(-normal[:, :2] / normal[:, 2:])
        return cls(floats(corners[kept]), floats(painted[kept]), floats(facing[kept] / 2), slope)

    @classmethod
    def inside(cls, outline: Floats) -> Land:
        """A level plain within a polygon (n, 2) that is star-shaped about the origin."""
        corners = np.zeros((len(outline), 3, 3))
        corners[:, 1, :2], corners[:, 2, :2] = outline, np.roll(outline, -1, axis=0)
        return cls.of(corners)

    @classmethod
    def centred(cls, width: float, length: float) -> Land:
        """A level plain about the origin."""
        return cls.inside(floats([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2 * (width, length))

    @classmethod
    def rectangle(cls, low: Floats, high: Floats) -> Land:
        """A level plain between two corners (2,)."""
        ring = floats([[*low, 0], [high[0], low[1], 0], [*high, 0], [low[0], high[1], 0]])
        return cls.of(ring[[[0, 1, 2], [0, 2, 3]]])

    @classmethod
    def of_mesh(cls, mesh: Geometry, slope_limit: float = 90) -> Land:
        """A user's mesh, with no density where it is steeper than `slope_limit` degrees."""
        land = cls.of(mesh.vertices[mesh.triangles], mesh.weights[mesh.triangles])
        steepness = np.degrees(np.arctan(np.linalg.norm(land.slope, axis=1)))
        land.density[steepness > slope_limit + 1e-6] = 0
        if not land.density.any():
            raise PlantSimError(
                f"nothing can grow on {mesh.name!r}: it is all too steep, or its density is 0"
            )
        return land

    def level_under(self, points: Floats) -> Floats:
        """m, its height at the X and Y of each point; NaN beside it."""
        level = np.full(len(points), np.nan)
        if len(self.corners):
            top, bottom = self.corners[..., 2].max() + 1, self.corners[..., 2].min() - 1
            span = top - bottom
            # Off the mesh's own grid lines, where a ray could slip between two triangles.
            tails = points * [1, 1, 0] + [1.3e-7, 0.7e-7, top + 0.01 * span]
            ordered = self.corners[morton_order(self.corners.mean(axis=1))]
            places = crossings(tails, tails - [0, 0, 1.02 * span], ordered)
            hit = np.ceil(places).astype(int)
            level[hit] = tails[hit, 2] - (places - hit + 1) * 1.02 * span
        return level


def on_terrain(points: Floats, terrain: Geometry | None) -> Floats:
    """Dropped or raised onto it. Those beside it stay as they are."""
    if terrain is None:
        return points
    level = Land.of(terrain.vertices[terrain.triangles]).level_under(points)
    return floats(np.c_[points[:, :2], np.where(np.isnan(level), points[:, 2], level)])


class Lattice(NamedTuple):
    """Points origin + i·step[0] + j·step[1] on the ground plane, for i and j below `shape`."""

    origin: Floats  # (2,) m
    step: Floats  # (2, 2) m
    shape: tuple[int, int]

    def points(self, i: Ints, j: Ints) -> Floats:
        return floats(self.origin + np.column_stack([i, j]) @ self.step)


def survey(land: Land, lattice: Lattice) -> tuple[Ints, Floats, Floats]:
    """At each lattice point: the highest triangle (or -1), its height and its density there."""
    corners = land.corners.copy()
    corners[:, :, :2] = (corners[:, :, :2] - lattice.origin) @ np.linalg.inv(lattice.step)
    triangle = np.full(lattice.shape, -1, np.int32)
    height, density = np.full(lattice.shape, -np.inf), np.zeros(lattice.shape)
    _rasterize(corners, land.density, triangle, height, density)
    return triangle, height, density


@kernel
def _rasterize(
    corners: Floats, painted: Floats, triangle: Ints, height: Floats, density: Floats
) -> None:
    """`corners` are in lattice units, but for their height."""
    for t in range(len(corners)):
        x0, x1, x2 = corners[t, 0, 0], corners[t, 1, 0], corners[t, 2, 0]
        y0, y1, y2 = corners[t, 0, 1], corners[t, 1, 1], corners[t, 2, 1]
        doubled = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        first_j = max(math.floor(min(y0, y1, y2)), 0)
        end_j = min(math.ceil(max(y0, y1, y2)) + 1, height.shape[1])
        end_i = min(math.ceil(max(x0, x1, x2)) + 1, height.shape[0])
        for i in range(max(math.floor(min(x0, x1, x2)), 0), end_i):
            for j in range(first_j, end_j):
                b = ((i - x0) * (y2 - y0) - (x2 - x0) * (j - y0)) / doubled
                c = ((x1 - x0) * (j - y0) - (i - x0) * (y1 - y0)) / doubled
                a = 1 - b - c
                z = a * corners[t, 0, 2] + b * corners[t, 1, 2] + c * corners[t, 2, 2]
                if min(a, b, c) >= -_EDGE and z > height[i, j]:
                    triangle[i, j], height[i, j] = t, z
                    density[i, j] = a * painted[t, 0] + b * painted[t, 1] + c * painted[t, 2]
