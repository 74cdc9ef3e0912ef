"""Where wood is cut. A cut parts one segment and adds no node, so every array keeps its size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints, floats
from ..kernels import kernel
from ..vectors import load, sub
from .algebra import read
from .boxes import box_tree, overlaps
from .nearness import crossing

END_MARGIN = 0.002  # of a segment, kept on either side of a cut so that both have a direction


class Cut(NamedTuple):
    """Below the cut, the segment is rigid with the parent's pose; above it, with the node's."""

    frame: int  # The two sides are still one at this frame, and apart at the next.
    node: int
    fraction: float  # along the segment that leads to the node
    body: int  # the one that it sets loose
    parent_body: int
    snapped: bool

    @property
    def place(self) -> float:
        return self.node - 1 + self.fraction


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


def subtree(parent: Ints, node: int) -> Flags:
    """(nodes,) the node and all that it carries."""
    inside = np.zeros(len(parent), np.bool_)
    inside[node] = True
    _flood(parent, inside)
    return inside


@kernel
def _cross(tails: Floats, heads: Floats, triangles: Floats, pairs: Ints, along: Floats) -> None:
    for i in range(len(pairs)):
        node, face = pairs[i, 0], pairs[i, 1]
        corner, tail = read(triangles, face, 0), load(tails, node)
        first, second = sub(read(triangles, face, 1), corner), sub(read(triangles, face, 2), corner)
        along[i] = crossing(sub(tail, corner), sub(load(heads, node), tail), first, second)


@kernel
def _flood(parent: Ints, inside: Flags) -> None:
    for node in range(len(parent)):
        inside[node] |= parent[node] >= 0 and inside[parent[node]]
