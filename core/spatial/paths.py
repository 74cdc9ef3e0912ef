"""Cheapest paths through a point cloud, from many seeds at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints, starts
from ..base.kernels import kernel
from ..base.progress import Progress, Steps

_BATCH = 100_000  # points between reports of progress


class Paths(NamedTuple):
    cost: Floats  # infinite where no path leads
    length: Floats  # m, including the seed's own cost
    source: Ints  # the point from which each was reached; -1 at a seed and where no path leads
    seed: Ints  # into the seeds; -1 where no path leads


class Seeds(NamedTuple):
    point: Ints  # cheapest first
    cost: Floats
    rate: Floats  # multiplies the cost of the paths that start there


class _Graph(NamedTuple):
    start: Ints  # (points + 1,) each point's links
    head: Ints
    length: Floats  # m


def cheapest_paths(
    count: int, links: tuple[Ints, Ints, Floats], seeds: Seeds, gap: float, stage: str
) -> Steps[Paths]:
    """`links` are both ends and a length, and lead either way.

    One that is `gap` long costs twice its length, and longer ones ever more.
    """
    tail, head, length = links
    start = starts(np.bincount(tail, minlength=count) + np.bincount(head, minlength=count))
    graph = _Graph(start, np.empty(start[-1], np.int32), np.empty(start[-1]))
    filled = start.copy()
    for ends in ((tail, head), (head, tail)):
        yield Progress(stage, 0)
        _add_links(graph, filled, ints(ends[0]), ints(ends[1]), floats(length))

    paths = Paths(*np.full((2, count), np.inf), *np.full((2, count), -1, dtype=np.int32))
    heap, slot = np.full((2, count), -1, dtype=np.int32)
    size = len(seeds.point)
    paths.cost[seeds.point] = paths.length[seeds.point] = seeds.cost
    heap[:size] = seeds.point
    slot[seeds.point] = paths.seed[seeds.point] = np.arange(size)
    for done in range(0, count, _BATCH):
        yield Progress(stage, done / count)
        size = _dijkstra(graph, paths, floats(seeds.rate), heap, slot, size, gap)
    return paths


@kernel
def _add_links(graph: _Graph, filled: Ints, tail: Ints, head: Ints, length: Floats) -> None:
    for link in range(len(tail)):
        at = filled[tail[link]]
        graph.head[at], graph.length[at] = head[link], length[link]
        filled[tail[link]] += 1


@kernel
def _dijkstra(
    graph: _Graph, paths: Paths, rate: Floats, heap: Ints, slot: Ints, size: int, gap: float
) -> int:
    """A batch of Dijkstra's search from the `size` points in the heap. Returns its new size.

    `slot` is each point's place in the heap, and -1 before it enters.
    """
    cost = paths.cost
    for _ in range(_BATCH):
        if size == 0:
            break
        point = heap[0]
        size -= 1
        last, at = heap[size], 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            child += child + 1 < size and cost[heap[child + 1]] < cost[heap[child]]
            if cost[heap[child]] >= cost[last]:
                break
            heap[at] = heap[child]
            slot[heap[at]], at = at, child
        heap[at], slot[last] = last, at

        for link in range(graph.start[point], graph.start[point + 1]):
            other, length = graph.head[link], graph.length[link]
            new_cost = cost[point] + rate[paths.seed[point]] * length * (1 + length / gap)
            if new_cost >= cost[other]:
                continue
            cost[other], paths.source[other] = new_cost, point
            paths.length[other] = paths.length[point] + length
            paths.seed[other] = paths.seed[point]
            at = slot[other]
            if at < 0:
                at = size
                size += 1
            while at > 0 and cost[heap[(at - 1) // 2]] > new_cost:
                heap[at] = heap[(at - 1) // 2]
                slot[heap[at]], at = at, (at - 1) // 2
            heap[at], slot[other] = other, at
    return size
