"""Pictures of some pieces of a plant, in parallel projection."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints
from ...base.kernels import helper, kernel, parallel_kernel, prange
from ...base.progress import Progress, Steps
from .pieces import Library, Pieces

_BATCH = 10_000_000  # triangles between two reports of progress
_HALVES = 2  # of the triangles, each with a picture of its own, whatever the number of threads
_MARGIN = 0.03  # of a view. Leaves reach a little beyond a piece's hull.


class View(NamedTuple):
    """A rectangle in the plane of the first two axes, seen from along the third."""

    rows: Ints  # the pieces
    axes: Floats  # (3, 3)
    low: Floats  # (2,) m along the axes
    span: Floats  # (2,) m

    @classmethod
    def of(cls, pieces: Pieces, rows: Ints, axes: Floats) -> View:
        flat = axes[:2] @ pieces.hull[rows].reshape(-1, 3).T
        low, span = flat.min(axis=1), np.ptp(flat, axis=1)
        span = np.maximum(span, 1e-3 * span.max() + 1e-6)
        return cls(rows, axes, low - _MARGIN * span, span * (1 + 2 * _MARGIN))


def drawing(
    pieces: Pieces, view: View, size: Ints, samples: int, tint: Floats, cutoff: float = 0.5
) -> Steps[Singles]:
    """(rows, columns, 4) of `size` (columns, rows), with `samples` each way in a pixel.

    Alpha is the share that is covered, and the colour is multiplied by it.
    """
    columns, rows = size * samples
    zoom = np.append(size * samples / view.span, 1)
    lens = np.c_[view.axes, np.append(-view.low, 0)] * zoom[:, None]
    lens[:2, 3] -= 0.5
    depth = np.full((_HALVES, rows, columns), -np.inf, np.float32)
    colour = np.empty((_HALVES, rows, columns, 3), np.float32)
    work = np.cumsum(np.diff(pieces.library.start)[pieces.shape[view.rows]], dtype=np.int64)
    for batch in np.split(view.rows, np.flatnonzero(np.diff(work // _BATCH)) + 1):
        yield Progress("Drawing cards", 0)
        placed = pieces.shape[batch], pieces.matrix[batch], floats(tint[batch])
        _draw_halves(*pieces.library, *placed, floats(lens), floats(zoom), cutoff, depth, colour)
    picture = np.zeros((size[1], size[0], 4), np.float32)
    _resolve(depth, colour, samples, picture)
    return picture


def covering(pieces: Pieces, view: View, side: int, cutoff: float = 0.5) -> Steps[float]:
    """m² of the view that the pieces cover."""
    picture = yield from drawing(pieces, view, ints([side, side]), 1, pieces.tint, cutoff)
    return float(picture[..., 3].mean() * view.span.prod())


@parallel_kernel
def _draw_halves(
    start: Ints,
    corners: Singles,
    uv: Singles,
    own: Singles,
    texture: Ints,
    sizes: Ints,
    texels: Singles,
    shape: Ints,
    matrix: Floats,
    tint: Floats,
    lens: Floats,
    zoom: Floats,
    cutoff: float,
    depth: Singles,
    colour: Singles,
) -> None:
    for half in prange(_HALVES):
        library = Library(start, corners, uv, own, texture, sizes, texels)
        _draw(
            library,
            np.int64(half),
            shape,
            matrix,
            tint,
            lens,
            zoom,
            cutoff,
            depth[half],
            colour[half],
        )


@helper
def _row(lens: Floats, i: int, matrix: Floats) -> tuple[float, float, float, float]:
    """One row of the product of two affine matrices."""
    x, y, z = lens[i, 0], lens[i, 1], lens[i, 2]
    return (
        x * matrix[0, 0] + y * matrix[1, 0] + z * matrix[2, 0],
        x * matrix[0, 1] + y * matrix[1, 1] + z * matrix[2, 1],
        x * matrix[0, 2] + y * matrix[1, 2] + z * matrix[2, 2],
        x * matrix[0, 3] + y * matrix[1, 3] + z * matrix[2, 3] + lens[i, 3],
    )


@helper
def _draw(
    library: Library,
    half: Any,
    shape: Ints,
    matrix: Floats,
    tint: Floats,
    lens: Floats,
    zoom: Floats,
    cutoff: float,
    depth: Singles,
    colour: Singles,
) -> None:
    """Rasterise with a depth buffer. Most needles miss every sample, and are dropped first."""
    start, p, uv, own, texture, sizes, texels = library
    for piece in range(len(shape)):
        xx, xy, xz, x0 = _row(lens, 0, matrix[piece])
        yx, yy, yz, y0 = _row(lens, 1, matrix[piece])
        zx, zy, zz, z0 = _row(lens, 2, matrix[piece])
        begin, count = start[shape[piece]], start[shape[piece] + 1] - start[shape[piece]]
        ends = begin + count * half // _HALVES, begin + count * (half + 1) // _HALVES
        for t in range(np.uint64(ends[0]), np.uint64(ends[1])):
            ax = xx * p[t, 0, 0] + xy * p[t, 0, 1] + xz * p[t, 0, 2] + x0
            bx = xx * p[t, 1, 0] + xy * p[t, 1, 1] + xz * p[t, 1, 2] + x0
            cx = xx * p[t, 2, 0] + xy * p[t, 2, 1] + xz * p[t, 2, 2] + x0
            left, right = math.ceil(min(ax, bx, cx)), math.floor(max(ax, bx, cx))
            if left > right:
                continue
            ay = yx * p[t, 0, 0] + yy * p[t, 0, 1] + yz * p[t, 0, 2] + y0
            by = yx * p[t, 1, 0] + yy * p[t, 1, 1] + yz * p[t, 1, 2] + y0
            cy = yx * p[t, 2, 0] + yy * p[t, 2, 1] + yz * p[t, 2, 2] + y0
            bottom, top = math.ceil(min(ay, by, cy)), math.floor(max(ay, by, cy))
            if bottom > top:
                continue
            az = zx * p[t, 0, 0] + zy * p[t, 0, 1] + zz * p[t, 0, 2] + z0
            bz = zx * p[t, 1, 0] + zy * p[t, 1, 1] + zz * p[t, 1, 2] + z0 - az
            cz = zx * p[t, 2, 0] + zy * p[t, 2, 1] + zz * p[t, 2, 2] + z0 - az
            bx, by, cx, cy = bx - ax, by - ay, cx - ax, cy - ay
            twice_area = bx * cy - by * cx
            first, rows, columns = sizes[texture[t], 0], sizes[texture[t], 1], sizes[texture[t], 2]
            for row in range(max(bottom, 0), min(top + 1, depth.shape[0])):
                for column in range(max(left, 0), min(right + 1, depth.shape[1])):
                    wb = ((column - ax) * cy - (row - ay) * cx) / twice_area
                    wc = (bx * (row - ay) - by * (column - ax)) / twice_area
                    wa, z = 1.0 - wb - wc, az + wb * bz + wc * cz
                    if not (wa >= 0 and wb >= 0 and wc >= 0 and z > depth[row, column]):
                        continue
                    u = wa * uv[t, 0, 0] + wb * uv[t, 1, 0] + wc * uv[t, 2, 0]
                    v = wa * uv[t, 0, 1] + wb * uv[t, 1, 1] + wc * uv[t, 2, 1]
                    texel = first + math.floor(v * rows) % rows * columns
                    texel += math.floor(u * columns) % columns
                    if texels[texel, 3] < cutoff:
                        continue
                    # Leaves that tilt away are darker, which tells them apart where they overlap.
                    nx, ny = (by * cz - bz * cy) * zoom[0], (bz * cx - bx * cz) * zoom[1]
                    shade = 0.6 + 0.55 * abs(twice_area) / math.sqrt(nx**2 + ny**2 + twice_area**2)
                    depth[row, column] = z
                    for k in range(3):
                        mixed = wa * own[t, 0, k] + wb * own[t, 1, k] + wc * own[t, 2, k]
                        colour[row, column, k] = mixed * texels[texel, k] * tint[piece, k] * shade


@kernel
def _resolve(depth: Singles, colour: Singles, samples: int, picture: Singles) -> None:
    share = 1 / samples**2
    for row in range(depth.shape[1]):
        for column in range(depth.shape[2]):
            half = int(depth[1, row, column] > depth[0, row, column])
            if depth[half, row, column] > -np.inf:
                y, x = row // samples, column // samples
                picture[y, x, 3] += share
                for k in range(3):
                    picture[y, x, k] += share * colour[half, row, column, k]
