"""Boxes and shapes as records in flat arrays, and the arithmetic that every kernel here needs."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints, Singles
from ..base.kernels import helper
from .simd import Matrix, Triple, any_positive, lower, mix, read, rolled, upper, write

Records = NDArray[Any]
Record = Any

BOX = np.dtype(
    [
        ("centre", np.float32, 3),
        ("after", np.int32),  # the first node beyond its subtree
        ("half", np.float32, 3),
        ("item", np.int32),  # of a leaf: its first triangle, its body or its tiller; otherwise -1
    ]
)
SHAPE = np.dtype(
    [
        ("first_vertex", np.int32),
        ("end_vertex", np.int32),
        ("first_triangle", np.int32),
        ("end_triangle", np.int32),
        ("run", np.int32),  # triangles to a leaf box, at most 63
        ("root", np.int32),
        ("first_frame", np.int32),  # the root's, if its boxes have axes of their own; otherwise 0
    ]
)
ROUNDING = 2.0**-21  # Relative. Boxes grow by this, so that float32 never cuts off a corner.
HIGHEST, LOWEST = (math.inf,) * 3, (-math.inf,) * 3


class BoxedShapes(NamedTuple):
    """Shapes laid end to end, each in its own frame, and their hierarchies."""

    vertices: Floats  # (vertices, 3) m
    triangles: Ints  # (triangles, 3) counted from the shape's first vertex
    nodes: Records  # BOX
    frames: Singles  # (frames, 3, 4) rows: a fitted box's axes. The first is the identity.


@helper
def rows(matrix: NDArray[Any]) -> Matrix:
    return (read(matrix[0]), read(matrix[1]), read(matrix[2]))


@helper
def absolute(axes: Matrix) -> Matrix:
    """The absolute matrix: `mix` it with a box's half sizes for those of its axis-aligned box."""
    return (abs(axes[0]), abs(axes[1]), abs(axes[2]))


@helper
def composed(outer: Matrix, inner: Matrix) -> Matrix:
    """The matrix product: `inner`, given in the `outer` axes, in the parent frame of those."""
    return (mix(outer, inner[0]), mix(outer, inner[1]), mix(outer, inner[2]))


@helper
def crossed(a: Triple, b: Triple) -> Triple:
    return rolled(a * rolled(b) - rolled(a) * b)


@helper
def run_end(box: Record, shape: Record) -> int:
    """A box holds the triangles from its `item` up to this: none unless it is a leaf."""
    return int(min(box.item + shape.run, shape.end_triangle) if box.item >= 0 else -1)


@helper
def corners(vertices: Floats, triangles: Ints, shape: Record, triangle: int) -> Matrix:
    # Unsigned indices spare numba's test for negative ones.
    first, vertex = shape.first_vertex, triangles[np.uint64(triangle)]
    return (
        read(vertices[np.uint64(first + vertex[0])]),
        read(vertices[np.uint64(first + vertex[1])]),
        read(vertices[np.uint64(first + vertex[2])]),
    )


@helper
def bounds(points: Matrix) -> tuple[Triple, Triple]:
    p, q, r = points
    return lower(lower(p, q), r), upper(upper(p, q), r)


@helper
def disjoint(box: Record, centre: Triple, half: Triple) -> bool:
    return any_positive(abs(read(box.centre) - centre) - (read(box.half) + half))


@helper
def enclose(box: Record, low: Triple, high: Triple) -> None:
    write(box.centre, (low + high) * 0.5)
    write(box.half, (high - low) * 0.5 + (abs(low) + abs(high)) * ROUNDING)
