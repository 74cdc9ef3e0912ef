"""Wood that passes through other wood, with each segment as a capsule.

Bark is welded at forks, so its triangles could not tell a fork from a crossing.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints
from ..base.kernels import helper, kernel
from ..base.vectors import Vec, add_scaled, dot, length, load, sub
from ..plant.subtrees import path_sum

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
    """The nodes to shed so that no two segments cross, as a real branch dies where it rubs.

    Of two, the thicker stays. `below` is each node's parent, or a root itself. Wood from a radius
    of `grafting` is never cut.
    """
    return _rubbed(position, below, radius, grafting, shedding=True) >= 0


def partners(position: Floats, below: Ints, radius: Floats) -> Ints:
    """(nodes,) a thicker segment that each one's crosses, or -1."""
    return _rubbed(position, below, radius, math.inf, shedding=False)


def _rubbed(
    position: Floats, below: Ints, radius: Floats, grafting: float, *, shedding: bool
) -> Ints:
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
    partner, thickest_first = np.full(len(below), -1, np.int32), np.argsort(-radius, kind="stable")
    _rub(segments, grid, ints(thickest_first), grafting, shedding, partner)
    return partner


@kernel
def _rub(
    segments: _Segments,
    grid: _HashGrid,
    thickest_first: Ints,
    grafting: float,
    shedding: bool,
    partner: Ints,
) -> None:
    """With `shedding`, wood that has a partner is gone, and all that it bears gets one too."""
    box, entries = segments.box, 0
    for node in thickest_first:
        if shedding:
            partner[node] = partner[segments.below[node]]
        if partner[node] >= 0 or segments.below[node] == node:
            continue
        for x in range(math.floor(box[node, 0, 0]), math.floor(box[node, 1, 0]) + 1):
            for y in range(math.floor(box[node, 0, 1]), math.floor(box[node, 1, 1]) + 1):
                for z in range(math.floor(box[node, 0, 2]), math.floor(box[node, 1, 2]) + 1):
                    bucket = (x * 1861 + y * 43 + z) & (BUCKETS - 1)
                    entry = grid.head[bucket]
                    while entry >= 0 and partner[node] < 0 and segments.radius[node] < grafting:
                        other = grid.node[entry]
                        is_there = other != node and not (shedding and partner[other] >= 0)
                        if is_there and _overlap(box, node, other):
                            partner[node] = other if _cross(segments, node, other) else -1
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
    if length(gap_between(position, below, a, b)[0]) >= touching:
        return False
    fork = fork_of(below, a, b)
    to_fork = path[fork] if fork >= 0 else 0.0  # Stems of one stool fork at the ground.
    wood_between = max(path[below[a]] - to_fork, 0.0) + max(path[below[b]] - to_fork, 0.0)
    return bool(wood_between > FORK_RADII * touching)


@helper
def fork_of(below: Ints, a: int, b: int) -> int:
    """The last node that bears both, or -1 if they have different roots."""
    while a != b:
        a, b = min(a, b), max(a, b)
        if below[b] == b:
            return -1
        b = below[b]
    return a


@helper
def gap_between(position: Floats, below: Ints, a: int, b: int) -> tuple[Vec, float]:
    """The shortest vector from the axis of b's segment to a's, and how far along a's it ends."""
    a0, b0 = load(position, below[a]), load(position, below[b])
    offset, u, v = sub(a0, b0), sub(load(position, a), a0), sub(load(position, b), b0)
    uu, uv, vv, uo, vo = dot(u, u), dot(u, v), dot(v, v), dot(u, offset), dot(v, offset)
    s = min(max((uv * vo - vv * uo) / max(uu * vv - uv * uv, 1e-30), 0.0), 1.0)
    t = min(max((uv * s + vo) / vv, 0.0), 1.0)
    s = min(max((uv * t - uo) / uu, 0.0), 1.0)
    return add_scaled(add_scaled(offset, u, s), v, -t), s
