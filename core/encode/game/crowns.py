"""How much sky each point of a crown sees, and where.

Engines light a card by its normal, and let no leaf shade another from the sky. So the vertices
carry that shade as a colour, and their normals point toward the open.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...base.kernels import kernel
from ...spatial.extents import AROUND
from .pieces import Pieces

_CELLS = 12_000
_EXTINCTION = 0.35  # m² of shadow for each of leaf: half, less what clumping hides
_DARKEST = 0.2  # Light also bounces into a crown.
_SKYWARD = 0.45  # added to a normal, so that the sun reaches leaves that face it from any side


class Crown(NamedTuple):
    low: Floats  # (3,) m, the first cell's centre
    cell: float  # m
    field: Floats  # (x, y, z, 4) the way to the open, and the shade

    @classmethod
    def of(cls, pieces: Pieces) -> Crown:
        points = ((pieces.hull[:, ::3] + pieces.centre[:, None]) / 2).reshape(-1, 3)
        extent = np.ptp(points, axis=0)
        cell = float(np.maximum(extent, 0.02 * extent.max() + 1e-6).prod() / _CELLS) ** (1 / 3)
        low = points.min(axis=0) - cell
        shape = tuple((extent / cell).astype(int) + 4)
        index = np.ravel_multi_index(np.round((points - low) / cell).astype(int).T, shape)
        each = len(points) // len(pieces.area)
        area = np.bincount(index, np.repeat(pieces.area / each, each), math.prod(shape))
        ways, passed = unit(AROUND), np.empty((*shape, len(AROUND)))
        _transmit(floats(area.reshape(shape) * _EXTINCTION / cell**2), ways, passed)
        sky = passed @ np.maximum(ways[:, 2] + 0.4, 0)
        brightest = max(float(np.quantile(sky.ravel()[index], 0.95)), 1e-30)
        shade = _DARKEST + (1 - _DARKEST) * (sky / brightest).clip(0, 1)
        return cls(low, cell, np.concatenate([passed @ ways, shade[..., None]], axis=3))

    def shade(self, points: Floats) -> Floats:
        """From 1 in the open to less within."""
        return floats(self._at(points, self.field[..., 3:])[:, 0])

    def normals(self, points: Floats) -> Floats:
        return unit(unit(self._at(points, self.field[..., :3])) + np.array([0, 0, _SKYWARD]))

    def _at(self, points: Floats, values: Floats) -> Floats:
        place = ((points - self.low) / self.cell).clip(0, np.array(values.shape[:3]) - 1.001)
        index, total = place.astype(int), np.zeros((len(points), values.shape[3]))
        for corner in np.ndindex(2, 2, 2):
            weight = (1 - np.abs(place - index - corner)).prod(axis=1, keepdims=True)
            total += weight * values[tuple((index + corner).T)]
        return total


@kernel
def _transmit(opacity: Floats, ways: Floats, passed: Floats) -> None:
    """The share of light that reaches each cell from each way."""
    nx, ny, nz = opacity.shape
    for cell in range(opacity.size):
        i, j, k = cell // (ny * nz), cell // nz % ny, cell % nz
        for way in range(len(ways)):
            x, y, z, total = i + 0.5, j + 0.5, k + 0.5, -opacity[i, j, k] / 2
            while 0 <= x < nx and 0 <= y < ny and 0 <= z < nz:
                total += opacity[int(x), int(y), int(z)]
                x, y, z = x + ways[way, 0], y + ways[way, 1], z + ways[way, 2]
            passed[i, j, k, way] = math.exp(-total)
