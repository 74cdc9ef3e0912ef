"""Turning organs about their joints into free space: leaves on a shoot, and shoots in a crown.

Real leaves form a mosaic with little overlap. Placed at random, most shoots would cross a
neighbour, more than untangling can clear. So each in turn tries poses ever farther from its
preferred one, and takes the first whose cells in an occupancy grid are all free, or else the one
with the fewest taken. A shoot with no room is replaced by a spare at another site.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints, floats, ints, starts
from ..base.kernels import helper, kernel
from ..base.randomness import scatter
from ..base.vectors import Vec, add_scaled, cross, load, normalized, store_column

MOST_CELLS = 512  # along each axis. The grid wraps round, so more only adds false overlaps.
SPARE_TRIES = 12
OUT_OF_BOUNDS = 8  # taken cells that a probe beyond the floor or ceiling counts as


class Poses(NamedTuple):
    """The preferred pose of each leaf or shoot."""

    shape: Ints  # which set of probes it has
    origin: Floats  # (items, 3) m
    heading: Floats  # (items, 3) unit, for its X axis
    facing: Floats  # (items, 3) unit, roughly for its Z axis
    scale: Floats


class Seating(NamedTuple):
    cell: float  # m
    tries: int
    swing: float  # how far the last try's heading may stray, as a share of its length
    roll: float  # the same for its facing
    tolerated: float = 0.0  # taken cells up to which no spare is tried
    floor: float = -math.inf  # m
    ceiling: float = math.inf


class _Grid(NamedTuple):
    bits: NDArray[np.uint8]  # (x, y, z / 8), each a power of two
    probes: Floats  # (probes, 3) points that cover the shapes, in their own frames
    probe_start: Ints  # (shapes + 1,)


def seat(
    poses: Poses,
    count: int,
    probes: list[Floats],
    taken: Floats,
    search: Seating,
    stream: np.uint64,
) -> tuple[Ints, Floats]:
    """Seat `count` of the poses; gives their rows and (count, 3, 3) rotations.

    They are the first rows, except where a later one, a spare, has more room. Each shape is covered
    by its `probes`, and `taken` (n, 3) holds points on whatever is in the way from the start.
    """
    reach = max(float(np.abs(points).max(initial=0)) for points in probes) * poses.scale.max()
    cells = np.clip((np.ptp(poses.origin, axis=0) + 2 * reach) / search.cell, 8, MOST_CELLS)
    shape = 2 ** np.ceil(np.log2(cells)).astype(np.int64)
    bits = np.zeros(shape // [1, 1, 8], dtype=np.uint8)
    x, y, z = (np.floor(taken / search.cell).astype(np.int64) & (shape - 1)).T
    for bit in range(8):
        layer = z & 7 == bit
        bits[x[layer], y[layer], z[layer] >> 3] |= 1 << bit

    grid = _Grid(bits, floats(np.concatenate(probes)), starts([len(points) for points in probes]))
    poses = Poses(ints(poses.shape), *map(floats, poses[1:]))
    search = Seating(float(search.cell), search.tries, *map(float, search[2:]))
    rows, rotation = np.arange(len(poses.shape), dtype=np.int32), np.empty((count, 3, 3))
    _seat(poses, grid, search, stream, rows, rotation)
    return rows[:count], rotation


@kernel
def _seat(
    poses: Poses, grid: _Grid, search: Seating, stream: np.uint64, rows: Ints, rotation: Floats
) -> None:
    count, spares = len(rotation), len(rows) - len(rotation)
    for turn in range(count):
        least, best = 1 << 30, turn
        best_x, best_y = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
        for attempt in range(search.tries + (SPARE_TRIES if spares else 0)):
            slot, limit = turn, math.sqrt(attempt / search.tries) + 1e-6
            if attempt >= search.tries:
                if least <= search.tolerated:
                    break
                slot, limit = count + (turn * SPARE_TRIES + attempt) % spares, 0.5
            row, draw = rows[slot], 2 * (turn * 64 + attempt)
            swing, roll = scatter(stream, draw), scatter(stream, draw + 1)
            x = normalized(add_scaled(load(poses.heading, row), swing, limit * search.swing))
            y = normalized(cross(add_scaled(load(poses.facing, row), roll, limit * search.roll), x))
            taken = _count_or_mark(poses, row, x, y, grid, search, least)
            if taken < least:
                least, best, best_x, best_y = taken, slot, x, y
            if least == 0:
                break
        rows[turn], rows[best] = rows[best], rows[turn]
        _count_or_mark(poses, rows[turn], best_x, best_y, grid, search, -1 - least)
        store_column(rotation, turn, 0, best_x)
        store_column(rotation, turn, 1, best_y)
        store_column(rotation, turn, 2, cross(best_x, best_y))


@helper
def _count_or_mark(
    poses: Poses, item: int, x: Vec, y: Vec, grid: _Grid, search: Seating, most: int
) -> int:
    """Count the taken cells under a pose, up to `most`. If `most` is negative, take them."""
    origin, size, z = load(poses.origin, item), poses.scale[item], cross(x, y)
    nx, ny, nz = grid.bits.shape
    per_metre, taken = 1 / search.cell, 0
    shape = poses.shape[item]
    for probe in range(grid.probe_start[shape], grid.probe_start[shape + 1]):
        a, b, c = load(grid.probes, probe)
        at = add_scaled(add_scaled(add_scaled(origin, x, a * size), y, b * size), z, c * size)
        i = math.floor(at[0] * per_metre) & (nx - 1)
        j = math.floor(at[1] * per_metre) & (ny - 1)
        k = math.floor(at[2] * per_metre) & (8 * nz - 1)
        if most < 0:
            grid.bits[i, j, k >> 3] |= 1 << (k & 7)
            continue
        taken += grid.bits[i, j, k >> 3] >> (k & 7) & 1
        taken += 0 if search.floor < at[2] < search.ceiling else OUT_OF_BOUNDS
        if taken >= most:
            break
    return taken
