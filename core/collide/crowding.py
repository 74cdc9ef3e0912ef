"""A coarse grid of a crown's vertices, which tells good poses from bad before any exact test.

The chance that a pose is free falls exponentially with the leaf that lies in its way, so in a
crowded crown nearly all exact tests fail. Summing the grid under a pose costs a small part of one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints, floats
from ..base.kernels import helper, inlined_helper, kernel
from ..base.vectors import load
from .boxes import Record, Records, rows
from .scene import Scene
from .simd import mix, read, triple

MARKS, PROBES = 128, 32  # vertices of a body that are counted in the grid, and that read it
CELLS_PER_SHOOT = 6  # along the half diagonal of a usual shoot's box
MOST_CELLS = 16_000_000
_STRIDE = 2654435769  # 2³² over the golden ratio: any run of its multiples is spread evenly.

Counts = NDArray[np.uint8]


class Crowding(NamedTuple):
    counts: Counts  # (x, y, z). One that overflows wraps round, and so is undone as it was made.
    corner: Floats  # (3,) m
    cell: float  # m; 0 for no grid

    @classmethod
    def none(cls) -> Crowding:
        return cls(np.zeros((1, 1, 1), np.uint8), np.zeros(3), 0.0)

    @classmethod
    def of(cls, scene: Scene, shoots: Ints) -> Crowding:
        """All bodies of a scene, in a grid that is fitted to those among them which move."""
        bodies = scene.bodies[shoots]
        half = np.linalg.norm(scene.geometry.nodes["half"][bodies["shape"]["root"]], axis=1)
        size = float(np.median(half * bodies["scale"])) + 1e-6
        corner = bodies["origin"].min(axis=0) - 3 * size
        extent = bodies["origin"].max(axis=0) + 3 * size - corner
        cell = max(size / CELLS_PER_SHOOT, float(np.cbrt(extent.prod() / MOST_CELLS)))
        counts = np.zeros(np.ceil(extent / cell).astype(int), np.uint8)
        crowding = cls(counts, floats(corner), cell)
        _mark_all(crowding, scene.geometry.vertices, scene.bodies, 1)
        return crowding

    def remove(self, scene: Scene, bodies: Ints) -> None:
        if self.cell:
            _mark_all(self, scene.geometry.vertices, scene.bodies[bodies], -1)


@kernel
def _mark_all(crowding: Crowding, vertices: Floats, bodies: Records, change: int) -> None:
    for body in bodies:
        mark(crowding, vertices, body, change)


@helper
def mark(crowding: Crowding, vertices: Floats, body: Record, change: int) -> None:
    """Count a body in with a `change` of 1, or out with -1."""
    for probe in range(
        min(MARKS, body.shape.end_vertex - body.shape.first_vertex) if crowding.cell else 0
    ):
        inside, cell = _cell(crowding, vertices, body, probe)
        if inside:
            crowding.counts[cell] += change


@helper
def crowd_at(crowding: Crowding, vertices: Floats, body: Record, most: int) -> int:
    """The grid's sum under a body, or any number above `most` once it is past that."""
    total = 0
    for probe in range(PROBES if crowding.cell else 0):
        inside, cell = _cell(crowding, vertices, body, probe)
        total += int(crowding.counts[cell]) if inside else 0
        if total > most:
            break
    return total


@inlined_helper
def _cell(
    crowding: Crowding, vertices: Floats, body: Record, probe: int
) -> tuple[bool, tuple[int, int, int]]:
    first, end = body.shape.first_vertex, body.shape.end_vertex
    vertex = triple(load(vertices, first + ((probe * _STRIDE & 0xFFFFFFFF) * (end - first) >> 32)))
    at = read(body.origin) - read(crowding.corner) + mix(rows(body.axes), vertex) * body.scale
    at = at * (1 / crowding.cell)
    # Rounding toward zero puts points from outside into the first cells, so those are not used.
    i, j, k = int(at[0]), int(at[1]), int(at[2])
    x, y, z = crowding.counts.shape
    return (i > 0) & (i < x) & (j > 0) & (j < y) & (k > 0) & (k < z), (i, j, k)
