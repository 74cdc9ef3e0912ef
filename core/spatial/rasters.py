"""Maps of the ground: square cells, each with a value."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Flags, Floats, Ints, Singles, floats, ints, singles
from ..base.kernels import kernel
from ..base.randomness import uniform
from .land import Lattice

_ROWS_AT_ONCE = 16  # that are blurred. Transposed, they fill a line of the cache.


class Raster(NamedTuple):
    """Where the cells are. Their values are arrays of its `shape`, along X and then Y."""

    corner: Floats  # (2,) m
    cell: float  # m
    shape: tuple[int, int]

    @classmethod
    def over(cls, low: Floats, high: Floats, finest: float, most: int) -> Raster:
        """With `most` cells along a side."""
        cell = max(finest, float((high - low).max()) / most)
        columns, rows = np.maximum(np.ceil((high - low) / cell - 1e-9), 1)
        return cls(floats(low), cell, (int(columns), int(rows)))

    @property
    def lattice(self) -> Lattice:
        return Lattice(self.corner + self.cell / 2, self.cell * np.eye(2), self.shape)

    @property
    def size(self) -> Floats:
        return floats(self.shape) * self.cell

    def centres(self) -> tuple[Singles, Singles]:
        """X as a column and Y as a row."""
        x, y = (self.corner[k] + (np.arange(self.shape[k]) + 0.5) * self.cell for k in (0, 1))
        return singles(x[:, None]), singles(y[None])

    def at(self, values: Singles, points: Floats) -> Singles:
        """For points (..., 2 or 3); 0 beside the map."""
        index = ints(np.floor((points[..., :2] - self.corner) / self.cell))
        kept = np.clip(index, 0, np.array(self.shape) - 1)
        return singles(values[kept[..., 0], kept[..., 1]] * (index == kept).all(axis=-1))

    def discs(self, points: Floats, radius: Floats | float, value: Floats | float = 1.0) -> Singles:
        """The sum of the values of the discs over each cell."""
        total, every = np.zeros(self.shape, np.float32), np.ones(len(points))
        centres = floats((points[:, :2] - self.corner) / self.cell)
        _stamp(total, centres, floats(every * radius / self.cell), floats(every * value))
        return total

    def inside(self, outline: Floats) -> Flags:
        """The cells within a polygon."""
        start = (outline[:, :2] - self.corner) / self.cell - 0.5
        end, crossed = np.roll(start, 1, axis=0), np.zeros(np.add(self.shape, (1, 0)), np.int8)
        for (x0, y0), (x1, y1) in zip(start, end, strict=True):
            rows = np.arange(*np.clip(np.ceil(sorted((y0, y1))), 0, self.shape[1]).astype(int))
            x = x0 + (rows - y0) * (x1 - x0) / ((y1 - y0) or 1)
            crossed[np.clip(np.ceil(x), 0, self.shape[0]).astype(int), rows] ^= 1
        return np.bitwise_xor.accumulate(crossed)[:-1] > 0

    def blurred(self, values: ArrayLike, reach: float) -> Singles:
        """Averaged over about `reach` metres each way, with 0 beside the map."""
        half, result = round(0.6 * reach / self.cell), singles(values)
        for _ in range(4 if half else 0):  # Two boxes in each direction make a tent.
            result, source = np.empty(result.shape[::-1], np.float32), result
            _box(source, half, result)
        return result

    def scattered(self, intensity: Singles, seed: int, purpose: str) -> Floats:
        """(n, 2) random points, so many to the square metre."""
        expected = np.cumsum(intensity, dtype=float) * self.cell**2
        index = np.arange(int(expected[-1] + uniform(seed, purpose, -1)))
        draws = uniform(seed, purpose, index[:, None], np.arange(3))
        cells: Ints = np.searchsorted(expected, draws[:, 0] * expected[-1]).astype(np.int32)
        return floats(
            self.corner + (np.c_[np.divmod(cells, self.shape[1])] + draws[:, 1:]) * self.cell
        )


@kernel
def _stamp(total: Singles, centres: Floats, radius: Floats, value: Floats) -> None:
    """A cell on a disc's rim gets about the share that the disc covers."""
    for disc in range(len(radius)):
        x, y, reach = centres[disc, 0], centres[disc, 1], radius[disc] + 0.5
        for i in range(max(int(x - reach), 0), min(int(x + reach) + 1, total.shape[0])):
            for j in range(max(int(y - reach), 0), min(int(y + reach) + 1, total.shape[1])):
                covered = reach - math.hypot(i + 0.5 - x, j + 0.5 - y)
                total[i, j] += value[disc] * min(max(covered, 0.0), 1.0, 2 * radius[disc])


@kernel
def _box(source: Singles, half: int, transposed: Singles) -> None:
    length, totals = source.shape[1], np.empty(_ROWS_AT_ONCE)
    for first in range(0, len(source), _ROWS_AT_ONCE):
        rows = source[first : first + _ROWS_AT_ONCE]
        totals[:] = 0
        for column in range(-half, length):
            if column + half < length:
                for row in range(len(rows)):
                    totals[row] += rows[row, column + half]
            if column > half:
                for row in range(len(rows)):
                    totals[row] -= rows[row, column - half - 1]
            if column >= 0:
                means = transposed[column, first:]
                for row in range(len(rows)):
                    means[row] = max(totals[row], 0.0) / (2 * half + 1)
