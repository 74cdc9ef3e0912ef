"""What surrounds a growing tree: the user's obstacles and crown mesh, and its neighbours."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...base.arrays import Floats, floats
from ...base.attachments import Geometry, Text
from ...spatial.voxels import Voxels, interior, occupied
from . import neighbours, outline
from .light import Grid
from .neighbours import Spell
from .outline import Outline

CELLS = 22_000  # in the crown's box, for light
SHADING = 0.3  # of its height: how far from a crown other things still count
STAR_SHAPED = 0.9  # share of what lies between a mesh's centre and its surface that it must fill


@dataclass(frozen=True)
class Site:
    obstacles: Geometry | None
    crown_mesh: Geometry | None
    neighbours: Text | None
    stretch: tuple[float, float, float]  # from the frame of growth to that of these

    @cached_property
    def bound(self) -> Outline | None:
        """That of the crown mesh."""
        return _around(self._unstretched(self.crown_mesh))[0] if self.crown_mesh else None

    def crowns(self, age: float) -> Floats:
        return neighbours.crowns_at(self._spells, age) / floats(self.stretch)[[0, 1, 2, 0, 2]]

    def blocked(self, size: float) -> Voxels:
        """Around a tree that is so many metres tall or wide."""
        if self.obstacles is None:
            return Voxels.none()
        return _blocked(self._unstretched(self.obstacles), 1.3 ** math.ceil(math.log(size, 1.3)))

    def grid(self, points: Floats, room: Outline, age: float, shift: Floats) -> Grid:
        """Over a tree's wood, with the shade of all else."""
        columns, crowns = points.T.copy(), self.crowns(age)  # numpy is slow along short rows
        low, high = columns.min(axis=1), columns.max(axis=1)
        size = max(room.centre[2] + room.half[2], 2 * room.half[0])
        cell = max((8 * room.half.prod() / CELLS) ** (1 / 3), float((high - low).max()) / 150)
        if not (len(crowns) or self.obstacles):
            return Grid.over(low, high, cell, shift)
        margin = SHADING * size
        grid = Grid.over(low - [margin, margin, 0], high + margin, max(cell, margin / 12), shift)
        if len(crowns):
            neighbours.shade(grid, room, crowns)
        solid = self.blocked(size).contains(grid.centres().reshape(-1, 3))
        grid.leaf[solid.reshape(grid.leaf.shape)] = np.inf
        return grid

    @cached_property
    def _spells(self) -> list[Spell]:
        return neighbours.unpacked(self.neighbours)

    def _unstretched(self, mesh: Geometry) -> Geometry:
        return _divided(mesh, self.stretch)


def can_bound(crown_mesh: Geometry) -> bool:
    """Whether a crown can grow outward to fill it. A ring or an arch it cannot."""
    return _around(crown_mesh)[1] > STAR_SHAPED


@lru_cache(maxsize=4)
def _divided(mesh: Geometry, by: tuple[float, float, float]) -> Geometry:
    return Geometry.of(mesh.name, mesh.vertices / by, mesh.triangles)


@lru_cache(maxsize=4)
def _around(mesh: Geometry) -> tuple[Outline, float]:
    return outline.around(interior(mesh))


@lru_cache(maxsize=2)
def _blocked(obstacles: Geometry, size: float) -> Voxels:
    reach = (0.5 + SHADING) * size
    # The ground itself is no obstacle, though it is often part of the user's set.
    low, high = floats([-reach, -reach, 0.01 * size]), floats([reach, reach, size + SHADING * size])
    solid = occupied(obstacles, low, high).widened(0.015 * size)
    solid.filled[:, :, : int(np.ceil((0.04 * size - solid.corner[2]) / solid.cell))] = False
    return solid
