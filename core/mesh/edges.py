"""The edges of a polygon mesh.

Blender finds them through hash tables, which takes it longer than all the rest of writing a plant.
A vertex has only a few edges, so here each keeps a short list of those that lead to later vertices.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Ints, ints
from ..base.kernels import kernel

# Unsigned indices spare a kernel the test for counting from the end.
Indices = NDArray[np.uint32]


class Edges(NamedTuple):
    ends: Ints  # (edges, 2) vertices, the lower first
    of_corner: Ints  # (corners,) the edge that leads on to the next corner of the face


def edges_of(face_start: Ints, corners: Ints, vertices: int) -> Edges:
    ends = np.empty(2 * len(corners), np.int32)
    of_corner, older = np.empty((2, len(corners)), np.int32)
    newest = np.full(vertices, -1, np.int32)
    start, corner = ints(face_start).view(np.uint32), ints(corners).view(np.uint32)
    count = _list_edges(start, corner, newest, older, ends, of_corner)
    return Edges(ends[: 2 * count].reshape(-1, 2), of_corner)


@kernel
def _list_edges(
    face_start: Indices, corners: Indices, newest: Ints, older: Ints, ends: Ints, of_corner: Ints
) -> int:
    """A vertex's list starts at its `newest` edge and follows `older` to -1. Returns the count."""
    count = 0
    for face in range(len(face_start) - 1):
        first, end = face_start[face], face_start[face + 1]
        for corner in range(first, end):
            here, onward = corners[corner], corners[corner + 1 if corner + 1 < end else first]
            low, high = min(here, onward), max(here, onward)
            edge = newest[low]
            while edge >= 0 and ends[2 * edge + 1] != high:
                edge = older[edge]
            if edge < 0:
                edge, count = count, count + 1
                ends[2 * edge], ends[2 * edge + 1] = low, high
                older[edge], newest[low] = newest[low], edge
            of_corner[corner] = edge
    return count
