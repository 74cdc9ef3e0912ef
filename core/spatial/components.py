"""Connected components of graphs and meshes."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, ints
from ..base.kernels import kernel


def components(count: int, tail: Ints, head: Ints) -> Ints:
    """The component of each of `count` points, numbered in the order of their first points."""
    first = np.arange(count, dtype=np.int32)
    _unite(first, ints(tail), ints(head))
    return ints((np.cumsum(first == np.arange(count)) - 1)[first])


def mesh_components(vertices: Floats, triangles: Ints) -> Ints:
    """(triangles,) components, numbered in the order of their first vertices.

    Coincident vertices count as one: exporters split them at every seam and sharp edge.
    """
    spots = np.ascontiguousarray(vertices + 0.0).view("V24").ravel()  # Adding 0 turns -0 into 0.
    _, first, spot = np.unique(spots, return_index=True, return_inverse=True)
    welded = ints(first[spot][triangles])
    component = components(len(vertices), welded[:, :2].ravel(), welded[:, 1:].ravel())
    return ints(np.unique(component[welded[:, 0]], return_inverse=True)[1])


@kernel
def _unite(first: Ints, tail: Ints, head: Ints) -> None:
    """Union-find, which leaves each point with the first point of its component."""
    for link in range(len(tail)):
        a, b = tail[link], head[link]
        while first[a] != first[b]:
            if first[a] < first[b]:
                a, b = b, a
            above = first[a]
            first[a] = first[b]
            a = above
    for point in range(len(first)):
        first[point] = first[first[point]]
