"""From the turtle's graph to the order that a skeleton needs: whole axes, parents first."""

from __future__ import annotations

from ...base.arrays import Ints
from ...base.kernels import kernel
from .turtle import TurtleGraph


@kernel
def order_by_axis(graph: TurtleGraph, order: Ints, branch_start: Ints, size: Ints) -> int:
    """Fill `order` (nodes,) with old node numbers and `branch_start`; return the branch count.

    An axis is what continues outside the brackets. Where nothing does, as in `F[+A][-A]`, the side
    branch with the most nodes takes over, as in a sympodial tree. `size` is scratch, all ones.
    """
    nodes = len(order)
    roots = 0
    for node in range(nodes):
        if graph.parent[node] < 0:
            order[roots] = node
            roots += 1
    filled = roots
    for visited in range(nodes):
        child = graph.child[order[visited]]
        while child >= 0:
            order[filled] = child
            filled += 1
            child = graph.sibling[child]
    for visited in range(nodes - 1, -1, -1):
        node = order[visited]
        largest, child = -1, graph.child[node]
        while child >= 0:
            size[node] += size[child]
            if largest < 0 or size[child] >= size[largest]:
                largest = child
            child = graph.sibling[child]
        if graph.successor[node] < 0:
            graph.successor[node] = largest

    # `branch_start` first queues the opening node of each axis, and is overwritten as it is read.
    for root in range(roots):
        branch_start[root] = order[root]
    branches, queued, filled = 0, roots, 0
    while branches < queued:
        node = branch_start[branches]
        branch_start[branches] = filled
        branches += 1
        while node >= 0:
            order[filled] = node
            filled += 1
            child = graph.child[node]
            while child >= 0:
                if child != graph.successor[node]:
                    branch_start[queued] = child
                    queued += 1
                child = graph.sibling[child]
            node = graph.successor[node]
    branch_start[branches] = filled
    return branches
