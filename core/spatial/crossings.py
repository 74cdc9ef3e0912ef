"""Where segments pass through a surface."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, Ints, floats
from ..base.kernels import kernel
from ..base.vectors import load, sub
from .boxes import box_tree, overlaps
from .nearness import crossing

END_MARGIN = 0.002  # of a segment, kept on either side of a cut so that both have a direction


def crossings(tails: Floats, heads: Floats, triangles: Floats) -> Floats:
    """The places, in order, where segments pass through a surface (t, 3, 3).

    `tails` and `heads` (nodes, 3) are the ends of the segment that leads to each node.
    """
    if not len(triangles):
        return np.zeros(0)
    tree = box_tree(np.stack([triangles.min(axis=1), triangles.max(axis=1)], axis=1))
    pairs = overlaps(
        tree, floats(np.stack([np.minimum(tails, heads), np.maximum(tails, heads)], 1))
    )
    along = np.empty(len(pairs))
    _cross(floats(tails), floats(heads), floats(triangles), pairs, along)
    met = along > 0  # A surface through a node cuts the segment below it, and not those above too.
    nodes, first = np.unique(pairs[met, 0], return_index=True)
    return floats(nodes - 1 + np.clip(along[met][first], END_MARGIN, 1 - END_MARGIN))


@kernel
def _cross(tails: Floats, heads: Floats, triangles: Floats, pairs: Ints, along: Floats) -> None:
    for i in range(len(pairs)):
        node, face = pairs[i, 0], pairs[i, 1]
        corner, tail = load(triangles[face], 0), load(tails, node)
        first, second = sub(load(triangles[face], 1), corner), sub(load(triangles[face], 2), corner)
        along[i] = crossing(sub(tail, corner), sub(load(heads, node), tail), first, second)
