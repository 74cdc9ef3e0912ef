"""Hierarchies of boxes, built top-down. One builder serves organs, tillers and the population.

Nodes lie in depth-first order. A node's first child is the next node, and `after` is the first
node beyond its subtree: so the second child is the first one's `after`, and a walk needs no stack.

A box for every triangle would cost more to build than it saves, since most of a plant has no close
neighbour. Growers store triangles in order along an organ, so a run of them shares one box.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Flags, Floats, Ints, ints, owners, starts
from ..base.indices import means
from ..base.kernels import helper, kernel
from .boxes import (
    BOX,
    HIGHEST,
    LOWEST,
    SHAPE,
    BoxedShapes,
    Record,
    Records,
    bounds,
    corners,
    enclose,
)
from .fitting import fit
from .simd import Triple, lower, read, triple, upper

MEAN_SPLIT_LEVELS = 40  # Deeper nodes are halved by count, which bounds the depth on any input.
DEEPEST = MEAN_SPLIT_LEVELS + 32
PART_SCALE = 1e-3  # Scale of each part (a leaf of a shoot) while the shoot's tree is built.

_UPRIGHT = np.eye(3, 4, dtype=np.float32)[None]


def box_shapes(
    vertices: Floats,
    triangles: Ints,
    vertex_start: Ints,
    triangle_start: Ints,
    run: Ints,
    fitted: Flags | None = None,
    part: Ints | None = None,
) -> tuple[BoxedShapes, Records]:
    """Build each shape's hierarchy, with `run` (shapes,) triangles to a leaf. Also gives SHAPEs.

    The boxes of `fitted` shapes get axes of their own, and hold each `part` (of the first
    vertices; 0 for none) in one subtree.
    """
    leaves = (np.diff(triangle_start) + run - 1) // run
    leaf_start, root = starts(leaves), starts(2 * leaves - 1)
    shapes = np.zeros(len(run), SHAPE)
    shapes["first_vertex"], shapes["end_vertex"] = vertex_start[:-1], vertex_start[1:]
    shapes["first_triangle"], shapes["end_triangle"] = triangle_start[:-1], triangle_start[1:]
    shapes["run"], shapes["root"] = run, root[:-1]
    items, nodes = np.empty(leaf_start[-1], BOX), np.empty(root[-1], BOX)
    _box_runs(vertices, triangles, shapes, items)
    if fitted is None or not fitted.any():
        _split(items, leaf_start, root, nodes, _new_stack())
        return BoxedShapes(vertices, triangles, nodes, _UPRIGHT), shapes

    if part is not None:
        shape = owners(leaf_start)
        vertex = vertex_start[shape] + triangles[items["item"], 0]
        chosen = np.flatnonzero(fitted[shape] & (vertex < len(part)))
        chosen = chosen[part[vertex[chosen]] > 0]
        _shrink_parts(items, chosen, shape[chosen] * np.int64(len(part)) + part[vertex[chosen]])
    _split(items, leaf_start, root, nodes, _new_stack())
    frame_start = 1 + starts(np.diff(root) * fitted)
    shapes["first_frame"] = frame_start[:-1] * fitted
    geometry = BoxedShapes(
        vertices, triangles, nodes, np.empty((frame_start[-1], 3, 4), np.float32)
    )
    geometry.frames[0] = _UPRIGHT
    fit(geometry, shapes, 1)
    return geometry, shapes


def _shrink_parts(items: Records, chosen: NDArray[np.intp], labels: NDArray[np.int64]) -> None:
    """Shrink items of one label towards their mean, so that splits separate the labels first."""
    _, group = np.unique(labels, return_inverse=True)
    centre = items["centre"][chosen]
    mean = means(group, centre)[group]
    items["centre"][chosen] = mean + PART_SCALE * (centre - mean)
    items["half"][chosen] *= PART_SCALE


def box_population(boxes: Records, tiller_start: Ints) -> tuple[Records, Ints]:
    """One hierarchy over tillers, each of whose leaves is a hierarchy over that tiller's bodies.

    `boxes` are the bodies', tiller by tiller, and get shuffled. Also gives each tiller's root.
    """
    sizes = 2 * np.diff(tiller_start) - 1
    nodes = np.empty(max(2 * len(boxes) - 1, 0), BOX)
    tillers = np.empty(len(sizes), BOX)
    _box_tillers(boxes, tiller_start, tillers)
    if len(tillers):
        _split(tillers, ints([0, len(tillers)]), ints([0]), nodes, _new_stack())
    root = np.empty(len(tillers), np.int32)
    root[tillers["item"]] = tillers["after"]
    _split(boxes, tiller_start, root, nodes, _new_stack())
    return nodes, root


def _new_stack() -> NDArray[np.int64]:
    return np.empty((DEEPEST + 1, 2), np.int64)


@helper
def _unite(box: Record, items: Records, first: int, end: int) -> tuple[Triple, int]:
    """Fit a box round items. Gives the mean of their centres, and the nodes of their subtree."""
    low, high, total = triple(HIGHEST), triple(LOWEST), triple((0.0, 0.0, 0.0))
    size = end - first - 1
    for item in items[first:end]:
        centre, half = read(item.centre), read(item.half)
        low, high, total = lower(low, centre - half), upper(high, centre + half), total + centre
        size += item.after
    enclose(box, low, high)
    return total * (1.0 / (end - first)), size


@kernel
def _box_runs(vertices: Floats, triangles: Ints, shapes: Records, items: Records) -> None:
    count = 0
    for shape in shapes:
        for first in range(shape.first_triangle, shape.end_triangle, shape.run):
            low, high = triple(HIGHEST), triple(LOWEST)
            for triangle in range(first, min(first + shape.run, shape.end_triangle)):
                least, most = bounds(corners(vertices, triangles, shape, triangle))
                low, high = lower(low, least), upper(high, most)
            enclose(items[count], low, high)
            items[count].after, items[count].item = 1, first
            count += 1


@kernel
def _box_tillers(boxes: Records, start: Ints, tillers: Records) -> None:
    for i in range(len(tillers)):
        _, size = _unite(tillers[i], boxes, start[i] + 0, start[i + 1] + 0)
        tillers[i].after, tillers[i].item = size, i


@kernel
def _split(
    items: Records, start: Ints, root: Ints, nodes: Records, stack: NDArray[np.int64]
) -> None:
    """Build a tree on each group of items, cutting the longest side at the mean of the centres.

    An item's `after` says how many nodes to leave for it, and is left as the node that it became.
    """
    for group in range(len(start) - 1):
        node, top = root[group] + 0, 0
        first, end, depth = start[group] + 0, start[group + 1] + 0, 0
        while top >= 0:
            box = nodes[node]
            if end - first == 1:
                nodes[node] = items[first]
                box.after += node
                items[first].after = node
                node = box.after + 0
                top -= 1
                first, end, depth = end, stack[top, 0], stack[top, 1]
                continue
            mean, size = _unite(box, items, first, end)
            box.after, box.item = node + size, -1
            axis = 0 if box.half[0] >= box.half[1] else 1
            axis = axis if box.half[axis] >= box.half[2] else 2
            cut, middle = mean[axis], first
            for i in range(first, end):
                if items[i].centre[axis] < cut:
                    if i > middle:
                        # The next node is not yet built, so it can hold an item during the swap.
                        nodes[node + 1] = items[i]
                        items[i] = items[middle]
                        items[middle] = nodes[node + 1]
                    middle += 1
            if not first < middle < end or depth >= MEAN_SPLIT_LEVELS:
                middle = (first + end) // 2
            depth += 1
            stack[top, 0], stack[top, 1] = end, depth
            node, end, top = node + 1, middle, top + 1
