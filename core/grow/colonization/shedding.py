"""Wood that would pass through other wood is shed, as a real branch dies where it rubs.

Colonization keeps branches apart for the most part, since each claims its own points. But their
thickness and sag are known only once all is grown, so the exact test comes last.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add_scaled, dot, length, load, sub
from ...plant.subtrees import path_sum

# Wood joined by a path shorter than this many times the sum of its radii makes one fork. Two limbs
# that part at 15° are clear of each other by then.
FORK_RADII = 8.0
BUCKETS = 1 << 16


class _Segments(NamedTuple):
    """The segment that leads to each node."""

    position: Floats  # (nodes, 3) m
    radius: Floats
    below: Ints
    path: Floats  # m from the root
    box: Floats  # (nodes, 2, 3) low and high corners, in cells


class _HashGrid(NamedTuple):
    """A spatial hash: each segment is in the linked list of every cell that its box touches."""

    head: Ints  # (BUCKETS,) entry
    link: Ints  # (entries,) the next entry in its bucket
    node: Ints  # (entries,)


def crossing(position: Floats, below: Ints, radius: Floats, grafting: float = math.inf) -> Flags:
    """The nodes to cut so that no two segments cross. Of two, the thicker stays.

    `below` is each node's parent, or a root itself. Wood from a radius of `grafting` is never cut.
    """
    start = position.take(below, axis=0)
    low = np.minimum(position, start) - radius[:, None]
    high = np.maximum(position, start) + radius[:, None]
    span = np.sqrt(np.einsum("nx,nx->n", position - start, position - start))
    cell = max(1.5 * float(span.mean()), float((high - low).max()) / 8)
    box = floats(np.stack([low, high], axis=1) / cell)
    entries = int((np.floor(box[:, 1]) - np.floor(box[:, 0]) + 1).prod(axis=1).sum())
    parent = ints(np.where(below == np.arange(len(below)), -1, below))
    segments = _Segments(position, radius, below, path_sum(parent, span), box)
    grid = _HashGrid(np.full(BUCKETS, -1, np.int32), *np.empty((2, entries), np.int32))
    cut = np.zeros(len(below), dtype=bool)
    _shed(segments, grid, ints(np.argsort(-radius, kind="stable")), grafting, cut)
    return cut


@kernel
def _shed(
    segments: _Segments, grid: _HashGrid, thickest_first: Ints, grafting: float, cut: Flags
) -> None:
    box, entries = segments.box, 0
    for node in thickest_first:
        cut[node] = cut[segments.below[node]]
        if cut[node] or segments.below[node] == node:
            continue
        for x in range(math.floor(box[node, 0, 0]), math.floor(box[node, 1, 0]) + 1):
            for y in range(math.floor(box[node, 0, 1]), math.floor(box[node, 1, 1]) + 1):
                for z in range(math.floor(box[node, 0, 2]), math.floor(box[node, 1, 2]) + 1):
                    bucket = (x * 1861 + y * 43 + z) & (BUCKETS - 1)
                    entry = grid.head[bucket]
                    while entry >= 0 and not cut[node] and segments.radius[node] < grafting:
                        other = grid.node[entry]
                        if not cut[other] and _overlap(box, node, other):
                            cut[node] = _cross(segments, node, other)
                        entry = grid.link[entry]
                    grid.node[entries], grid.link[entries] = node, grid.head[bucket]
                    grid.head[bucket] = entries
                    entries += 1


@helper
def _overlap(box: Floats, a: int, b: int) -> bool:
    apart = False
    for axis in range(3):
        apart |= (box[a, 0, axis] > box[b, 1, axis]) | (box[b, 0, axis] > box[a, 1, axis])
    return not apart


@helper
def _cross(segments: _Segments, a: int, b: int) -> bool:
    position, below, path = segments.position, segments.below, segments.path
    if below[a] == b or below[a] == below[b]:
        return False
    touching = segments.radius[a] + segments.radius[b]
    a0, b0 = load(position, below[a]), load(position, below[b])
    along_a, along_b = sub(load(position, a), a0), sub(load(position, b), b0)
    if _distance(sub(a0, b0), along_a, along_b) >= touching:
        return False
    i, j = a, b
    while i != j:
        i, j = min(i, j), max(i, j)
        if below[j] == j:
            return True
        j = below[j]
    wood_between = max(path[below[a]] - path[i], 0.0) + max(path[below[b]] - path[i], 0.0)
    return bool(wood_between > FORK_RADII * touching)


@helper
def _distance(offset: Vec, u: Vec, v: Vec) -> float:
    """Between the segments offset + s·u and t·v, for s and t from 0 to 1."""
    uu, uv, vv, uo, vo = dot(u, u), dot(u, v), dot(v, v), dot(u, offset), dot(v, offset)
    s = min(max((uv * vo - vv * uo) / max(uu * vv - uv * uv, 1e-30), 0.0), 1.0)
    t = min(max((uv * s + vo) / vv, 0.0), 1.0)
    s = min(max((uv * t - uo) / uu, 0.0), 1.0)
    return length(add_scaled(add_scaled(offset, u, s), v, -t))
