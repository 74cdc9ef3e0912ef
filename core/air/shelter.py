"""How much of the open wind reaches each plant, from each of 16 directions.

Crowns are rasterised to a grid, as height and optical depth per metre. From each plant, rays march
upwind over it, and every crown that they cross slows the wind as a windbreak of that porosity does
at that distance. Taking pairs of plants instead would cost the square of their number.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Singles, floats, singles
from ..base.kernels import helper, kernel, parallel_kernel, prange
from ..base.progress import Progress, Steps

DIRECTIONS = 16  # that the wind blows to, anticlockwise from +X
_RAYS = 3  # for each direction. Wakes meander, so neighbouring rays are blended.

# Share of the near-ground wind left behind a windbreak of 40% porosity, by heights downwind.
WINDBREAK = ((0, 2, 5, 10, 15, 20, 30), (0.55, 0.29, 0.20, 0.39, 0.67, 0.86, 1.0))
_WAKE_LENGTH = float(WINDBREAK[0][-1])  # heights
_WINDBREAK_DEPTH = -math.log(0.4)
_WAKE_STEP = 0.25  # heights between the entries of the table that rays read
_MOST_DEPTH = 1.0  # Air goes over a denser barrier instead of through it, and is slowed no more.
_CANOPY_REACH, _CANOPY_LOSS = 3.0, 0.06  # Within that many heights, more foliage still counts.
_CANOPY_DECAY = 2.7  # a: the wind at height z is at least exp(a·(z/h - 1)) in any stand.
_WAKE_TOP = (0.8, 1.3)  # heights between which a wake fades out upward
_MOST_CELLS = 4096  # along a side
_BATCH = 5_000  # plants between reports of progress


class Crowns(NamedTuple):
    position: Floats  # (plants, 2 or 3) m
    radius: Floats  # m
    height: Floats  # m
    porosity: Floats  # the share of the crown's outline that one sees through from the side
    drag_height: Floats  # m, of the plant's centre of drag


class _Grid(NamedTuple):
    depth: Singles  # optical depth of crossing a cell
    height: Singles  # in cells
    tallest: float


def attenuation(crowns: Crowns) -> Steps[Singles]:
    """(plants, DIRECTIONS) from 0 to 1."""
    low = (crowns.position[:, :2] - crowns.radius[:, None]).min(axis=0)
    extent = (crowns.position[:, :2] + crowns.radius[:, None]).max(axis=0) - low
    cell = max(float(np.median(crowns.radius)) / 2, extent.max() / _MOST_CELLS)
    gridded = Crowns(
        floats((crowns.position[:, :2] - low) / cell),
        floats(crowns.radius / cell),
        floats(crowns.height / cell),
        floats(crowns.porosity),
        floats(crowns.drag_height / cell),
    )
    shape = tuple(int(side / cell) + 2 for side in extent)
    blank = np.zeros(shape, np.float32)
    grid = _Grid(blank, blank.copy(), float(gridded.height.max()))
    _rasterise(gridded, grid)

    behind = np.arange(0, _WAKE_LENGTH + _WAKE_STEP, _WAKE_STEP)
    loss = floats(-np.log(np.interp(behind, *WINDBREAK)) / _WINDBREAK_DEPTH)
    count, rays = len(crowns.radius), DIRECTIONS * _RAYS
    apart = np.abs((np.arange(rays)[:, None] - _RAYS * np.arange(DIRECTIONS) + 8) % rays - 8)
    blend = np.maximum(_RAYS - apart, 0) / _RAYS**2
    shares = []
    for start in range(0, count, _BATCH):
        yield Progress("Finding shelter", start / count)
        by_ray = np.empty((min(_BATCH, count - start), rays))
        _cast(gridded, start, grid, loss, by_ray)
        shares.append(by_ray @ blend)
    return singles(np.concatenate(shares))


@kernel
def _rasterise(crowns: Crowns, grid: _Grid) -> None:
    for plant in range(len(crowns.radius)):
        x, y, radius = crowns.position[plant, 0], crowns.position[plant, 1], crowns.radius[plant]
        # A crown smaller than a cell is spread over one, and thinned to block as much.
        spread = max(radius, 0.75)
        depth = -math.log(crowns.porosity[plant]) * 2 * radius / (math.pi * spread**2)
        for i in range(max(int(x - spread), 0), min(int(x + spread) + 1, grid.depth.shape[0])):
            for j in range(max(int(y - spread), 0), min(int(y + spread) + 1, grid.depth.shape[1])):
                if (i + 0.5 - x) ** 2 + (j + 0.5 - y) ** 2 <= spread**2:
                    grid.depth[i, j] += depth
                    grid.height[i, j] = max(grid.height[i, j], crowns.height[plant])


@parallel_kernel
def _cast(crowns: Crowns, start: int, grid: _Grid, loss: Floats, shares: Floats) -> None:
    for row in prange(shares.shape[0]):
        for ray in range(shares.shape[1]):
            angle = 2 * math.pi * ray / shares.shape[1]
            shares[row, ray] = _share(crowns, start + row, angle, grid, loss)


@helper
def _share(crowns: Crowns, plant: int, angle: float, grid: _Grid, loss: Floats) -> float:
    """The share of a wind toward `angle` that is left at a plant."""
    east, north, level = math.cos(angle), math.sin(angle), crowns.drag_height[plant]
    log_loss, crossed, tallest = 0.0, 0.0, 0.0
    distance = max(crowns.radius[plant], 0.75) + 0.75  # clear of the plant's own cells
    while distance < grid.tallest * (_CANOPY_REACH if crossed >= _MOST_DEPTH else _WAKE_LENGTH):
        x = crowns.position[plant, 0] - east * distance
        y = crowns.position[plant, 1] - north * distance
        if not (0 <= x < grid.depth.shape[0] and 0 <= y < grid.depth.shape[1]):
            break
        height = grid.height[int(x), int(y)]
        if level < _WAKE_TOP[1] * height and distance < _WAKE_LENGTH * height:
            within = min((_WAKE_TOP[1] - level / height) / (_WAKE_TOP[1] - _WAKE_TOP[0]), 1.0)
            depth = within * grid.depth[int(x), int(y)]
            blocking = min(depth, max(_MOST_DEPTH - crossed, 0.0))
            log_loss += blocking * loss[int(distance / height / _WAKE_STEP + 0.5)]
            if distance < _CANOPY_REACH * height:
                log_loss += _CANOPY_LOSS * (depth - blocking)
            crossed += depth
            tallest = max(tallest, height)
            if log_loss > _CANOPY_DECAY * (1 - level / grid.tallest):
                break
        distance += 1.0
    most_loss = _CANOPY_DECAY * (1 - level / tallest) if tallest > level else 0.0
    return math.exp(-min(log_loss, most_loss))
