"""The ground as heights on a grid. Unlike a mesh it has no underside to fall through to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats
from ...base.errors import PlantSimError
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, normalized
from ...spatial.land import Land, Lattice, survey

_LEVEL = 0.005  # m within which feet stand on one floor
_SAMPLES = 1024  # along each side: 6 cm apart around a tall tree


class Ground(NamedTuple):
    """Beyond the grid the ground goes on at the height of its edge."""

    corner: Floats  # (2,) m
    spacing: float  # m
    heights: Floats  # (x, y) m
    top: float  # m, the greatest of them

    @classmethod
    def level(cls, z: float = 0.0) -> Ground:
        return cls(np.zeros(2), 1.0, np.full((2, 2), float(z)), float(z))

    @classmethod
    def under(cls, feet: Floats, reach: float) -> Ground:
        """Level with the nearest of the plants' feet (plants, 3), out to `reach` beyond them."""
        if np.ptp(feet[:, 2]) < _LEVEL:
            return cls.level(feet[:, 2].min())
        corner = feet[:, :2].min(axis=0) - reach
        spacing = float(np.ptp(feet[:, :2], axis=0).max() + 2 * reach) / (_SAMPLES - 1)
        grid = corner + spacing * np.indices((_SAMPLES, _SAMPLES)).transpose(1, 2, 0)
        heights, closest = np.zeros(grid.shape[:2]), np.full(grid.shape[:2], np.inf)
        for foot in feet:
            distance = np.linalg.norm(grid - foot[:2], axis=2)
            heights[distance < closest], closest = foot[2], np.minimum(closest, distance)
        return cls(floats(corner), spacing, heights, float(heights.max()))

    @classmethod
    def of_triangles(cls, corners: Floats, centre: Floats, reach: float) -> Ground:
        """A mesh (t, 3, 3) seen from above, within `reach` of `centre`. Where it is absent the
        ground lies at its lowest.
        """
        corner, spacing = floats(centre[:2]) - reach, 2 * float(reach) / (_SAMPLES - 1)
        heights = np.full(0, -np.inf)
        if len(corners):
            lattice = Lattice(corner, spacing * np.eye(2), (_SAMPLES, _SAMPLES))
            heights = survey(Land.of(floats(corners)), lattice)[1]
        covered = np.isfinite(heights)
        if not covered.any():
            raise PlantSimError("the ground mesh has no face under or near the plants")
        heights[~covered] = heights[covered].min()
        return cls(corner, spacing, heights, float(heights.max()))

    def height(self, points: Floats) -> Floats:
        """(k,) m under points (k, 2 or 3)."""
        found = np.empty(len(points))
        _heights(self, floats(points), found)
        return found


@helper
def ground_at(ground: Ground, x: float, y: float) -> tuple[float, Vec]:
    """The height and the upward normal."""
    i, u, within_x = _cell((x - ground.corner[0]) / ground.spacing, ground.heights.shape[0])
    j, v, within_y = _cell((y - ground.corner[1]) / ground.spacing, ground.heights.shape[1])
    low, high = ground.heights[i, j], ground.heights[i + 1, j]
    low_rise, high_rise = ground.heights[i, j + 1] - low, ground.heights[i + 1, j + 1] - high
    along_x = high - low + v * (high_rise - low_rise)
    along_y = low_rise + u * (high_rise - low_rise)
    normal = normalized((-along_x * within_x, -along_y * within_y, ground.spacing))
    return low + v * low_rise + u * along_x, normal


@helper
def _cell(x: float, samples: int) -> tuple[int, float, float]:
    """The cell, the place in it, and 1 if `x` is on the grid or else 0."""
    clamped = min(x, samples - 1.0) if x > 0 else 0.0
    index = min(int(clamped), samples - 2)
    return index, clamped - index, 1.0 if clamped == x else 0.0


@kernel
def _heights(ground: Ground, points: Floats, found: Floats) -> None:
    for i in range(len(points)):
        found[i] = ground_at(ground, points[i, 0], points[i, 1])[0]
