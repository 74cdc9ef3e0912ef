"""Users' meshes as grids of filled cells, so that "is this point inside?" is one look-up.

Casting a ray for each of many thousand points needs a hierarchy over the triangles. Filling whole
columns of cells at once needs only the places where each triangle cuts the columns below it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, flags, floats, ints, owners, starts
from ..base.attachments import Geometry
from ..base.errors import PlantSimError

CELLS = 96  # along the longest side: about 1% of a crown's size
# Column centres sit at these odd fractions of a cell, so that none runs exactly along an edge of
# a mesh that was modelled on a grid.
OFF_CENTRE = np.array([0.5013717, 0.4987139])
MOST_WIDENING = 12  # cells. A wider margin is added on a coarser grid, to bound memory.
MOST_PAIRS = 2_000_000  # of triangle and column at a time, to bound memory


class Voxels(NamedTuple):
    filled: Flags  # (x, y, z)
    corner: Floats  # (3,) m, the low corner of the first cell
    cell: float  # m

    @classmethod
    def none(cls) -> Voxels:
        return cls(np.zeros((1, 1, 1), dtype=bool), np.zeros(3), 1.0)

    def contains(self, points: Floats) -> Flags:
        index = np.floor((points - self.corner) / self.cell).astype(np.int64)
        within = flags(((index >= 0) & (index < self.filled.shape)).all(axis=1))
        within[within] = self.filled[tuple(index[within].T)]
        return within

    def widened(self, margin: float) -> Voxels:
        """Every cell within `margin` metres of a filled one, along each axis."""
        if not self.filled.any():
            return self
        reach = int(np.ceil(margin / self.cell))
        if reach > MOST_WIDENING:
            return self._halved().widened(margin)
        filled = np.pad(self.filled, reach)
        for axis in range(3):
            rows = np.moveaxis(filled, axis, 0)
            for _ in range(reach):
                rows[1:] |= rows[:-1].copy()
                rows[:-1] |= rows[1:].copy()
        return Voxels(filled, self.corner - reach * self.cell, self.cell)

    def _halved(self) -> Voxels:
        even = np.pad(self.filled, [(0, cells % 2) for cells in self.filled.shape])
        x, y, z = (cells // 2 for cells in even.shape)
        filled = flags(even.reshape(x, 2, y, 2, z, 2).any(axis=(1, 3, 5)))
        return Voxels(filled, self.corner, 2 * self.cell)


def interior(mesh: Geometry) -> Voxels:
    """The cells whose centres lie inside a closed mesh."""
    triangles = _welded(mesh)
    open_edges = _open_edges(triangles)
    if len(open_edges):
        raise PlantSimError(
            f"mesh {mesh.name!r} is not closed: {len(open_edges)} edges border a hole; fill it"
        )
    corners = mesh.vertices[triangles]
    grid = _empty(corners.min(axis=(0, 1)), corners.max(axis=(0, 1)))
    _fill(grid, corners, _is_oriented(triangles))
    if not grid.filled.any():
        raise PlantSimError(f"mesh {mesh.name!r} encloses no volume")
    return grid


def occupied(mesh: Geometry, low: Floats, high: Floats) -> Voxels:
    """The cells between two corners that any mesh touches or, if it is closed, encloses."""
    triangles = _welded(mesh)
    corners = mesh.vertices[triangles]
    grid = _empty(low, high)
    if not len(_open_edges(triangles)):
        _fill(grid, corners, _is_oriented(triangles))
    _trace(grid, corners)
    return grid


def _empty(low: Floats, high: Floats) -> Voxels:
    cell = max(float((high - low).max()) / CELLS, 1e-6)
    shape = np.floor((high - low) / cell).astype(int) + 1
    return Voxels(np.zeros(shape, dtype=bool), floats(low), cell)


def _welded(mesh: Geometry) -> Ints:
    """The triangles with coincident vertices made one: importers split them along UV seams."""
    _, first, same = np.unique(mesh.vertices, axis=0, return_index=True, return_inverse=True)
    return ints(first[same.ravel()][mesh.triangles])


def _edge_codes(tail: Ints, head: Ints) -> np.typing.NDArray[np.int64]:
    return np.asarray((tail.astype(np.int64) << 32 | head)[tail != head])


def _open_edges(triangles: Ints) -> np.typing.NDArray[np.int64]:
    following = np.roll(triangles, 1, axis=1)
    codes = _edge_codes(np.minimum(triangles, following), np.maximum(triangles, following))
    edges, uses = np.unique(codes, return_counts=True)
    return np.asarray(edges[uses % 2 == 1])


def _is_oriented(triangles: Ints) -> bool:
    following = np.roll(triangles, 1, axis=1)
    forth, back = _edge_codes(triangles, following), _edge_codes(following, triangles)
    return np.array_equal(np.sort(forth), np.sort(back))


def _fill(grid: Voxels, corners: Floats, oriented: bool) -> None:
    """Fill by winding number, which joins overlapping shells; by parity if normals disagree."""
    shape = np.array(grid.filled.shape)
    local = (corners - grid.corner) / grid.cell - [*OFF_CENTRE, 0.5]
    first = np.clip(np.ceil(local[..., :2].min(axis=1)), 0, shape[:2]).astype(np.int64)
    span = np.clip(np.ceil(local[..., :2].max(axis=1)), 0, shape[:2]).astype(np.int64) - first
    columns = span.prod(axis=1)
    crossings = np.zeros(shape + np.array([0, 0, 1]), dtype=np.int32)
    batch = np.cumsum(columns) // MOST_PAIRS
    for chosen in np.split(np.arange(len(local)), np.flatnonzero(np.diff(batch)) + 1):
        start = starts(columns[chosen])
        owner = owners(start)
        triangle = chosen[owner]
        offset = np.divmod(np.arange(start[-1]) - start[owner], span[triangle, 1])
        column = first[triangle] + np.stack(offset, axis=1)
        x, y = (local[triangle, :, :2] - column[:, None]).transpose(2, 0, 1)
        weight = x[:, [1, 2, 0]] * y[:, [2, 0, 1]] - x[:, [2, 0, 1]] * y[:, [1, 2, 0]]
        hit = (weight > 0).all(axis=1) | (weight < 0).all(axis=1)
        area = weight[hit].sum(axis=1)
        height = (weight[hit] * local[triangle[hit], :, 2]).sum(axis=1) / area
        layer = np.clip(np.ceil(height), 0, shape[2]).astype(np.int64)
        np.add.at(crossings, (*column[hit].T, layer), np.sign(area).astype(np.int32))
    winding = np.cumsum(crossings, axis=2)[..., :-1]
    grid.filled[...] = winding != 0 if oriented else winding % 2 == 1


def _trace(grid: Voxels, corners: Floats) -> None:
    """Fill the cells that triangles touch, halving them until each piece is under a cell long."""
    shape = np.array(grid.filled.shape)
    pending = [(corners - grid.corner) / grid.cell]
    while pending:
        pieces = pending.pop()
        low, high = pieces.min(axis=1), pieces.max(axis=1)
        near = ((high >= 0) & (low < shape)).all(axis=1)
        small = (high - low).max(axis=1) <= 1
        cells = np.floor(pieces[near & small].reshape(-1, 3)).astype(np.int64)
        grid.filled[tuple(np.clip(cells, 0, shape - 1).T)] = True
        pieces = pieces[near & ~small]
        if len(pieces):
            longest = np.square(pieces - np.roll(pieces, -1, axis=1)).sum(axis=2).argmax(axis=1)
            a, b, c = (pieces[np.arange(len(pieces)), (longest + k) % 3] for k in range(3))
            halves = np.stack([a, (a + b) / 2, c, (a + b) / 2, b, c], axis=1).reshape(-1, 3, 3)
            pending.extend(np.array_split(halves, 1 + 10 * len(halves) // MOST_PAIRS))
